#include "pipeline/stage.h"

#include "base/thread.h"
#include "pipeline/survey.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough for the headers of nearly every image, thumbnails and colour profiles included. */
#define LONG_HEADER_BYTES (128 * PF_KIB)
/* Saved state depends on it, and no op has it for a stream. */
#define VIEW_STREAM 0x7669657773u

void pf_views_clear(pf_views *views) {
    for (size_t view = 0; view < views->count; view++)
        pf_chain_clear(&views->chains[view]);
}

void pf_stage_survey_ops(const pinfeed_source *source, pf_survey *survey) {
    const pf_stage *stage = (const pf_stage *)source;
    for (size_t view = 0; view < stage->views.count; view++)
        pf_survey_chain(survey, &stage->views.chains[view], &stage->inner->fields[stage->field],
                        &stage->output[view]);
}

void *pf_stage_create(size_t size, const pf_source_ops *ops, pinfeed_source *inner, size_t field,
                      pf_views *views, pf_extent max_size) {
    size_t count = inner->field_count + views->count - 1;
    pinfeed_field *fields = calloc(count, sizeof *fields);
    pf_stage *stage = fields ? pf_combined_create(size, ops, &inner, 1) : NULL;
    if (!stage) {
        free(fields);
        return NULL;
    }
    stage->combined.base.shelf =
        (pf_shelf){pf_disk_cache_retain(inner->shelf.cache), inner->shelf.key};
    for (size_t i = 0; i < count; i++)
        fields[i] = inner->fields[i < field                  ? i
                                  : i < field + views->count ? field
                                                             : i + 1 - views->count];
    pinfeed_source *source = &stage->combined.base;
    source->survey_ops = pf_stage_survey_ops;
    source->length = inner->length;
    source->fields = fields;
    source->field_count = count;
    stage->inner = inner;
    stage->field = field;
    stage->output = &fields[field];
    stage->max_size = max_size;
    stage->views = *views;
    views->count = 0;
    /* Views share only the decoded pixels. */
    for (size_t view = 0; stage->views.count > 1 && view < stage->views.count; view++)
        stage->views.chains[view].fixed_count = 0;
    return stage;
}

pf_cache_key pf_stage_key(const pf_stage *stage, const char *kind) {
    const pinfeed_source *inner = stage->inner;
    pf_cache_key key = pf_key_with_number(pf_key_with_text(inner->shelf.key, kind), stage->field);
    return pf_key_with_number(key, (uint64_t)inner->length);
}

void pf_stage_destroy(pinfeed_source *source) {
    pf_views_clear(&((pf_stage *)source)->views);
    pf_arena_free(&((pf_stage *)source)->names);
    pf_combined_destroy_with_fields(source);
}

void pf_stage_set_size(pf_stage *stage, size_t view, pf_extent size, bool is_mixed) {
    stage->output[view].kind = is_mixed ? PINFEED_FIELD_RAGGED : PINFEED_FIELD_DENSE;
    stage->output[view].shape[0] = size.height;
    stage->output[view].shape[1] = size.width;
}

bool pf_stage_knows_size(pf_stage *stage, size_t view) {
    pf_extent fixed = pf_chain_fixed_size(&stage->views.chains[view]);
    if (fixed.width || stage->max_size.width)
        pf_stage_set_size(stage, view, fixed.width ? fixed : stage->max_size, !fixed.width);
    return fixed.width || stage->max_size.width;
}

pinfeed_status pf_name_view(pinfeed_field *field, size_t view, const pinfeed_source *inner,
                            pf_arena *names, pinfeed_error *error) {
    size_t size = strlen(field->name) + sizeof "18446744073709551615";
    char *name = pf_arena_take(names, size);
    if (!name)
        return PF_NO_MEMORY(error);
    snprintf(name, size, "%s%zu", field->name, view);
    if (pf_field_position(inner, name) < inner->field_count)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the data has a field '%s', which `views` also adds; rename yours", name);
    field->view_of = field->name;
    field->name = name;
    return PINFEED_OK;
}

pinfeed_status pf_stage_name_views(pf_stage *stage, pinfeed_role role, pinfeed_error *error) {
    for (size_t view = 0; view < stage->views.count; view++) {
        stage->output[view].role = role;
        if (stage->views.are_numbered)
            PF_TRY(pf_name_view(&stage->output[view], view, stage->inner, &stage->names, error));
    }
    return PINFEED_OK;
}

