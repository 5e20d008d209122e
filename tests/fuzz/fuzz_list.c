#include "harness.h"

#include <stdlib.h>

extern const pf_format pf_list_format;
extern const pinfeed_storage pf_local_storage;

/* It opens the list and reads no image, since the paths could name any file. */
static void open_list(const char *member, const uint8_t *data, size_t size) {
    pf_open_context context = {0};
    pf_input input = {.path = "absent/list.csv",
                      .member = member,
                      .head = data,
                      .head_size = size,
                      .format = &pf_list_format};
    pinfeed_error error = {0};
    if (pf_file_borrow(input.path, data, size, &input.file, NULL) != PINFEED_OK ||
        pf_storage_connect(&pf_local_storage, NULL, &input.storage, &error) != PINFEED_OK)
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
    return 0;
}
