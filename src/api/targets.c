#include "api/targets.h"

#include "base/dtype.h"
#include "base/util.h"
#include "pipeline/array_stage.h"
#include "pipeline/target_stage.h"
#include "source/fields.h"

#include <pinfeed/formats.h>

#include <stdlib.h>

enum { SMALLEST_MASK_SIDE = 8, MOST_MASK_CHANNELS = 4 };

#define TARGET_OPTION(kind, ...) PINFEED_OPTION(kind, __VA_ARGS__, .topic = "images")

static const pinfeed_option schema[] = {
    TARGET_OPTION(TEXTS, "masks", .placeholder = "FIELD",
                  .help = "this field holds class numbers, which follow the image's geometry"),
    TARGET_OPTION(TEXTS, "boxes", .placeholder = "FIELD",
                  .help = "this field holds x1, y1, x2, y2 in pixels, which follow it too"),
    TARGET_OPTION(REAL, "mask_fill", .placeholder = "N", .min = -0x1p24, .max = 0x1p24,
                  .help = "what masks hold outside the image and in padding (default: 0)"),
    TARGET_OPTION(TEXT, "follow", .placeholder = "FIELD|none",
                  .help = "the image that masks and boxes follow (default: the main one); none "
                          "leaves them as stored"),
};

const pinfeed_option *pf_target_option(size_t index) {
    return index < PF_COUNT(schema) ? &schema[index] : NULL;
}

bool pf_sounds_like_mask(const char *name) {
    static const char *const words[] = {"mask", "seg", "label", "annot", "trimap"};
    for (size_t i = 0; i < PF_COUNT(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return !strcmp(name, "gt");
}

static pinfeed_role role_of(const pinfeed_field *field, const pinfeed_settings *settings) {
    pinfeed_role named = pf_role_of(settings, pf_stored_name(field));
    return named ? named : field->role;
}

static bool is_target(pinfeed_role role) {
    return role == PINFEED_ROLE_MASK || role == PINFEED_ROLE_BOXES;
}

/* With `takes_ops`, only among the fields that a stage gives. */
static size_t find_image(const pinfeed_source *source, const pinfeed_settings *settings,
                         bool takes_ops) {
    size_t usual = pf_main_field(source);
    for (size_t i = 0; i <= source->field_count; i++) {
        size_t at = i ? i - 1 : usual;
        pinfeed_role role = role_of(&source->fields[at], settings);
        if (takes_ops ? role == PINFEED_ROLE_IMAGE : !is_target(role))
            return at;
    }
    return source->field_count;
}

size_t pf_main_image(const pinfeed_source *source, const pinfeed_settings *settings) {
    return find_image(source, settings, false);
}

static bool looks_like_mask(const pinfeed_field *field, const pinfeed_field *image) {
    const int64_t *shape = field->shape;
    if (field->kind == PINFEED_FIELD_SEQUENCE || (field->ndim != 2 && field->ndim != 3))
        return false;
    bool has_classes = pf_dtype_is_integer(field->dtype) || field->dtype == PINFEED_BOOL;
    shape += field->ndim == 3 && shape[0] <= MOST_MASK_CHANNELS && shape[2] > MOST_MASK_CHANNELS;
    return (shape[0] == image->shape[0] && shape[1] == image->shape[1]) ||
           (PF_MIN(shape[0], shape[1]) >= SMALLEST_MASK_SIDE &&
            (has_classes || pf_sounds_like_mask(field->name) || strstr(field->name, "depth")));
}

static bool looks_like_boxes(const pinfeed_field *field) {
    return (field->ndim == 1 || field->ndim == 2) && field->shape[field->ndim - 1] == 4 &&
           (field->kind == PINFEED_FIELD_SEQUENCE || strcasestr(field->name, "box"));
}

static pinfeed_status warn_of_strays(pinfeed_source *source, const pinfeed_settings *settings,
                                     pinfeed_error *error) {
    const char *altered = source->traits.altered_mask;
    size_t image = find_image(source, settings, true);
    if (altered)
        PF_TRY(pf_warn(&source->warnings, error,
                       "'%s' looks like a mask, but it is treated as a photograph, so its class "
                       "numbers are blended or become colours; `masks=%s` keeps them",
                       altered, altered));
    for (size_t i = 0; source->traits.moves_pixels && i < source->field_count; i++) {
        const pinfeed_field *field = &source->fields[i];
        if (role_of(field, settings) || image == source->field_count)
            continue;
        const char *name = pf_stored_name(&source->fields[image]);
        if (looks_like_boxes(field))
            PF_TRY(
                pf_warn(&source->warnings, error,
                        "'%s' looks like boxes, but does not follow the crops and flips of '%s'; "
                        "`boxes=%s` makes it",
                        field->name, name, field->name));
        else if (looks_like_mask(field, &source->fields[image]))
            PF_TRY(pf_warn(&source->warnings, error,
                           "the array '%s' does not follow the crops and flips of '%s'; `masks=%s` "
                           "makes it follow as class numbers, and `image_field=%s` as an image",
                           field->name, name, field->name, field->name));
    }
    return PINFEED_OK;
}

static pinfeed_status check_names(const pinfeed_source *source, const pinfeed_settings *settings,
                                  const char *option, pinfeed_error *error) {
    size_t count, field;
    const char *const *names = pinfeed_settings_texts(settings, option, &count);
    for (size_t i = 0; i < count; i++) {
        if (pf_find_stored_field(source, names[i], &field, error) != PINFEED_OK) {
            pf_error_prefix(error, "`%s`", option);
            if (!strcmp(source->format, "tar"))
                pf_error_append(error,
                                "; a second image is an input of its own, as in %s=PATH:%s.png",
                                names[i], names[i]);
            return PINFEED_ERROR_DATA;
        }
        if (source->fields[field].role == PINFEED_ROLE_IMAGE ||
            (!strcmp(option, "boxes") && pf_role_of(settings, names[i]) != PINFEED_ROLE_BOXES))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "`%s` names '%s', but that field is an image or a mask already; give "
                           "each field one role",
                           option, names[i]);
    }
    return PINFEED_OK;
}

static pinfeed_status replace(pinfeed_source **source, pinfeed_status status,
                              pinfeed_source *const *stage) {
    if (status == PINFEED_OK) {
        pinfeed_source_release(*source);
        *source = *stage;
    }
    return status;
}

/* Leaves following->image at the field count if there is none. */
static pinfeed_status choose_image(const pinfeed_source *source, const pinfeed_settings *settings,
                                   pf_following *following, pinfeed_error *error) {
    const char *name = pinfeed_settings_text(settings, "follow");
    size_t *image = &following->image;
    if (name)
        PF_TRY(pf_find_stored_field(source, name, image, error));
    else if ((*image = find_image(source, settings, true)) == source->field_count)
        *image = pf_main_image(source, settings);
    if (name && is_target(role_of(&source->fields[*image], settings)))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "`follow` takes an image, and '%s' is none",
                       name);
    if (!name && *image < source->field_count && source->fields[*image].ndim < 2)
        *image = source->field_count;
    return PINFEED_OK;
}

