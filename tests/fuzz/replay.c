/* Stands in for libFuzzer: runs a target on each file in the given folders, whole and cut short. */
#include "harness.h"

#include "base/util.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { CUTS = 16 };

extern const pinfeed_storage pf_local_storage;

static bool replay(const char *path) {
    pf_file *file;
    pinfeed_error error;
    static pf_storage local = {&pf_local_storage, .references = 1};
    if (pf_file_open(&local, path, PINFEED_IO_READ, &file, &error) != PINFEED_OK)
        return false;
    bool read = true;
    for (size_t cut = CUTS; read && cut > 0; cut--) {
        /* An allocation of the exact size lets a sanitizer see an overrun. */
        size_t size = pf_file_size(file) * cut / CUTS;
        uint8_t *bytes = malloc(PF_MAX(size, 1));
        read = bytes && pf_file_read(file, 0, bytes, size, NULL) == PINFEED_OK;
        if (read)
            LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
    pf_file_release(file);
    return read;
}

int main(int argc, char **argv) {
    bool passed = argc > 1;
    for (int i = 1; passed && i < argc; i++) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%s/*", argv[i]);
        glob_t found = {0};
        passed = glob(pattern, 0, NULL, &found) == 0;
        for (size_t at = 0; passed && at < found.gl_pathc; at++) {
            fprintf(stderr, "%s\n", found.gl_pathv[at]);
            passed = replay(found.gl_pathv[at]);
        }
        globfree(&found);
    }
    if (!passed)
        fprintf(stderr, "give folders of readable files\n");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
