#include "harness.h"

#include "source/combine.h"

#include <stdlib.h>

extern const pf_format pf_coco_format;
extern const pinfeed_storage pf_local_storage;

/* It reads the annotations and no image, since the paths could name any file. */
static void open_coco(const pinfeed_settings *settings, const uint8_t *data, size_t size) {
    pf_open_context context = {.settings = settings};
    pf_input input = {.path = "absent/instances.json",
                      .member = "images",
                      .head = data,
                      .head_size = size,
                      .format = &pf_coco_format};
    pinfeed_error error = {0};
    if (pf_file_borrow(input.path, data, size, &input.file, NULL) != PINFEED_OK ||
        pf_storage_connect(&pf_local_storage, NULL, &input.storage, &error) != PINFEED_OK)
        abort();
    pinfeed_source *source = NULL;
    pinfeed_status status = pf_coco_format.recognises(&input)
                                ? pf_coco_format.open(&input, 1, &context, &source, &error)
                                : PINFEED_END;
    if (status == PINFEED_OK)
        fuzz_source(pinfeed_source_retain(((pf_combined *)source)->parts[1]));
    else if (status < 0 && error.status != status)
        abort();
    pinfeed_source_release(source);
    pf_warnings_clear(&context.warnings);
    pf_file_release(input.file);
    pf_storage_release(input.storage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pinfeed_settings *with_masks;
    if (!with_masks && (pinfeed_settings_create(&with_masks, NULL) != PINFEED_OK ||
                        pinfeed_settings_set(with_masks, "masks", "mask", NULL) != PINFEED_OK))
        abort();
    open_coco(NULL, data, size);
    open_coco(with_masks, data, size);
    return 0;
}
