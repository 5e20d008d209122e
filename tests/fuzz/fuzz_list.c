#include "harness.h"

#include "base/util.h"
#include "formats/file_role.h"

#include <stdlib.h>

extern const pf_format pf_list_format;

/* Every folder holds these, so that no path in a list reaches a real file. */
static const char *const names[] = {"a.png", "b.png", "b.jpg", "1.png", "c.npy", "d.wav", "sub"};

static pinfeed_path_info info_of(const char *name) {
    return (pinfeed_path_info){.kind = strchr(name, '.') ? PINFEED_PATH_FILE : PINFEED_PATH_FOLDER};
}

static pinfeed_status stat_path(void *session, const char *path, pinfeed_path_info *info,
                                pinfeed_error *error) {
    (void)session;
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (!strcmp(pf_own_name(path), names[i])) {
            *info = info_of(names[i]);
            return PINFEED_OK;
        }
    return PF_FAIL(error, PINFEED_ERROR_DATA, "no such file");
}

static pinfeed_status list_folder(void *session, const char *folder, pinfeed_visit_entry *visit,
                                  void *listing, pinfeed_error *error) {
    (void)session, (void)folder;
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pinfeed_path_info info = info_of(names[i]);
        PF_TRY(visit(listing, names[i], &info, error));
    }
    return PINFEED_OK;
}

static pinfeed_status open_file(pinfeed_stored_file *file, pinfeed_error *error) {
    (void)file;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "it has no content");
}

static const pinfeed_storage storage = {
    .struct_size = sizeof storage, .stat = stat_path, .list = list_folder, .open = open_file};

static void open_list(const char *member, const uint8_t *data, size_t size) {
    pf_open_context context = {0};
    pf_input input = {.path = "absent/list.csv",
                      .member = member,
                      .head = data,
                      .head_size = size,
                      .format = &pf_list_format};
    pinfeed_error error = {0};
    if (pf_file_borrow(input.path, data, size, &input.file, NULL) != PINFEED_OK ||
        pf_storage_connect(&storage, NULL, &input.storage, &error) != PINFEED_OK)
        abort();
    if (pf_list_format.recognises(&input)) {
        pinfeed_source *source = NULL;
        pinfeed_status status = pf_list_format.open(&input, 1, &context, &source, &error);
        if (status == PINFEED_OK ? source->length < 1 : status > 0 || error.status != status)
            abort();
        pinfeed_source_release(source);
    }
    pf_warnings_clear(&context.warnings);
    pf_file_release(input.file);
    pf_storage_release(input.storage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    open_list(NULL, data, size);
    open_list("2", data, size);
    open_list("2-", data, size);
    open_list("folder", data, size);
    return 0;
}
