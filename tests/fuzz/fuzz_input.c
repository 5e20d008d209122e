/* "[FIELD=]PATH[:MEMBER]" and its patterns, resolved in a folder of empty files. */
#include "harness.h"

#include "api/paths.h"
#include "base/util.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const names[] = {"a", "a=b", "a:b", "s0", "s1", "s2", "s00", "s01", "{a,b}"};
static char folder[] = "/tmp/pinfeed-fuzz-XXXXXX";
static int inside = -1, outside = -1;

static void remove_folder(void) {
    for (size_t i = 0; i < PF_COUNT(names); i++)
        unlinkat(inside, names[i], 0);
    rmdir(folder);
}

static void make_folder(void) {
    if ((outside = open(".", O_PATH)) < 0 || !mkdtemp(folder) ||
        (inside = open(folder, O_PATH)) < 0)
        abort();
    atexit(remove_folder);
    for (size_t i = 0; i < PF_COUNT(names); i++)
        close(openat(inside, names[i], O_CREAT | O_WRONLY, 0600));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Without a slash, no pattern can leave the folder. */
    if (size > 64 || memchr(data, '/', size))
        return 0;
    if (inside < 0)
        make_folder();
    char *input = strndup((const char *)data, size);
    if (!input || fchdir(inside) != 0)
        abort();
    pf_paths paths;
    pf_storages storages = {0};
    pinfeed_error error;
    if (pf_paths_resolve(&paths, input, &storages, &error) == PINFEED_OK) {
        if (paths.found.count == 0 ||
            access(pf_names_at(&paths.found, paths.found.count - 1), F_OK) != 0 ||
            (paths.field && !paths.field[0]) || (paths.member && !paths.member[0]))
            abort();
    }
    pf_paths_end(&paths);
    pf_storages_end(&storages);
    free(input);
    if (fchdir(outside) != 0)
        abort();
    return 0;
}
