/* Image files named one by one, or by a pattern. */
#include "codec/image.h"
#include "formats/named_files.h"

static bool recognises(const pf_input *input) {
    return input->file && pf_image_type_name(input->head, input->head_size);
}

static pinfeed_status open_files(const pf_input *inputs, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    return pf_named_files_open(inputs, count, false, context, out, error);
}

const pf_format pf_image_format = {.name = "image",
                                   .recognises = recognises,
                                   .open = open_files,
                                   .claimed_size = pf_named_files_refuse_gzip,
                                   .opens_many = true,
                                   .holds_images = true};
