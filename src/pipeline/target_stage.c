#include "pipeline/target_stage.h"

#include "base/dtype.h"
#include "base/thread.h"
#include "pipeline/follow.h"
#include "pipeline/stage.h"
#include "source/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* How far the shape that annotations give an image may be from its own, after a resize. */
#define SHAPE_SLACK_PIXELS 1.5

/* What becomes of one field of the inner source. */
typedef struct route {
    pinfeed_role role; /* NONE if it passes through */
    size_t output;     /* its place among the stage's fields; of its first view, if it follows */
} route;

typedef struct target_stage {
    pf_combined combined;
    pinfeed_source *inner;
    route *routes;
    size_t image, view_count;
    float mask_fill;
    bool skips_misfits;
    pf_arena names;
} target_stage;

/* Holds one target of one sample, until its image has been read. */
typedef struct holder {
    pf_sink sink;
    pf_trail trail;
    const pinfeed_field *field;
    uint32_t height, width;
    void *row;
} holder;

typedef struct target_reader {
    void *inner;
    pf_sink **sinks; /* for the inner source */
    holder *holders; /* for each of its fields */
    pf_trail trails[PF_MAX_VIEWS];
    pf_actions actions;
    pf_run_scratch scratch;
    pf_bytes turned;
} target_reader;

static void *hold_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row;
    holder *self = (holder *)sink;
    if (self->field->kind != PINFEED_FIELD_DENSE) {
        self->height = height;
        self->width = width;
    }
    return self->row;
}

static void hold_close(pf_sink *sink, uint32_t row) {
    (void)sink, (void)row;
}

static void hold_put(pf_sink *sink, uint32_t row, const void *bytes) {
    (void)row;
    holder *self = (holder *)sink;
    memcpy(self->row, bytes, pf_field_bytes(self->field));
}

static pf_frame frame_of(const pf_trail *trail) {
    return (pf_frame){trail->size, trail->orientation, 1};
}

/* Annotations are of the image as it is shown, unless only its stored pixels have their size. */
static bool is_as_stored(pf_extent size, const pf_frame *image) {
    return pf_same_extent(size, image->stored) && !pf_same_extent(size, pf_frame_upright(image));
}

static bool has_like_shape(pf_extent a, pf_extent b) {
    return fabs((double)(a.width * b.height - a.height * b.width)) <=
           SHAPE_SLACK_PIXELS * (double)(PF_MAX(a.width, b.width) + PF_MAX(a.height, b.height));
}

static double box_number(const holder *boxes, size_t at) {
    return pf_load_real(boxes->row, boxes->field->dtype, at);
}

static pinfeed_status check_boxes(const holder *boxes, const pf_frame *image,
                                  pinfeed_error *error) {
    pf_extent own = boxes->trail.size, size = pf_frame_upright(image);
    if (own.width > 0 && !is_as_stored(own, image) && !has_like_shape(own, size))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the annotations are of an image of %" PRId64 "x%" PRId64
                       ", but this one is %" PRId64 "x%" PRId64 "; correct their height and width",
                       own.height, own.width, size.height, size.width);
    for (size_t at = 0; at < 4 * (size_t)boxes->height; at += 4) {
        double x1 = box_number(boxes, at), y1 = box_number(boxes, at + 1),
               x2 = box_number(boxes, at + 2), y2 = box_number(boxes, at + 3);
        if (!isfinite(x1 + y1 + x2 + y2) || x2 < x1 || y2 < y1)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "box %zu is (%g, %g, %g, %g); give the pixels x1, y1, x2, y2 of the top "
                           "left and the bottom right, and not a width and a height",
                           at / 4, x1, y1, x2, y2);
    }
    return PINFEED_OK;
}

static pf_picture picture_of(const holder *mask) {
    return pf_packed_picture(mask->row, (pf_extent){mask->width, mask->height},
                             pf_pixel_type_of(mask->field));
}

/* Also turns it upright. */
static pinfeed_status check_mask(target_reader *self, holder *mask, const pf_frame *image,
                                 pinfeed_error *error) {
    pf_picture picture = picture_of(mask);
    pf_extent own = pf_extent_of(picture.area), size = pf_frame_upright(image);
    if (pf_same_extent(own, size))
        return PINFEED_OK;
    if (!is_as_stored(own, image))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the mask is %" PRId64 "x%" PRId64 ", but its image is %" PRId64 "x%" PRId64
                       "; give them one size, and check that they belong together",
                       own.height, own.width, size.height, size.width);
    pf_run run;
    size_t bytes = pf_picture_bytes(size, picture.type);
    PF_TRY(pf_run_begin(&run, &(pf_chain){0}, PF_ALL_OPS, image, picture.type, 0, NULL, error));
    PF_TRY(pf_run_prepare(&run, &picture, &self->scratch, error));
    if (!pf_bytes_reserve(&self->turned, bytes))
        return PF_NO_MEMORY(error);
    pf_run_finish(&run, self->turned.data);
    memcpy(mask->row, self->turned.data, bytes);
    mask->height = (uint32_t)size.height;
    mask->width = (uint32_t)size.width;
    return PINFEED_OK;
}

