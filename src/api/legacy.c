/* Opening with 1.0's structs, whose members become settings. Zero leaves an option out. */
#include "base/error.h"
#include "base/sized.h"
#include "source/combine.h"

#include <inttypes.h>
#include <stdio.h>

static pinfeed_status set_whole(pinfeed_settings *settings, const char *name, uint64_t value,
                                pinfeed_error *error) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    return value ? pinfeed_settings_set(settings, name, text, error) : PINFEED_OK;
}

static pinfeed_status set_text(pinfeed_settings *settings, const char *name, const char *text,
                               pinfeed_error *error) {
    return text ? pinfeed_settings_set(settings, name, text, error) : PINFEED_OK;
}

/* `value` is the choice's place among those of the option. */
static pinfeed_status set_choice(pinfeed_settings *settings, const char *name, unsigned value,
                                 pinfeed_error *error) {
    const char *choices = pinfeed_settings_find(settings, name)->choices, *at = choices;
    for (unsigned i = 0; i < value; i++, at++)
        if (!(at = strchr(at, '|')))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "`%s` is %u, which is unknown; use %s",
                           name, value, choices);
    char text[32];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(at, "|"), at);
    return set_text(settings, name, value ? text : NULL, error);
}

static pinfeed_status set_pair(pinfeed_settings *settings, const char *name, double first,
                               double second, pinfeed_error *error) {
    if (first == 0 && second == 0)
        return PINFEED_OK;
    return pinfeed_settings_set_numbers(settings, name, (double[]){first, second}, 2, error);
}

static pinfeed_status set_range(pinfeed_settings *settings, const char *name, const float range[2],
                                double least, double most, pinfeed_error *error) {
    if (range[0] == 0 && range[1] == 0)
        return PINFEED_OK;
    return set_pair(settings, name, range[0] ? range[0] : least, range[1] ? range[1] : most, error);
}

static pinfeed_status set_list(pinfeed_settings *settings, const char *name,
                               const char *const *texts, size_t count, pinfeed_error *error) {
    return count ? pinfeed_settings_set_texts(settings, name, texts, count, error) : PINFEED_OK;
}

static pinfeed_status set_images(pinfeed_settings *settings, const pinfeed_image_options *given,
                                 pinfeed_error *error) {
    pinfeed_image_options images;
    PF_TRY(pf_sized_import(&images, sizeof images, given, "pinfeed_image_options", error));
    if (images.resize && (images.resize_height || images.resize_width))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "resize either the short side or to an exact size, not both");
    PF_TRY(set_whole(settings, "resize", images.resize, error));
    PF_TRY(set_pair(settings, "resize", images.resize_height, images.resize_width, error));
    PF_TRY(set_whole(settings, "center_crop", images.center_crop, error));
    PF_TRY(set_whole(settings, "random_resized_crop", images.random_resized_crop, error));
    PF_TRY(set_range(settings, "crop_scale", images.crop_scale, 0.08, 1, error));
    PF_TRY(set_range(settings, "crop_ratio", images.crop_ratio, 3.0 / 4, 4.0 / 3, error));
    PF_TRY(set_pair(settings, "max_size", images.max_height, images.max_width, error));
    PF_TRY(set_text(settings, "flip", images.flip ? "on" : NULL, error));
    PF_TRY(set_text(settings, "ignore_exif", images.ignore_exif ? "on" : NULL, error));
    PF_TRY(set_text(settings, "cache", images.cache ? "on" : NULL, error));
    return set_choice(settings, "on_error", images.on_error, error);
}

static pinfeed_status set_cells(pinfeed_settings *settings, const pinfeed_cell_options *given,
                                pinfeed_error *error) {
    pinfeed_cell_options cells;
    PF_TRY(pf_sized_import(&cells, sizeof cells, given, "pinfeed_cell_options", error));
    PF_TRY(set_choice(settings, "join_vars", cells.join_vars, error));
    PF_TRY(set_text(settings, "layer", cells.layer, error));
    PF_TRY(set_text(settings, "file_field", cells.file_field, error));
    PF_TRY(set_list(settings, "obs", cells.obs, cells.obs_count, error));
    PF_TRY(set_list(settings, "obsm", cells.obsm, cells.obsm_count, error));
    PF_TRY(set_list(settings, "extra_layers", cells.extra_layers, cells.extra_layer_count, error));
    return set_list(settings, "genes", cells.genes, cells.gene_count, error);
}

static pinfeed_status set_all(pinfeed_settings *settings, const pinfeed_source_options *given,
                              pinfeed_error *error) {
    pinfeed_source_options options;
    PF_TRY(pf_sized_import(&options, sizeof options, given, "pinfeed_source_options", error));
    PF_TRY(set_choice(settings, "io", options.io, error));
    /* A size ends below 2^63, and a program may well say "no limit" with UINT64_MAX. */
    uint64_t most = (uint64_t)1 << 62;
    PF_TRY(set_whole(settings, "memory_budget",
                     options.memory_budget < most ? options.memory_budget : most, error));
    PF_TRY(set_images(settings, options.images, error));
    return set_cells(settings, options.cells, error);
}

pinfeed_status pinfeed_source_open_many(const char *const *inputs, size_t count,
                                        const pinfeed_source_options *options, pinfeed_source **out,
                                        pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    pinfeed_settings *settings;
    PF_TRY(pinfeed_settings_create(&settings, error));
    pinfeed_status status = set_all(settings, options, error);
    if (status == PINFEED_OK)
        status = pinfeed_source_open_with(inputs, count, settings, out, error);
    pinfeed_settings_destroy(settings);
    return status;
}

pinfeed_status pinfeed_source_open(const char *input, const pinfeed_source_options *options,
                                   pinfeed_source **out, pinfeed_error *error) {
    return pinfeed_source_open_many(&input, 1, options, out, error);
}
