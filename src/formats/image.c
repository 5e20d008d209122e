/* Image files named one by one, or by a pattern. */
#include "codec/image.h"
#include "base/error.h"
#include "formats/image_files.h"

static bool recognises(const pf_input *input) {
    return input->file && pf_image_type_name(input->head, input->head_size);
}

static pinfeed_status refuse_gzip(const pf_input *input, uint64_t *size, pinfeed_error *error) {
    *size = 0;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s: an image must be an ordinary file, without gzip; unpack it", input->path);
}

static pinfeed_status list_file(pf_image_files *files, const pf_input *input,
                                pf_open_context *context, pinfeed_error *error) {
    (void)context;
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s: an image has no members; leave out \":%s\"",
                       input->path, input->member);
    return pf_image_files_add(files, "", input->path, (pf_label){0}, error);
}

static pinfeed_status open_files(const pf_input *inputs, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    bool sorted = true; /* as a pattern gives them */
    for (size_t i = 1; i < count; i++)
        sorted &= strcmp(inputs[i - 1].path, inputs[i].path) < 0;
    return pf_image_files_open(list_file, !sorted, inputs, count, context, out, error);
}

const pf_format pf_image_format = {.name = "image",
                                   .recognises = recognises,
                                   .open = open_files,
                                   .claimed_size = refuse_gzip,
                                   .opens_many = true,
                                   .holds_images = true};
