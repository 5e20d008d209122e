/* Reading every sample, to find the bad ones. */
#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Runs let a source inflate a chunk once. Only a run with a problem is read again singly. */
enum { RUN = 256 };

typedef struct checking_sink {
    pf_sink base;
    const pinfeed_field *field;
    void *room;
} checking_sink;

typedef struct verifier {
    pf_read_context context;
    pinfeed_source *source;
    void *reader;
    checking_sink *sinks;
    pf_sink **sink_pointers;
    pinfeed_error problem;
    pinfeed_error skip_reason;
    bool skipped;
} verifier;

/* Copying touches every page of a mapped file. */
static void check_put(pf_sink *sink, uint32_t row, const void *bytes) {
    (void)row;
    checking_sink *self = (checking_sink *)sink;
    memcpy(self->room, bytes, pf_field_bytes(self->field));
}

static void *check_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row, (void)height, (void)width;
    return ((checking_sink *)sink)->room;
}

static void check_close(pf_sink *sink, uint32_t row) {
    (void)sink, (void)row;
}

static pinfeed_status check_sparse(pf_sink *sink, uint32_t row, const pf_sparse_row *sparse,
                                   pinfeed_error *error) {
    (void)row;
    int64_t width = ((checking_sink *)sink)->field->shape[0];
    for (size_t i = 0; i < sparse->count; i++) {
        int64_t column = pf_load_integer(sparse->columns, sparse->column_dtype, i);
        if (column < 0 || column >= width)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "column index %" PRId64 " is out of range for %" PRId64
                           " columns; the matrix is damaged, so write it again",
                           column, width);
    }
    return PINFEED_OK;
}

static void note_skip(pf_read_context *context, uint32_t row, const pinfeed_error *reason) {
    (void)row;
    verifier *self = (verifier *)context;
    self->skipped = true;
    self->skip_reason = *reason;
}

static pinfeed_status read_run(verifier *self, int64_t first, size_t count) {
    pf_sample samples[RUN];
    for (size_t i = 0; i < count; i++)
        samples[i] = (pf_sample){.index = first + (int64_t)i, .row = (uint32_t)i};
    pf_request request = {samples, count, self->sink_pointers, &self->context};
    self->skipped = false;
    PF_TRY(pf_source_read(self->source, self->reader, &request, &self->problem));
    return self->skipped ? pf_error_copy(&self->problem, &self->skip_reason) : PINFEED_OK;
}

static pinfeed_status prepare(verifier *self, pinfeed_error *error) {
    size_t count = self->source->field_count;
    self->sinks = calloc(count, sizeof *self->sinks);
    self->sink_pointers = calloc(count, sizeof *self->sink_pointers);
    if (!self->sinks || !self->sink_pointers)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        checking_sink *sink = &self->sinks[i];
        sink->base = (pf_sink){check_put, pf_gather_by_putting, check_open, check_close,
                               .put_sparse = check_sparse};
        sink->field = &self->source->fields[i];
        self->sink_pointers[i] = &sink->base;
        if (sink->field->kind != PINFEED_FIELD_CSR &&
            !(sink->room = pf_alloc_aligned(pf_field_bytes(sink->field))))
            return PF_NO_MEMORY(error);
    }
    if (pf_source_create_reader(self->source, &self->reader, &self->problem) != PINFEED_OK)
        return pf_error_copy(error, &self->problem);
    return PINFEED_OK;
}

static pinfeed_status read_all(verifier *self,
                               bool (*report)(void *, int64_t, const pinfeed_error *), void *user,
                               pinfeed_error *error) {
    for (int64_t first = 0, count; first < self->source->length; first += count) {
        count = PF_MIN(self->source->length - first, RUN);
        if (read_run(self, first, (size_t)count) == PINFEED_OK)
            continue;
        for (int64_t index = first; index < first + count; index++) {
            pinfeed_status status = read_run(self, index, 1);
            if (status == PINFEED_ERROR_MEMORY) /* not the sample's fault */
                return pf_error_copy(error, &self->problem);
            if (status != PINFEED_OK && !report(user, index, &self->problem))
                return PINFEED_OK;
        }
    }
    return PINFEED_OK;
}

pinfeed_status pinfeed_source_verify(pinfeed_source *source,
                                     bool (*report)(void *user, int64_t index,
                                                    const pinfeed_error *problem),
                                     void *user, pinfeed_error *error) {
    if (!source || !report)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the source or `report` is NULL");
    if (source->length == PINFEED_LENGTH_UNKNOWN)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "a stream cannot be verified, since that would use it up");
    if (source->length == 0)
        return PINFEED_OK;
    atomic_bool stop = false;
    pf_budget nothing_to_cache = {0};
    verifier self = {.context = {.stop = &stop,
                                 .budget = &nothing_to_cache,
                                 .warnings = &source->warnings,
                                 .skip = note_skip},
                     .source = source};
    pinfeed_status status = prepare(&self, error);
    if (status == PINFEED_OK)
        status = read_all(&self, report, user, error);
    pf_source_destroy_reader(source, self.reader);
    for (size_t i = 0; self.sinks && i < source->field_count; i++)
        free(self.sinks[i].room);
    free(self.sinks);
    free(self.sink_pointers);
    return status;
}
