#include "api/images.h"

#include "api/ops.h"
#include "api/targets.h"
#include "codec/image_codec.h"
#include "pipeline/array_stage.h"
#include "pipeline/follow.h"
#include "pipeline/image_stage.h"
#include "pipeline/scan.h"
#include "source/combine.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>

#define IMAGE_OPTION(kind, ...) PINFEED_OPTION(kind, __VA_ARGS__, .topic = "images")

static const pinfeed_option schema[] = {
    IMAGE_OPTION(TEXTS, "op", .placeholder = "NAME[:KEY=VALUE]...", .common = true,
                 .help = "run this op on each image, in order, after any of the options below"),
    IMAGE_OPTION(TEXTS, "image_field", .placeholder = "FIELD",
                 .help = "run the ops on this array too (default: with no images to decode, on "
                         "image, X or x, else the first field)"),
    IMAGE_OPTION(WHOLE, "views", .positive = true, .max = PF_MAX_VIEWS,
                 .help = "draw the ops N times for each image, as image0, image1 and so on"),
    IMAGE_OPTION(TEXTS, "view_op", .placeholder = "VIEW[-LAST]:OP", .needs = "views",
                 .help = "run this op on only these views, after those that all share"),
    IMAGE_OPTION(EXTENT, "resize", .help = "resize the short side to N, or to exactly HxW"),
    IMAGE_OPTION(WHOLE, "center_crop", .positive = true, .help = "keep the central NxN"),
    IMAGE_OPTION(WHOLE, "random_resized_crop", .positive = true, .common = true,
                 .help = "resize a random region to NxN, as torchvision does"),
    IMAGE_OPTION(REALS, "crop_scale", .min_count = 2, .max_count = 2, .placeholder = "MIN,MAX",
                 .positive = true, .ascending = true, .needs = "random_resized_crop", .max = 1,
                 .help = "that region's share of the area (default: 0.08,1)"),
    IMAGE_OPTION(REALS, "crop_ratio", .min_count = 2, .max_count = 2, .placeholder = "MIN,MAX",
                 .ascending = true, .needs = "random_resized_crop", .min = 0.001, .max = 1000,
                 .help = "that region's width over its height (default: 0.75,1.333)"),
    IMAGE_OPTION(BOOL, "flip", .common = true, .help = "mirror half of the images"),
    IMAGE_OPTION(EXTENT, "max_size", .min_count = 2,
                 .help = "the bound on images of mixed size (default: a scan of the headers)"),
    IMAGE_OPTION(BOOL, "all_images",
                 .help = "read the .gif, .pbm and .pnm files among other images too, which "
                         "torchvision leaves out"),
    IMAGE_OPTION(BOOL, "ignore_exif", .help = "do not apply EXIF orientation"),
    IMAGE_OPTION(
        CHOICE, "image_dtype", .choices = "uint8|uint16",
        .help =
            "uint16 keeps the values of 16-bit images (default: their high byte, with a warning)"),
    IMAGE_OPTION(BOOL, "as_pillow", .needs = "ignore_exif",
                 .help = "take an image for bad if Pillow would give other pixels: one of over 8 "
                         "bits, or a turned TIFF"),
    IMAGE_OPTION(BOOL, "cache", .help = "keep decoded images, within the memory budget"),
    IMAGE_OPTION(CHOICE, "on_error", .choices = "fail|skip", .default_value = "fail",
                 .help =
                     "stop at a bad image or sound, or make it a row of zeros marked as padding"),
};

const pinfeed_option *pf_image_option(size_t index) {
    return index < PF_COUNT(schema) ? &schema[index] : NULL;
}

/* 1.0's options for geometry, each of which stands for an op. They run in this order. */
static const struct shorthand {
    const char *option;
    const char *op;
} shorthands[] = {{"resize", "resize"},
                  {"center_crop", "center-crop"},
                  {"random_resized_crop", "random-resized-crop"},
                  {"flip", "random-horizontal-flip"}};

static bool is_on(const pinfeed_settings *settings, const char *name) {
    size_t count;
    return pinfeed_settings_numbers(settings, name, &count) ||
           pinfeed_settings_whole(settings, name);
}

