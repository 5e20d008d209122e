#include "pipeline/stage.h"

#include "base/thread.h"

#include <inttypes.h>
#include <stdlib.h>

/* Enough for the headers of nearly every image, thumbnails and colour profiles included. */
#define LONG_HEADER_BYTES (128 * PF_KIB)

void *pf_stage_create(size_t size, const pf_source_ops *ops, pinfeed_source *inner, size_t field,
                      pf_chain *chain, pf_extent max_size) {
    pinfeed_field *fields = pf_duplicate(inner->fields, inner->field_count, sizeof *fields);
    pf_stage *stage = fields ? pf_combined_create(size, ops, &inner, 1) : NULL;
    if (!stage) {
        free(fields);
        return NULL;
    }
    pinfeed_source *source = &stage->combined.base;
    source->length = inner->length;
    source->fields = fields;
    source->field_count = inner->field_count;
    stage->inner = inner;
    stage->field = field;
    stage->output = &fields[field];
    stage->max_size = max_size;
    stage->chain = *chain;
    *chain = (pf_chain){0};
    return stage;
}

void pf_stage_destroy(pinfeed_source *source) {
    pf_chain_clear(&((pf_stage *)source)->chain);
    free((void *)source->fields);
    pf_combined_destroy(source);
}

void pf_stage_set_size(pf_stage *stage, pf_extent size, bool is_mixed) {
    stage->output->kind = is_mixed ? PINFEED_FIELD_RAGGED : PINFEED_FIELD_DENSE;
    stage->output->shape[0] = size.height;
    stage->output->shape[1] = size.width;
}

bool pf_stage_knows_size(pf_stage *stage) {
    pf_extent fixed = pf_chain_fixed_size(&stage->chain);
    if (fixed.width || stage->max_size.width)
        pf_stage_set_size(stage, fixed.width ? fixed : stage->max_size, !fixed.width);
    return fixed.width || stage->max_size.width;
}

pinfeed_status pf_stage_reader_init(pf_stage_reader *reader, const pf_stage *stage,
                                    pinfeed_error *error) {
    reader->stage = stage;
    if (!(reader->sinks = calloc(stage->inner->field_count, sizeof *reader->sinks)))
        return PF_NO_MEMORY(error);
    return pf_source_create_reader(stage->inner, &reader->inner, error);
}

void pf_stage_reader_clear(pf_stage_reader *reader) {
    pf_source_destroy_reader(reader->stage->inner, reader->inner);
    free(reader->sinks);
    pf_run_scratch_free(&reader->scratch);
}

pinfeed_status pf_stage_read(pf_stage_reader *reader, const pf_request *request, pf_sink *own,
                             pinfeed_error *error) {
    const pf_stage *stage = reader->stage;
    memcpy(reader->sinks, request->sinks, stage->inner->field_count * sizeof *reader->sinks);
    reader->sinks[stage->field] = own;
    pf_request inner = {request->samples, request->count, reader->sinks, request->context};
    return pf_source_read(stage->inner, reader->inner, &inner, error);
}

pinfeed_status pf_stage_read_encoded(pf_stage_reader *reader, const pf_sample *sample, size_t bytes,
                                     pf_read_context *context, pinfeed_error *error) {
    const pf_stage *stage = reader->stage;
    memset(reader->sinks, 0, stage->inner->field_count * sizeof *reader->sinks);
    reader->sinks[stage->field] = &reader->sink;
    for (;; bytes = bytes < LONG_HEADER_BYTES ? LONG_HEADER_BYTES : SIZE_MAX) {
        reader->sink.wanted_bytes = bytes;
        pinfeed_status status = pf_source_read(
            stage->inner, reader->inner, &(pf_request){sample, 1, reader->sinks, context}, error);
        if (status != PINFEED_END)
            return status;
    }
}

static pinfeed_status check_fit(const pf_stage *stage, pf_extent size, pinfeed_error *error) {
    pf_extent bound = {stage->output->shape[1], stage->output->shape[0]};
    if (stage->output->kind == PINFEED_FIELD_DENSE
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

pinfeed_status pf_stage_deliver(pf_stage_reader *reader, pf_run *run, const pf_picture *picture,
                                pf_sink *sink, uint32_t row, uint64_t began, uint64_t *spent_ns,
                                pinfeed_error *error) {
    PF_TRY(pf_run_prepare(run, picture, &reader->scratch, error));
    PF_TRY(check_fit(reader->stage, run->output, error));
    pf_run_finish(run,
                  sink->open(sink, row, (uint32_t)run->output.height, (uint32_t)run->output.width));
    *spent_ns += pf_now() - began;
    sink->close(sink, row);
    return PINFEED_OK;
}
