/* Tables need pyarrow. pip installs a script beside `pinfeed` that runs the same command inside
 * Python, so the first table hands the process over to that. No other input pays for Python's
 * start. */
#include "program.h"
#include "progress.h"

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

static pinfeed_status hand_over(void *argv, const pinfeed_table_file *file, pinfeed_table *table,
                                pinfeed_error *error) {
    (void)file, (void)table;
    progress_erase();
    execv(script, argv);
    snprintf(error->message, sizeof error->message,
             "cannot start %.1000s, which reads tables: %s; install pinfeed again", script,
             strerror(errno));
    return PINFEED_ERROR_SYSTEM;
}

int main(int argc, char **argv) {
    if (argc > 0 && find_script(argv[0]))
        pinfeed_table_reader_register(hand_over, argv);
    return program_run(argc, argv);
}