static void put_boxes(const holder *boxes, const pf_frame *image, const pf_actions *actions,
                      pf_sink *sink, uint32_t row) {
    pf_extent own = boxes->trail.size, size = pf_frame_upright(image);
    bool turns = is_as_stored(own, image), scales = own.width && !turns;
    double scale[] = {scales ? (double)size.width / fabs((double)own.width) : 1,
                      scales ? (double)size.height / fabs((double)own.height) : 1};
    char *out = sink->open(sink, row, boxes->height, 0);
    for (size_t at = 0; at < 4 * (size_t)boxes->height; at += 4) {
        pf_box box;
        for (size_t i = 0; i < 4; i++)
            box.at[i] = box_number(boxes, at + i) * scale[i % 2];
        box = pf_follow_box(turns ? pf_box_upright(box, image) : box, size, actions);
        for (size_t i = 0; i < 4; i++, out += sizeof(float))
            memcpy(out, &(float){(float)box.at[i]}, sizeof(float));
    }
    sink->close(sink, row);
}

static pinfeed_status put_view(const target_stage *stage, target_reader *self, size_t view,
                               pf_sink *const *sinks, uint32_t row, pinfeed_error *error) {
    const pf_trail *trail = &self->trails[view];
    pf_frame image = frame_of(trail);
    pf_actions *actions = &self->actions;
    bool is_drawn = false;
    for (size_t i = 0; i < stage->inner->field_count; i++) {
        pf_sink *sink = stage->routes[i].role ? sinks[stage->routes[i].output + view] : NULL;
        if (!sink)
            continue;
        if (!trail->chain)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "masks and boxes cannot follow an image that is not read with them, or "
                           "that takes no ops where others do");
        if (!is_drawn)
            PF_TRY(pf_chain_draw(trail->chain, PF_ALL_OPS,
                                 (pf_form){pf_frame_upright(&image), trail->type}, trail->key,
                                 actions, error));
        is_drawn = true;
        if (stage->routes[i].role == PINFEED_ROLE_BOXES) {
            put_boxes(&self->holders[i], &image, actions, sink, row);
            continue;
        }
        pf_picture mask = picture_of(&self->holders[i]);
        pf_extent size = actions->form.size;
        if (!pf_reserve_for_mask(&mask, actions, &self->scratch))
            return PF_NO_MEMORY(error);
        pf_follow_mask(&mask, actions, stage->mask_fill, &self->scratch,
                       sink->open(sink, row, (uint32_t)size.height, (uint32_t)size.width));
        sink->close(sink, row);
    }
    return PINFEED_OK;
}

/* PINFEED_END if a stage below has skipped the sample. */
static pinfeed_status check_targets(const target_stage *stage, target_reader *self,
                                    const pf_sample *sample, pinfeed_error *error) {
    const pf_trail *seen = self->trails;
    while (!seen->chain && !seen->is_skipped && seen + 1 < self->trails + stage->view_count)
        seen++;
    bool is_skipped = seen->is_skipped;
    for (size_t i = 0; i < stage->inner->field_count; i++)
        is_skipped |= self->holders[i].trail.is_skipped;
    if (is_skipped)
        return PINFEED_END;
    pf_frame image = frame_of(seen);
    for (size_t i = 0; seen->chain && i < stage->inner->field_count; i++) {
        holder *held = &self->holders[i];
        if (self->sinks[i] != &held->sink)
            continue;
        pinfeed_status status = stage->routes[i].role == PINFEED_ROLE_MASK
                                    ? check_mask(self, held, &image, error)
                                    : check_boxes(held, &image, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "field '%s', sample %" PRId64, held->field->name, sample->index);
            return status;
        }
    }
    return PINFEED_OK;
}