/* As floats, since that is what 1.0 drew its crops from. */
static pinfeed_status copy_range(const pinfeed_settings *settings, const char *option,
                                 pinfeed_settings *arguments, const char *argument,
                                 pinfeed_error *error) {
    size_t count;
    const double *given = pinfeed_settings_numbers(settings, option, &count);
    if (!given || !pinfeed_settings_find(arguments, argument))
        return PINFEED_OK;
    return pinfeed_settings_set_numbers(arguments, argument,
                                        (double[]){(float)given[0], (float)given[1]}, 2, error);
}

static pinfeed_status translate(const pinfeed_settings *settings, const char *option,
                                pinfeed_settings *arguments, pinfeed_error *error) {
    size_t count;
    const double *sides = pinfeed_settings_numbers(settings, option, &count);
    double side = (double)pinfeed_settings_whole(settings, option);
    if (pinfeed_settings_find(arguments, "size"))
        PF_TRY(pinfeed_settings_set_numbers(arguments, "size", sides ? sides : &side,
                                            sides ? count : 1, error));
    PF_TRY(copy_range(settings, "crop_scale", arguments, "scale", error));
    return copy_range(settings, "crop_ratio", arguments, "ratio", error);
}

static pinfeed_status add_shorthand(pf_chain *chain, const pinfeed_settings *settings,
                                    struct shorthand shorthand, pinfeed_error *error) {
    const pf_op *op;
    pinfeed_settings *arguments;
    PF_TRY(pf_find_op(shorthand.op, &op, &arguments, error));
    pinfeed_status status = translate(settings, shorthand.option, arguments, error);
    if (status == PINFEED_OK)
        status = pf_chain_add(chain, op, arguments, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "`%s`", shorthand.option);
    pinfeed_settings_destroy(arguments);
    return status;
}

/* Clear the chain after a failure too. */
static pinfeed_status build_chain(pf_chain *chain, const pinfeed_settings *settings,
                                  pinfeed_error *error) {
    if (is_on(settings, "center_crop") && is_on(settings, "random_resized_crop"))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "choose either a centre crop or a random resized crop, not both");
    for (size_t i = 0; i < PF_COUNT(shorthands); i++)
        if (is_on(settings, shorthands[i].option))
            PF_TRY(add_shorthand(chain, settings, shorthands[i], error));
    size_t count;
    const char *const *written = pinfeed_settings_texts(settings, "op", &count);
    pf_tail tail = {0};
    pinfeed_status status = pf_add_written_ops(chain, &tail, written, count, error);
    pf_tail_clear(&tail);
    return status;
}

/* `written` is "FIRST[-LAST]:OP". */
static pinfeed_status add_view_op(pf_views *views, const char *written, pinfeed_error *error) {
    char *rest;
    size_t first = strtoul(written, &rest, 10), last = first;
    bool has_number = rest != written;
    if (*rest == '-')
        last = strtoul(rest + 1, &rest, 10);
    if (!has_number || *rest != ':' || first > last || last >= views->count)
        return PF_FAIL(
            error, PINFEED_ERROR_ARGUMENT,
            "`view_op` takes a view from 0 to %zu or a range of them, and then an op, as "
            "in 0-%zu:random-invert; '%s' is not that",
            views->count - 1, views->count - 1, written);
    for (size_t view = first; view <= last; view++)
        PF_TRY(pf_add_written_op(&views->chains[view], rest + 1, error));
    return PINFEED_OK;
}

/* Clear them after a failure too. */
static pinfeed_status build_views(pf_views *views, const pinfeed_settings *settings,
                                  pinfeed_error *error) {
    size_t count = pinfeed_settings_whole(settings, "views");
    *views = (pf_views){.count = pf_clamp(count, 1, PF_MAX_VIEWS), .are_numbered = count > 0};
    for (size_t view = 0; view < views->count; view++)
        PF_TRY(build_chain(&views->chains[view], settings, error));
    const char *const *written = pinfeed_settings_texts(settings, "view_op", &count);
    for (size_t i = 0; i < count; i++)
        PF_TRY(add_view_op(views, written[i], error));
    return PINFEED_OK;
}