pf_pixel_type pf_pixel_type_of(const pinfeed_field *field) {
    size_t channels = field->ndim == 3 ? (size_t)field->shape[2] : 1;
    return (pf_pixel_type){field->dtype, channels, channels * pinfeed_dtype_size(field->dtype)};
}

pinfeed_status pf_stage_reader_init(pf_stage_reader *reader, const pf_stage *stage,
                                    pinfeed_error *error) {
    reader->stage = stage;
    if (!(reader->sinks = calloc(stage->inner->field_count, sizeof *reader->sinks)))
        return PF_NO_MEMORY(error);
    return pf_source_create_reader(stage->inner, &reader->inner, error);
}

void pf_stage_reader_clear(pf_stage_reader *reader) {
    if (reader->stage)
        pf_source_destroy_reader(reader->stage->inner, reader->inner);
    free(reader->sinks);
    pf_run_scratch_free(&reader->scratch);
}

pinfeed_status pf_stage_read(pf_stage_reader *reader, const pf_request *request, pf_sink *own,
                             pinfeed_error *error) {
    const pf_stage *stage = reader->stage;
    for (size_t i = 0; i < stage->inner->field_count; i++)
        reader->sinks[i] = request->sinks[i < stage->field ? i : i + stage->views.count - 1];
    reader->sinks[stage->field] = own;
    pf_request inner = {request->samples, request->count, reader->sinks, request->context};
    return pf_source_read(stage->inner, reader->inner, &inner, error);
}

pinfeed_status pf_stage_measure(pinfeed_source *source, void *reader, size_t field,
                                const pf_sample *samples, size_t count, uint32_t *lengths,
                                pinfeed_error *error) {
    const pf_stage *stage = (const pf_stage *)source;
    if (field >= stage->field + stage->views.count)
        field -= stage->views.count - 1;
    else if (field >= stage->field)
        return PINFEED_ERROR_UNSUPPORTED;
    return pf_source_measure(stage->inner, ((pf_stage_reader *)reader)->inner, field, samples,
                             count, lengths, error);
}

pinfeed_status pf_stage_read_into(pf_stage_reader *reader, pf_sink *sink, const pf_sample *sample,
                                  size_t bytes, pf_read_context *context, pinfeed_error *error) {
    const pf_stage *stage = reader->stage;
    memset(reader->sinks, 0, stage->inner->field_count * sizeof *reader->sinks);
    reader->sinks[stage->field] = sink;
    for (;; bytes = bytes < LONG_HEADER_BYTES ? LONG_HEADER_BYTES : SIZE_MAX) {
        sink->wanted_bytes = bytes;
        pinfeed_status status = pf_source_read(
            stage->inner, reader->inner, &(pf_request){sample, 1, reader->sinks, context}, error);
        if (status != PINFEED_END)
            return status;
    }
}

typedef struct refusing_sink {
    pf_sink sink;
    const char *what;
} refusing_sink;

static pinfeed_status refuse(pf_sink *sink, uint32_t row, const pf_encoded *file,
                             pinfeed_error *error) {
    (void)row, (void)file;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "%s", ((refusing_sink *)sink)->what);
}

/* Only a source can name a sample's file, and it does that when the sample fails. */
pinfeed_status pf_stage_name_row(pf_stage_reader *reader, int64_t index, const char *what,
                                 pinfeed_error *name) {
    refusing_sink refuser = {{.put_encoded = refuse}, what};
    pinfeed_status status = pf_stage_read_into(reader, &refuser.sink, &(pf_sample){.index = index},
                                               1, &(pf_read_context){0}, name);
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

/* From the size and the end, so a file that is replaced or cut short is checked again. */
uint16_t pf_tag_of_file(const pf_encoded *file) {
    size_t tail = PF_MIN(file->size, 16);
    return (uint16_t)(pf_hash_bytes(file->size, file->bytes + file->size - tail, tail) % 65535 + 1);
}

void pf_skip_row(const pinfeed_source *source, const pf_request *request, uint32_t row,
                 const pinfeed_error *reason) {
    request->context->skip(request->context, row, reason);
    for (size_t i = 0; i < source->field_count; i++)
        if (request->sinks[i])
            pf_put_zeros(request->sinks[i], &source->fields[i], row);
}

static pinfeed_status check_fit(const pf_stage *stage, size_t view, pf_extent size,
                                pinfeed_error *error) {
    const pinfeed_field *output = &stage->output[view];
    pf_extent bound = {output->shape[1], output->shape[0]};
    if (output->kind == PINFEED_FIELD_DENSE
            ? pf_same_extent(size, bound)
            : size.width <= bound.width && size.height <= bound.height)
        return PINFEED_OK;
    if (!stage->max_size.width)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the image's size has changed since its header was read; open the data "
                       "again");
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the image is %" PRId64 "x%" PRId64 ", past the maximum size of %" PRId64
                   "x%" PRId64 "; raise `max_size`, or resize",
                   size.height, size.width, bound.height, bound.width);
}

