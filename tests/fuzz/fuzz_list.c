#include "harness.h"

#include "formats/images/images.h"

#include <stdlib.h>

/* It opens the list and reads no image, since the paths could name any file. */
static void open_list(const char *member, const uint8_t *data, size_t size) {
    pf_open_context context = {.images = {.center_crop = 8}};
    pf_input input = {.path = "absent/list.csv", .member = member, .head = data, .head_size = size};
    pinfeed_error error = {0};
    if (pf_file_borrow(input.path, data, size, &input.file, NULL) != PINFEED_OK)
        abort();
    if (pf_list_format.recognises(&input)) {
        pinfeed_source *source = NULL;
        pinfeed_status status = pf_list_format.open(&input, 1, &context, &source, &error);
        if (status == PINFEED_OK ? source->length < 1 : status > 0 || error.status != status)
            abort();
        pinfeed_source_release(source);
    }
    pf_file_release(input.file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    open_list(NULL, data, size);
    open_list("2", data, size);
    return 0;
}