static pf_extent max_size_of(const pinfeed_settings *settings) {
    size_t count;
    const double *sides = pinfeed_settings_numbers(settings, "max_size", &count);
    return sides ? (pf_extent){(int64_t)sides[1], (int64_t)sides[0]} : (pf_extent){0};
}

pinfeed_status pf_check_image_options(const pinfeed_settings *settings, pinfeed_error *error) {
    pf_views views;
    pinfeed_status status = build_views(&views, settings, error);
    pf_extent fixed = {0}, most = max_size_of(settings);
    for (size_t i = 0; i < views.count && fixed.width <= most.width && fixed.height <= most.height;
         i++)
        fixed = pf_chain_fixed_size(&views.chains[i]);
    pf_views_clear(&views);
    if (status != PINFEED_OK || !most.width)
        return status;
    if (pf_check_image_size(most, "`max_size`", error) != PINFEED_OK)
        return error->status = PINFEED_ERROR_ARGUMENT;
    if (fixed.width > most.width || fixed.height > most.height)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the geometry gives %" PRId64 "x%" PRId64
                       " images, past the maximum size; leave `max_size` out",
                       fixed.height, fixed.width);
    return PINFEED_OK;
}

const char *pf_given_decoding_option(const pinfeed_settings *settings) {
    static const char *const names[] = {"max_size",    "all_images", "ignore_exif",
                                        "image_dtype", "cache",      "on_error"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (is_on(settings, names[i]))
            return names[i];
    return NULL;
}

/* Notes in the stage's traits what the warnings about forgotten masks need. A palette or grey PNG
 * beside other images is taken for a mask, whatever its name. */
static pinfeed_status note_effects(pf_stage *stage, bool has_company, pinfeed_error *error) {
    pf_source_traits *traits = &stage->combined.base.traits;
    const pinfeed_field *field = &stage->inner->fields[stage->field];
    bool changes_values = false, looks_like_mask = pf_sounds_like_mask(field->name);
    for (size_t view = 0; view < stage->views.count; view++) {
        pf_effects effects = pf_effects_of(&stage->views.chains[view]);
        traits->moves_pixels |= effects.moves;
        changes_values |= effects.changes_values;
    }
    unsigned first = 0;
    if (field->kind == PF_FIELD_ENCODED &&
        (looks_like_mask || (has_company && strcmp(field->name, "image") != 0)))
        PF_TRY(pf_scan_first_traits(stage, &first, error));
    looks_like_mask |= first & PF_IMAGE_IS_GREY;
    if (first & PF_IMAGE_HAS_PALETTE || (looks_like_mask && changes_values))
        traits->altered_mask = field->name;
    return PINFEED_OK;
}

static pinfeed_status add_stage(pinfeed_source **source, size_t field, bool has_company,
                                const pinfeed_settings *settings, pinfeed_error *error) {
    pf_decoding decoding = {
        .max_size = max_size_of(settings),
        .ignores_exif = is_on(settings, "ignore_exif"),
        .dtype = is_on(settings, "image_dtype")                    ? PINFEED_UINT16
                 : pinfeed_settings_given(settings, "image_dtype") ? PINFEED_UINT8
                                                                   : PINFEED_DTYPE_AUTO,
        .as_pillow = is_on(settings, "as_pillow"),
        .caches = is_on(settings, "cache"),
        .skips_bad_images = pinfeed_settings_whole(settings, "on_error") == PINFEED_ON_ERROR_SKIP,
        .settings = settings};
    const pinfeed_field *described = &(*source)->fields[field];
    pf_views views = {.count = 1};
    pinfeed_source *stage = NULL;
    pinfeed_status status = PINFEED_OK;
    bool is_encoded = described->kind == PF_FIELD_ENCODED;
    /* Erasing and mixing need its role, even with no op before them. */
    bool is_named =
        pinfeed_settings_given(settings, "image_field") && pinfeed_settings_given(settings, "op");
    if ((decoding.as_classes =
             is_encoded && pf_role_of(settings, described->name) == PINFEED_ROLE_MASK))
        decoding.max_size = (pf_extent){0};
    else
        status = build_views(&views, settings, error);
    if (status == PINFEED_OK && described->sample_rate &&
        (views.chains->count || views.are_numbered))
        status = PF_FAIL(error, PINFEED_ERROR_DATA,
                         "the ops and `views` are for images, but '%s' is sound; leave them out",
                         described->name);
    else if (status == PINFEED_OK && is_encoded)
        status = pf_image_stage_create(*source, field, &views, &decoding, &stage, error);
    else if (status == PINFEED_OK && (views.chains->count || views.are_numbered || is_named))
        status = pf_array_stage_create(*source, field, &views, decoding.max_size, &stage, error);
    pf_views_clear(&views);
    if (!stage)
        return status;
    pinfeed_source_release(*source);
    *source = stage;
    return decoding.as_classes ? status : note_effects((pf_stage *)stage, has_company, error);
}

/* Whether the first `count` of the texts hold the name. */
static bool is_among(const char *const *texts, size_t count, const char *name) {
    while (count && strcmp(texts[count - 1], name) != 0)
        count--;
    return count;
}

pinfeed_status pf_add_image_stages(pinfeed_source **source, const pinfeed_settings *settings,
                                   bool *found, pinfeed_error *error) {
    size_t count;
    const char *const *arrays = pinfeed_settings_texts(settings, "image_field", &count);
    for (size_t field = 0; field < (*source)->field_count; field++) {
        const pinfeed_field *described = &(*source)->fields[field];
        if (described->kind != PF_FIELD_ENCODED)
            continue;
        if (is_among(arrays, count, described->name))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the images of '%s' take the ops already; `image_field` is for arrays",
                           described->name);
        PF_TRY(add_stage(source, field, *found, settings, error));
        *found |= (*source)->fields[field].role == PINFEED_ROLE_IMAGE;
    }
    return PINFEED_OK;
}

