#include "formats/named_files.h"

#include "formats/image_files.h"

pinfeed_status pf_named_files_refuse_gzip(const pf_input *input, uint64_t *size,
                                          pinfeed_error *error) {
    *size = 0;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s: an image or a sound must be an ordinary file, without gzip; unpack it",
                   input->path);
}

static pinfeed_status list_file(pf_image_files *files, const pf_input *input,
                                pf_open_context *context, pinfeed_error *error) {
    (void)context;
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: an image or a sound has no members; leave out \":%s\"", input->path,
                       input->member);
    return pf_image_files_add(files, "", input->path, (pf_label){0}, error);
}

static pinfeed_status list_sound(pf_image_files *files, const pf_input *input,
                                 pf_open_context *context, pinfeed_error *error) {
    pf_image_files_take_sound(files, true);
    return list_file(files, input, context, error);
}

pinfeed_status pf_named_files_open(const pf_input *inputs, size_t count, bool are_sound,
                                   pf_open_context *context, pinfeed_source **out,
                                   pinfeed_error *error) {
    bool sorted = true; /* as a pattern gives them */
    for (size_t i = 1; i < count; i++)
        sorted &= strcmp(inputs[i - 1].path, inputs[i].path) < 0;
    return pf_image_files_open(are_sound ? list_sound : list_file, !sorted, inputs, count, context,
                               out, error);
}
