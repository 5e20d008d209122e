#include "pipeline/array_stage.h"

#include "base/dtype.h"
#include "base/thread.h"
#include "pipeline/stage.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_USUAL_CHANNELS = 4, MOST_FETCHED_BYTES = 4096 };

typedef struct array_reader {
    pf_stage_reader base;
    pf_delivery delivery;
    pf_extent size; /* of every row; or of the open one, if they are mixed */
    bool is_mixed;
    void *open_row;
    const pf_request *request;
    /* A sink's functions cannot fail, so the first failure waits here. */
    pinfeed_status status;
    pinfeed_error error;
} array_reader;

static pf_extent size_of(const pinfeed_field *field) {
    return (pf_extent){field->shape[1], field->shape[0]};
}

static pinfeed_status run_ops(array_reader *self, const pf_sample *sample, const void *pixels) {
    const pf_stage *stage = self->base.stage;
    pf_read_context *context = self->request->context;
    PF_TRY(pf_check_stop(context, &self->error));
    uint64_t began = pf_now();
    pf_picture picture = pf_packed_picture(pixels, self->size, self->delivery.type);
    pf_delivery *delivery = &self->delivery;
    delivery->request = self->request;
    delivery->sample = sample;
    delivery->original = delivery->frame = PF_UPRIGHT(self->size);
    PF_TRY(pf_stage_plan(stage, delivery, NULL, &self->error));
    return pf_stage_deliver(&self->base, delivery, &picture, began, &context->ops_ns, &self->error);
}

static void put(pf_sink *sink, uint32_t row, const void *pixels) {
    array_reader *self = (array_reader *)sink;
    const pf_sample *sample = pf_sample_in(self->request, row);
    if (self->status == PINFEED_OK && (self->status = run_ops(self, sample, pixels)) < 0)
        pf_error_prefix(&self->error, "field '%s', sample %" PRId64,
                        pf_stored_name(self->base.stage->output), sample->index);
}

/* A small row is done before the processor has begun to fetch it ahead. */
static void gather(pf_sink *sink, const void *base, size_t stride, const pf_sample *samples,
                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count) {
            uintptr_t next = (uintptr_t)base + (size_t)samples[i + 1].index * stride;
            pf_fetch_part((pf_upcoming){next, PF_MIN(stride, MOST_FETCHED_BYTES)}, 0, 1);
        }
        put(sink, samples[i].row, (const char *)base + (size_t)samples[i].index * stride);
    }
}

static void *open_row(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row;
    array_reader *self = (array_reader *)sink;
    if (self->is_mixed)
        self->size = (pf_extent){width, height};
    return self->open_row;
}

static void close_row(pf_sink *sink, uint32_t row) {
    put(sink, row, ((array_reader *)sink)->open_row);
}

static void clear_reader(pinfeed_source *source, void *reader) {
    (void)source;
    pf_stage_reader_clear(reader);
    free(((array_reader *)reader)->open_row);
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    const pf_stage *stage = (const pf_stage *)source;
    const pinfeed_field *input = &stage->inner->fields[stage->field];
    array_reader *self = reader;
    self->base.sink = (pf_sink){.put = put, .gather = gather, .open = open_row, .close = close_row};
    self->delivery.type = pf_pixel_type_of(input);
    self->size = size_of(input);
    self->is_mixed = input->kind == PINFEED_FIELD_RAGGED;
    PF_TRY(pf_stage_reader_init(&self->base, stage, error));
    self->open_row = pf_alloc_aligned(pf_field_bytes(input));
    return self->open_row ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    array_reader *self = reader;
    self->request = request;
    self->status = PINFEED_OK;
    const pf_stage *stage = (const pf_stage *)source;
    bool wanted = pf_wants_any(request->sinks + stage->field, stage->views.count);
    PF_TRY(pf_stage_read(&self->base, request, wanted ? &self->base.sink : NULL, error));
    return self->status == PINFEED_OK ? PINFEED_OK : pf_error_copy(error, &self->error);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_source_hint(((pf_stage *)source)->inner, ((pf_stage_reader *)reader)->inner, samples, count);
}

static const pf_source_ops array_stage_ops = {.destroy = pf_stage_destroy,
                                              .start_reader = start_reader,
                                              .clear_reader = clear_reader,
                                              .read = read_samples,
                                              .hint = hint,
                                              .measure = pf_stage_measure,
                                              .fingerprint = pf_combined_fingerprint,
                                              .held_bytes = pf_combined_held_bytes};

static pinfeed_status check_is_image(const pinfeed_field *field, pinfeed_error *error) {
    pf_shape_string shape = pf_shape_text(field->shape, field->ndim);
    if (field->view_of)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is a view already; give the ops together with `views`");
    if ((field->ndim != 2 && field->ndim != 3) || field->kind == PINFEED_FIELD_SEQUENCE)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its rows have the shape %s, but ops and image options need a height, a "
                       "width and perhaps channels; leave them out, or name another `image_field`",
                       shape.text);
    if (field->ndim == 3 && field->kind == PINFEED_FIELD_DENSE &&
        field->shape[0] <= MOST_USUAL_CHANNELS && field->shape[2] > MOST_USUAL_CHANNELS)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its rows have the shape %s, so the channels seem to come first; store them "
                       "last, and use `layout=chw`",
                       shape.text);
    return pf_check_image_size(size_of(field), "each row", error);
}

static pinfeed_status describe_view(pf_stage *stage, size_t view, pinfeed_error *error) {
    const pf_chain *chain = &stage->views.chains[view];
    pinfeed_field *field = &stage->output[view];
    pf_pixel_type input = pf_pixel_type_of(field), type = input;
    pf_extent size;
    PF_TRY(pf_chain_check_type(chain, &type, error));
    PF_TRY(pf_chain_measure(chain, PF_ALL_OPS, size_of(field), input, &size, error));
    if (field->ndim == 2 || type.channels != input.channels)
        field->column_names = NULL;
    if (field->ndim == 3 || type.channels > 1) {
        field->ndim = 3;
        field->shape[2] = (int64_t)type.channels;
    }
    if (field->kind != PINFEED_FIELD_RAGGED)
        pf_stage_set_size(stage, view, size, false);
    else if (!pf_stage_knows_size(stage, view) && !pf_chain_keeps_size(chain))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its images have mixed sizes, and so does what the ops make of them; end "
                       "with a crop, or give `max_size`");
    return PINFEED_OK;
}

static pinfeed_status describe_output(pf_stage *stage, pinfeed_error *error) {
    PF_TRY(check_is_image(stage->output, error));
    for (size_t view = 0; view < stage->views.count; view++)
        PF_TRY(describe_view(stage, view, error));
    return pf_stage_name_views(stage, PINFEED_ROLE_IMAGE, error);
}

pinfeed_status pf_array_stage_create(pinfeed_source *source, size_t field, pf_views *views,
                                     pf_extent max_size, pinfeed_source **out,
                                     pinfeed_error *error) {
    PF_TRY(pf_combined_check(&source, 1, "given ops", error));
    pf_stage *stage =
        pf_stage_create(sizeof *stage, &array_stage_ops, source, field, views, max_size);
    if (!stage)
        return PF_NO_MEMORY(error);
    stage->combined.base.reader_bytes = sizeof(array_reader);
    pinfeed_status status = describe_output(stage, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "field '%s'", source->fields[field].name);
    return pf_source_finish(&stage->combined.base, status, out);
}
