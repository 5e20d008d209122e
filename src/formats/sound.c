/* Sound files named one by one, or by a pattern. */
#include "codec/sound/sound.h"
#include "formats/named_files.h"

/* A damaged one is known by its name, so that it can be skipped like any other. */
static bool recognises(const pf_input *input) {
    return input->file && (pf_is_sound(input->head, input->head_size) ||
                           pf_has_sound_extension(input->path, strlen(input->path)));
}

static pinfeed_status spell_out(pf_input *input, pinfeed_error *error) {
    (void)error;
    input->field = input->field ? input->field : "audio";
    return PINFEED_OK;
}

static pinfeed_status open_files(const pf_input *inputs, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    return pf_named_files_open(inputs, count, true, context, out, error);
}

const pf_format pf_sound_format = {.name = "sound",
                                   .recognises = recognises,
                                   .open = open_files,
                                   .claimed_size = pf_named_files_refuse_gzip,
                                   .spell_out = spell_out,
                                   .opens_many = true,
                                   .holds_images = true};