/* A stage further out may have given the image's sinks its own trails, and gets a copy. */
static pinfeed_status read_inner(const target_stage *stage, target_reader *self,
                                 const pf_request *request, pinfeed_error *error) {
    pf_sink *const *views = self->sinks + stage->image;
    pf_trail *outer[PF_MAX_VIEWS] = {0};
    for (size_t view = 0; view < stage->view_count; view++) {
        self->trails[view] = (pf_trail){0};
        outer[view] = views[view] ? views[view]->trail : NULL;
        if (views[view])
            views[view]->trail = &self->trails[view];
    }
    for (holder *held = self->holders; held < self->holders + stage->inner->field_count; held++) {
        held->trail = (pf_trail){0};
        if (held->field) {
            held->height = held->field->ndim > 1 ? (uint32_t)held->field->shape[0] : 1;
            held->width = (uint32_t)held->field->shape[1];
        }
    }
    pinfeed_status status = pf_source_read(stage->inner, self->inner, request, error);
    for (size_t view = 0; view < stage->view_count; view++) {
        if (views[view])
            views[view]->trail = outer[view];
        if (outer[view])
            *outer[view] = self->trails[view];
    }
    return status;
}

static bool has_function(const pf_actions *actions) {
    for (size_t i = 0; i < actions->count; i++)
        if (actions->list[i].routine && actions->list[i].routine->attempt)
            return true;
    return false;
}

static pinfeed_status read_sample(const target_stage *stage, target_reader *self,
                                  const pf_sample *sample, const pf_request *request,
                                  pinfeed_error *error) {
    pf_read_context *context = request->context;
    PF_TRY(pf_check_stop(context, error));
    PF_TRY(read_inner(stage, self, &(pf_request){sample, 1, self->sinks, context}, error));
    uint64_t began = pf_now();
    pinfeed_status status = check_targets(stage, self, sample, error);
    if (status == PINFEED_ERROR_DATA && stage->skips_misfits && context->skip)
        context->skip(context, sample->row, error);
    else if (status < 0)
        return status;
    for (size_t view = 0; view < stage->view_count; view++) {
        if (status == PINFEED_OK)
            PF_TRY(put_view(stage, self, view, request->sinks, sample->row, error));
        for (size_t i = 0; status != PINFEED_OK && i < stage->inner->field_count; i++) {
            size_t at = stage->routes[i].output + view;
            if (stage->routes[i].role && request->sinks[at])
                pf_put_zeros(request->sinks[at], &stage->combined.base.fields[at], sample->row);
        }
    }
    if (status == PINFEED_OK && has_function(&self->actions))
        PF_TRY(pf_warn(
            context->warnings, error,
            "masks and boxes do not follow a function among the ops, so it must not move pixels"));
    context->ops_ns += pf_now() - began;
    return PINFEED_OK;
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    const target_stage *stage = (const target_stage *)source;
    target_reader *self = reader;
    bool wants_targets = false;
    for (size_t i = 0; i < stage->inner->field_count; i++) {
        pf_sink *const *sinks = request->sinks + stage->routes[i].output;
        self->sinks[i] = stage->routes[i].role ? NULL : *sinks;
        if (stage->routes[i].role && pf_wants_any(sinks, stage->view_count)) {
            self->sinks[i] = &self->holders[i].sink;
            wants_targets = true;
        }
    }
    if (!wants_targets)
        return pf_source_read(
            stage->inner, self->inner,
            &(pf_request){request->samples, request->count, self->sinks, request->context}, error);
    for (size_t i = 0; i < request->count; i++)
        PF_TRY(read_sample(stage, self, &request->samples[i], request, error));
    return PINFEED_OK;
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    const target_stage *stage = (const target_stage *)source;
    target_reader *self = reader;
    self->sinks = calloc(stage->inner->field_count, sizeof *self->sinks);
    self->holders = calloc(stage->inner->field_count, sizeof *self->holders);
    if (!self->sinks || !self->holders)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < stage->inner->field_count; i++) {
        holder *held = &self->holders[i];
        if (!stage->routes[i].role)
            continue;
        held->sink =
            (pf_sink){hold_put, pf_gather_by_putting, hold_open, hold_close, .trail = &held->trail};
        held->field = &stage->inner->fields[i];
        if (!(held->row = pf_alloc_aligned(pf_field_bytes(held->field))))
            return PF_NO_MEMORY(error);
    }
    return pf_source_create_reader(stage->inner, &self->inner, error);
}

static void clear_reader(pinfeed_source *source, void *reader) {
    const target_stage *stage = (const target_stage *)source;
    target_reader *self = reader;
    pf_source_destroy_reader(stage->inner, self->inner);
    for (size_t i = 0; self->holders && i < stage->inner->field_count; i++)
        free(self->holders[i].row);
    free(self->holders);
    free(self->sinks);
    free(self->turned.data);
    pf_run_scratch_free(&self->scratch);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_source_hint(((target_stage *)source)->inner, ((target_reader *)reader)->inner, samples,
                   count);
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    const target_stage *stage = (const target_stage *)source;
    for (size_t i = 0; i < stage->inner->field_count; i++)
        if (stage->routes[i].output == field && !stage->routes[i].role)
            return pf_source_measure(stage->inner, ((target_reader *)reader)->inner, i, samples,
                                     count, lengths, error);
    return PINFEED_ERROR_UNSUPPORTED;
}

