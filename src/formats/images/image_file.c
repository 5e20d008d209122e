/* Image files named one by one, or by a pattern. */
#include "base/error.h"
#include "formats/images/file_store.h"
#include "formats/images/header.h"
#include "formats/images/images.h"

static bool recognises(const pf_input *input) {
    return input->file && pf_image_type_name(input->head, input->head_size);
}

static pinfeed_status refuse_gzip(const pf_input *input, uint64_t *size, pinfeed_error *error) {
    *size = 0;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s: an image must be an ordinary file, without gzip; unpack it", input->path);
}

static pinfeed_status list_file(pf_file_store *store, const pf_input *input, pinfeed_error *error) {
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s: an image has no members; leave out \":%s\"",
                       input->path, input->member);
    return pf_file_store_add(store, "", input->path, (pf_label){0}, error);
}

static pinfeed_status open_files(const pf_input *inputs, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    return pf_file_store_open("image", list_file, inputs, count, context, out, error);
}

const pf_format pf_image_file_format = {.name = "image",
                                        .recognises = recognises,
                                        .open = open_files,
                                        .claimed_size = refuse_gzip,
                                        .opens_many = true,
                                        .takes_image_options = true};