static pinfeed_status follow(pinfeed_source **source, const pinfeed_settings *settings,
                             pinfeed_role *roles, bool has_new_ops, pinfeed_error *error) {
    bool has_targets = false, is_current = (*source)->traits.follows_images && !has_new_ops;
    PF_TRY(check_names(*source, settings, "masks", error));
    PF_TRY(check_names(*source, settings, "boxes", error));
    for (size_t i = 0; i < (*source)->field_count; i++) {
        const pinfeed_field *field = &(*source)->fields[i];
        if (is_target(role_of(field, settings)) && !(field->role && is_current) && !field->view_of)
            has_targets |= roles[i] = role_of(field, settings);
    }
    pf_following following = {.roles = roles,
                              .mask_fill = (float)pinfeed_settings_real(settings, "mask_fill"),
                              .skips_misfits = pinfeed_settings_whole(settings, "on_error") ==
                                               PINFEED_ON_ERROR_SKIP};
    if (has_targets)
        PF_TRY(choose_image(*source, settings, &following, error));
    if (!has_targets)
        return PINFEED_OK;
    if (following.image == (*source)->field_count)
        return pinfeed_settings_text(settings, "masks") || pinfeed_settings_text(settings, "boxes")
                   ? PF_FAIL(error, PINFEED_ERROR_DATA,
                             "there is no image for the masks or boxes to follow; add one, or give "
                             "`follow=none`")
                   : PINFEED_OK;
    pinfeed_source *stage;
    /* Only a stage leaves a trail. */
    if ((*source)->fields[following.image].role != PINFEED_ROLE_IMAGE)
        PF_TRY(replace(source,
                       pf_array_stage_create(*source, following.image, &(pf_views){.count = 1},
                                             (pf_extent){0}, &stage, error),
                       &stage));
    return replace(source, pf_target_stage_create(*source, &following, &stage, error), &stage);
}

pinfeed_status pf_add_target_stage(pinfeed_source **source, const pinfeed_settings *settings,
                                   bool has_new_ops, pinfeed_error *error) {
    const char *image = pinfeed_settings_text(settings, "follow");
    if (image && !strcmp(image, "none"))
        return PINFEED_OK;
    pinfeed_role *roles = calloc((*source)->field_count, sizeof *roles);
    pinfeed_status status =
        roles ? follow(source, settings, roles, has_new_ops, error) : PF_NO_MEMORY(error);
    free(roles);
    PF_TRY(status);
    return warn_of_strays(*source, settings, error);
}