static void destroy(pinfeed_source *source) {
    target_stage *self = (target_stage *)source;
    pf_arena_free(&self->names);
    free(self->routes);
    pf_combined_destroy_with_fields(source);
}

static const pf_source_ops target_stage_ops = {.destroy = destroy,
                                               .start_reader = start_reader,
                                               .clear_reader = clear_reader,
                                               .read = read_samples,
                                               .hint = hint,
                                               .measure = measure,
                                               .fingerprint = pf_combined_fingerprint,
                                               .held_bytes = pf_combined_held_bytes};

static pinfeed_status describe_boxes(pinfeed_field *field, pinfeed_error *error) {
    bool is_single = field->kind == PINFEED_FIELD_DENSE && field->ndim == 1;
    if ((field->ndim != 2 && !is_single) || field->shape[field->ndim - 1] != 4 ||
        field->kind == PINFEED_FIELD_RAGGED || pf_dtype_is_complex(field->dtype))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`boxes` takes rows of N x 4 numbers, but those of '%s' are %s of shape %s",
                       field->name, pinfeed_dtype_name(field->dtype),
                       pf_shape_text(field->shape, field->ndim).text);
    *field =
        PINFEED_FIELD(.kind = PINFEED_FIELD_SEQUENCE, .name = field->name, .dtype = PINFEED_FLOAT32,
                      .ndim = 2, .shape = {is_single ? 1 : field->shape[0], 4},
                      .role = PINFEED_ROLE_BOXES);
    return PINFEED_OK;
}

static pinfeed_status describe_mask(pinfeed_field *field, const pinfeed_field *image, float fill,
                                    pinfeed_error *error) {
    if ((field->ndim != 2 && field->ndim != 3) || field->kind == PINFEED_FIELD_SEQUENCE ||
        !pf_field_bytes(field))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`masks` takes rows with a height, a width and perhaps channels, but those "
                       "of '%s' have the shape %s",
                       field->name, pf_shape_text(field->shape, field->ndim).text);
    PF_TRY(pf_check_image_size((pf_extent){field->shape[1], field->shape[0]}, "each mask", error));
    double element[2] = {0};
    pf_store_real(element, field->dtype, 0, fill);
    if (fill != 0 && (!pf_is_real(field->dtype) || pf_load_real(element, field->dtype, 0) != fill))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the %s masks of '%s' cannot hold `mask_fill=%g`",
                       pinfeed_dtype_name(field->dtype), field->name, fill);
    field->kind = image->kind;
    field->shape[0] = image->shape[0];
    field->shape[1] = image->shape[1];
    field->column_names = field->ndim == 2 ? NULL : field->column_names;
    field->pad_value = fill;
    field->role = PINFEED_ROLE_MASK;
    return PINFEED_OK;
}

static pinfeed_status describe(target_stage *self, const pinfeed_role *roles,
                               pinfeed_error *error) {
    const pinfeed_source *inner = self->inner;
    const pinfeed_field *image = &inner->fields[self->image];
    pinfeed_source *source = &self->combined.base;
    pinfeed_field *fields = calloc(inner->field_count * self->view_count, sizeof *fields);
    source->fields = fields;
    if (!fields || !(self->routes = calloc(inner->field_count, sizeof *self->routes)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < inner->field_count; i++) {
        self->routes[i] = (route){roles[i], source->field_count};
        for (size_t view = 0; view < (roles[i] ? self->view_count : 1); view++) {
            pinfeed_field *field = &fields[source->field_count++];
            *field = inner->fields[i];
            if (roles[i] == PINFEED_ROLE_BOXES)
                PF_TRY(describe_boxes(field, error));
            else if (roles[i])
                PF_TRY(describe_mask(field, &image[view], self->mask_fill, error));
            if (roles[i] && image->view_of)
                PF_TRY(pf_name_view(field, view, inner, &self->names, error));
        }
    }
    return PINFEED_OK;
}

pinfeed_status pf_target_stage_create(pinfeed_source *source, const pf_following *following,
                                      pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_combined_check(&source, 1, "given masks or boxes", error));
    target_stage *self = pf_combined_create(sizeof *self, &target_stage_ops, &source, 1);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_source *base = &self->combined.base;
    base->length = source->length;
    base->reader_bytes = sizeof(target_reader);
    base->traits.follows_images = true;
    base->traits.skips_samples |= following->skips_misfits;
    self->inner = source;
    self->image = following->image;
    self->view_count = pf_count_views(source, following->image);
    self->mask_fill = following->mask_fill;
    self->skips_misfits = following->skips_misfits;
    return pf_source_finish(base, describe(self, following->roles, error), out);
}