pinfeed_status pf_add_array_stages(pinfeed_source **source, const pinfeed_settings *settings,
                                   bool has_images, pinfeed_error *error) {
    size_t count, field;
    const char *const *names = pinfeed_settings_texts(settings, "image_field", &count);
    if (!pinfeed_settings_given(settings, "image_field") && !has_images &&
        (field = pf_main_image(*source, settings)) < (*source)->field_count)
        return add_stage(source, field, false, settings, error);
    for (size_t i = 0; i < count; i++) {
        PF_TRY(pf_find_stored_field(*source, names[i], &field, error));
        if (!is_among(names, i, names[i]))
            PF_TRY(add_stage(source, field, false, settings, error));
    }
    return PINFEED_OK;
}

pinfeed_status pinfeed_source_augment(pinfeed_source *source, const pinfeed_settings *settings,
                                      pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    if (!source)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the source is NULL");
    PF_TRY(pinfeed_settings_check(settings, error));
    bool has_use = source->traits.decodes_images;
    for (size_t i = 0; i < source->field_count; i++)
        has_use |= source->fields[i].kind == PINFEED_FIELD_RAGGED &&
                   pinfeed_settings_given(settings, "max_size");
    const char *unused = has_use ? NULL : pf_given_decoding_option(settings);
    if (unused && !(source->traits.decodes_sound && !strcmp(unused, "on_error")))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`%s` is an option for images in files, and these are arrays; leave it out",
                       unused);
    pinfeed_error cause;
    const pinfeed_source *given = source = pinfeed_source_retain(source);
    if (pf_check_image_options(settings, &cause) == PINFEED_OK &&
        pf_add_array_stages(&source, settings, false, &cause) == PINFEED_OK &&
        pf_add_target_stage(&source, settings, source != given, &cause) == PINFEED_OK &&
        pf_add_tail(&source, settings, &cause) == PINFEED_OK) {
        *out = source;
        return PINFEED_OK;
    }
    pinfeed_source_release(source);
    return pf_error_copy(error, &cause);
}

bool pinfeed_source_decodes_images(const pinfeed_source *source) {
    return source && source->traits.decodes_images;
}
