/* A zarr store: zipped, or as objects that each follow a line "@@KEY". Those lie in a storage that
 * counts as remote, so that consolidated metadata is read. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define ROOT "fuzz://a.zarr/"

static pf_encoded store;

static pinfeed_status open_object(pinfeed_stored_file *file, pinfeed_error *error) {
    const char *key = file->path + strlen(ROOT);
    const uint8_t *end = store.bytes + store.size;
    for (const uint8_t *at = store.bytes; (at = memmem(at, (size_t)(end - at), "@@", 2));) {
        at += 2;
        if ((size_t)(end - at) <= strlen(key) || memcmp(at, key, strlen(key)) != 0 ||
            at[strlen(key)] != '\n')
            continue;
        at += strlen(key) + 1;
        const uint8_t *next = memmem(at, (size_t)(end - at), "@@", 2);
        file->data = at;
        file->size = (size_t)((next ? next : end) - at);
        return PINFEED_OK;
    }
    return PF_FAIL(error, PINFEED_ERROR_DATA, "it is absent");
}

static pinfeed_status stat_object(void *session, const char *path, pinfeed_path_info *info,
                                  pinfeed_error *error) {
    (void)session;
    info->kind = strcmp(path, ROOT) ? PINFEED_PATH_FILE : PINFEED_PATH_FOLDER;
    return info->kind == PINFEED_PATH_FOLDER
               ? PINFEED_OK
               : open_object(&(pinfeed_stored_file){.path = path}, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pinfeed_settings *settings;
    if (!settings &&
        (pinfeed_storage_register(
             PINFEED_STORAGE(.scheme = "fuzz", .stat = stat_object, .open = open_object), NULL) ||
         pinfeed_settings_create(&settings, NULL) ||
         pinfeed_settings_set(settings, "memory_budget", "16M", NULL)))
        abort();
    if (PF_STARTS_WITH(data, size, "PK")) {
        fuzz_file(NULL, data, size);
        return 0;
    }
    store = (pf_encoded){data, size, true};
    static const char *const inputs[] = {ROOT, ROOT ":obs/x"};
    for (size_t i = 0; size && i < 2; i++) {
        pinfeed_source *source;
        if (pinfeed_source_open_with(&inputs[i], 1, settings, &source, NULL) == PINFEED_OK)
            fuzz_source(source);
    }
    return 0;
}