/* The first view draws what the image would without views. */
static uint64_t key_of(const pf_delivery *delivery, size_t view) {
    uint64_t key = delivery->sample->random_key;
    return view ? pf_derive(pf_derive(key, VIEW_STREAM), view) : key;
}

static pinfeed_status begin_view(const pf_stage *stage, pf_delivery *delivery, size_t view,
                                 pf_rect *wanted, pinfeed_error *error) {
    return pf_run_begin(&delivery->run, &stage->views.chains[view], delivery->part,
                        &delivery->frame, delivery->type, key_of(delivery, view), wanted, error);
}

static pf_rect rect_around(pf_rect a, pf_rect b) {
    int64_t x = PF_MIN(a.x, b.x), y = PF_MIN(a.y, b.y);
    return (pf_rect){x, y, PF_MAX(a.x + a.width, b.x + b.width) - x,
                     PF_MAX(a.y + a.height, b.y + b.height) - y};
}

/* Backwards, so that the run is left as the first view's. */
pinfeed_status pf_stage_plan(const pf_stage *stage, pf_delivery *delivery, pf_rect *wanted,
                             pinfeed_error *error) {
    for (size_t view = stage->views.count; view--;) {
        pf_rect own;
        PF_TRY(begin_view(stage, delivery, view, wanted ? &own : NULL, error));
        PF_TRY(check_fit(stage, view, delivery->run.output, error));
        if (wanted)
            *wanted = view + 1 == stage->views.count ? own : rect_around(*wanted, own);
    }
    return PINFEED_OK;
}

/* Leaves the row open. *picture is NULL until the job has been decoded, into *decoded. */
static pinfeed_status write_view(pf_stage_reader *reader, pf_delivery *delivery, pf_sink *sink,
                                 const pf_picture **picture, pf_picture *decoded,
                                 pinfeed_error *error) {
    const pf_stage *stage = reader->stage;
    pf_run *run = &delivery->run;
    uint32_t row = delivery->sample->row;
    bool done = false;
    if (!*picture && sink->takes_packets)
        PF_TRY(pf_defer_decoding(run, *delivery->job, &reader->scratch, sink, row, &done, error));
    if (done)
        return PINFEED_OK;
    if (!*picture) {
        PF_TRY(pf_image_decode(&reader->scratch.decoder, delivery->job, decoded, error));
        *picture = decoded;
    }
    if (sink->deferral) {
        bool is_decoded = stage->inner->fields[stage->field].kind == PF_FIELD_ENCODED;
        return pf_defer(run, *picture, is_decoded, &reader->scratch, sink, row, error);
    }
    PF_TRY(pf_run_prepare(run, *picture, &reader->scratch, error));
    pf_run_finish(run,
                  sink->open(sink, row, (uint32_t)run->output.height, (uint32_t)run->output.width));
    return PINFEED_OK;
}

pinfeed_status pf_stage_deliver(pf_stage_reader *reader, pf_delivery *delivery,
                                const pf_picture *picture, uint64_t began, uint64_t *spent_ns,
                                pinfeed_error *error) {
    const pf_stage *stage = reader->stage;
    pf_picture decoded;
    for (size_t view = 0; view < stage->views.count; view++) {
        pf_sink *sink = delivery->request->sinks[stage->field + view];
        if (!sink)
            continue;
        if (view) {
            began = pf_now();
            PF_TRY(begin_view(stage, delivery, view, NULL, error));
        }
        PF_TRY(write_view(reader, delivery, sink, &picture, &decoded, error));
        *spent_ns += pf_now() - began;
        sink->close(sink, delivery->sample->row);
        if (sink->trail)
            *sink->trail = (pf_trail){.size = delivery->original.stored,
                                      .orientation = delivery->original.orientation,
                                      .type = delivery->type,
                                      .chain = &stage->views.chains[view],
                                      .key = key_of(delivery, view)};
    }
    return PINFEED_OK;
}
