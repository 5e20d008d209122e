#include "api/sounds.h"

#include "api/images.h"
#include "base/util.h"
#include "codec/sound/codec.h"
#include "pipeline/sound_stage.h"

#define SOUND_OPTION(kind, ...) PINFEED_OPTION(kind, __VA_ARGS__, .topic = "sound")

static const pinfeed_option schema[] = {
    SOUND_OPTION(WHOLE, "sample_rate", .positive = true, .max = PF_MAX_SAMPLE_RATE,
                 .help = "resample sound to N Hz (default: the rate that all its files have)"),
    SOUND_OPTION(BOOL, "mono", .help = "average the channels of each sound"),
    SOUND_OPTION(REAL, "duration", .positive = true, .placeholder = "SECONDS",
                 .help = "give each sound this length: a window of it, or zeros after it"),
    SOUND_OPTION(REAL, "max_duration", .positive = true, .placeholder = "SECONDS",
                 .help = "take a window of each sound that is longer than this"),
    SOUND_OPTION(CHOICE, "audio_window", .choices = "random|start|center",
                 .needs = "duration|max_duration",
                 .help = "where that window lies (default: random)"),
    SOUND_OPTION(BOOL, "prefer_audio",
                 .help = "take the sound of a folder, list or tar in place of its images"),
};

const pinfeed_option *pf_sound_option(size_t index) {
    return index < PF_COUNT(schema) ? &schema[index] : NULL;
}

pinfeed_status pf_add_sound_stages(pinfeed_source **source, const pinfeed_settings *settings,
                                   pinfeed_error *error) {
    double fixed = pinfeed_settings_real(settings, "duration");
    double most = pinfeed_settings_real(settings, "max_duration");
    if (fixed && most)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "choose either `duration` or `max_duration`, not both");
    pf_sound_options options = {
        .rate = (uint32_t)pinfeed_settings_whole(settings, "sample_rate"),
        .mono = pinfeed_settings_whole(settings, "mono"),
        .seconds = fixed ? fixed : most,
        .pads = fixed != 0,
        .window = (pf_window_place)pinfeed_settings_whole(settings, "audio_window"),
        .skips_bad_files = pinfeed_settings_whole(settings, "on_error") == PINFEED_ON_ERROR_SKIP};
    for (size_t field = 0; field < (*source)->field_count; field++) {
        const pinfeed_field *encoded = &(*source)->fields[field];
        if (encoded->kind != PF_FIELD_ENCODED_SOUND)
            continue;
        /* The data may ask for a rate and for one channel, as a table's metadata does. */
        pf_sound_options own = options;
        own.rate = own.rate ? own.rate : encoded->sample_rate;
        own.mono |= encoded->shape[1] == 1 && !pinfeed_settings_given(settings, "mono");
        pinfeed_source *stage = NULL;
        PF_TRY(pf_sound_stage_create(*source, field, &own, &stage, error));
        pinfeed_source_release(*source);
        *source = stage;
    }
    return PINFEED_OK;
}

pinfeed_status pf_check_sound_options(const pinfeed_source *source, const char *path,
                                      const pinfeed_settings *settings, pinfeed_error *error) {
    const pf_source_traits *traits = &source->traits;
    for (size_t i = 0; i < PF_COUNT(schema) && !traits->decodes_sound; i++) {
        const char *name = schema[i].name;
        if (pinfeed_settings_whole(settings, name) || pinfeed_settings_real(settings, name))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "`%s` is an option for sound, but %s gives none; leave it out%s", name,
                           path,
                           pinfeed_settings_whole(settings, "prefer_audio")
                               ? ""
                               : ", or give `prefer_audio` if there is sound beside its samples");
    }
    const char *name = pf_given_decoding_option(settings);
    if (traits->decodes_sound && !traits->decodes_images && name && strcmp(name, "on_error") != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`%s` is an option for images, but %s gives sound; leave it out", name,
                       path);
    return PINFEED_OK;
}
