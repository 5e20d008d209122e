/* Tables need pyarrow, and URLs such as gs:// need fsspec. pip installs a script beside `pinfeed`
 * that runs the same command inside Python, so the first such input hands the process over to that.
 * No other input pays for Python's start. */
#include "program.h"
#include "progress.h"

#include <pinfeed/storage.h>
#include <pinfeed/table.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCRIPT_NAME "pinfeed-tables"

static char script[PATH_MAX + sizeof SCRIPT_NAME];

/* Under pip this program lies inside the package, and `name` is the script that started it. */
static bool find_script(const char *name) {
    const char *path = strchr(name, '/') ? name : "/proc/self/exe";
    char *slash = realpath(path, script) ? strrchr(script, '/') : NULL;
    if (slash)
        memcpy(slash + 1, SCRIPT_NAME, sizeof SCRIPT_NAME);
    return slash && access(script, X_OK) == 0;
}

static pinfeed_status hand_over(void *argv, pinfeed_error *error) {
    progress_erase();
    execv(script, argv);
    snprintf(error->message, sizeof error->message,
             "cannot start %.1000s, which reads this input: %s; install pinfeed again", script,
             strerror(errno));
    return PINFEED_ERROR_SYSTEM;
}

static pinfeed_status read_table(void *argv, const pinfeed_table_file *file, pinfeed_table *table,
                                 pinfeed_error *error) {
    (void)file, (void)table;
    return hand_over(argv, error);
}

static pinfeed_status stat_url(void *argv, const char *path, pinfeed_path_info *info,
                               pinfeed_error *error) {
    (void)path, (void)info;
    return hand_over(argv, error);
}

static pinfeed_status open_url(pinfeed_stored_file *file, pinfeed_error *error) {
    return hand_over(file->session, error);
}

int main(int argc, char **argv) {
    if (argc > 0 && find_script(argv[0])) {
        pinfeed_table_reader_register(read_table, argv);
        pinfeed_storage_register(PINFEED_STORAGE(.scheme = PINFEED_ANY_SCHEME, .user = argv,
                                                 .stat = stat_url, .open = open_url),
                                 NULL);
    }
    return program_run(argc, argv);
}
