#include "formats/tokens/documents.h"

#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct document_source {
    pinfeed_source base;
    pinfeed_field field;
    pf_megatron pair;
    uint64_t lengths_hash;
    char name[];
} document_source;

/* Of a run of documents: where each begins in the .bin, and its tokens. */
static pinfeed_status find(const document_source *self, int64_t first, size_t count,
                           uint64_t *starts, uint32_t *lengths, pinfeed_error *error) {
    PF_TRY(pf_megatron_find_documents(&self->pair, (uint64_t)first, count, starts, error));
    int shift = __builtin_ctzll(pinfeed_dtype_size(self->pair.dtype));
    for (size_t i = 0; i < count; i++) {
        uint64_t length = (starts[i + 1] - starts[i]) >> shift;
        if (length > (uint64_t)self->field.shape[0])
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s: document %" PRIu64 " has %" PRIu64 " tokens, and at most %" PRId64
                           " can be read; split it, or read windows with `seq_len`",
                           pf_file_path(self->pair.index), (uint64_t)first + i, length,
                           self->field.shape[0]);
        lengths[i] = (uint32_t)length;
    }
    return PINFEED_OK;
}

static pinfeed_status read_documents(pinfeed_source *source, void *reader,
                                     const pf_request *request, pinfeed_error *error) {
    (void)reader;
    const document_source *self = (const document_source *)source;
    size_t size = pinfeed_dtype_size(self->pair.dtype);
    pf_sink *sink = request->sinks[0];
    for (size_t i = 0; sink && i < request->count; i++) {
        const pf_sample *sample = &request->samples[i];
        uint64_t starts[2];
        uint32_t length;
        pf_items wanted;
        PF_TRY(pf_check_stop(request->context, error));
        PF_TRY(find(self, sample->index, 1, starts, &length, error));
        void *to = pf_open_sequence(sink, sample->row, length, &wanted);
        PF_TRY(pf_file_read(self->pair.tokens, starts[0] + wanted.start * size, to,
                            wanted.count * size, error));
        sink->close(sink, sample->row);
    }
    return PINFEED_OK;
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    (void)reader, (void)field;
    uint64_t starts[PF_MEGATRON_RUN + 1];
    for (size_t at = 0, run; at < count; at += run) {
        for (run = 1; at + run < count && run < PF_MEGATRON_RUN &&
                      samples[at + run].index == samples[at].index + (int64_t)run;)
            run++;
        PF_TRY(
            find((document_source *)source, samples[at].index, run, starts, lengths + at, error));
    }
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    (void)reader;
    const document_source *self = (const document_source *)source;
    pf_hints ahead = {.file = self->pair.tokens};
    pinfeed_error ignored;
    uint64_t starts[2];
    for (size_t i = 0; i < count; i++)
        if (!pf_megatron_find_documents(&self->pair, (uint64_t)samples[i].index, 1, starts,
                                        &ignored))
            pf_hints_add(&ahead, starts[0], starts[1] - starts[0]);
    pf_hints_flush(&ahead);
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    const document_source *self = (const document_source *)source;
    *hash = pf_derive(pf_hash_field(*hash, &self->field), self->lengths_hash);
    return pf_file_fingerprint(self->pair.tokens, 0, pf_file_size(self->pair.tokens), hash, error);
}

static void destroy(pinfeed_source *source) {
    free(source);
}

static const pf_source_ops document_ops = {.destroy = destroy,
                                           .read = read_documents,
                                           .hint = hint,
                                           .measure = measure,
                                           .fingerprint = fingerprint};

static pinfeed_status scan(document_source *self, pinfeed_error *error) {
    PF_TRY(pf_source_keep_file(&self->base, self->pair.tokens, 0, error));
    PF_TRY(pf_source_keep_file(&self->base, self->pair.index, 0, error));
    PF_TRY(pf_megatron_count_documents(&self->pair, &self->base.length, error));
    uint32_t longest = 0;
    for (int64_t first = 0; first < self->base.length; first += PF_MEGATRON_RUN) {
        uint64_t starts[PF_MEGATRON_RUN + 1];
        uint32_t lengths[PF_MEGATRON_RUN];
        size_t count = (size_t)PF_MIN(self->base.length - first, PF_MEGATRON_RUN);
        PF_TRY(pf_progress_step("measuring", (uint64_t)first, (uint64_t)self->base.length, error));
        PF_TRY(find(self, first, count, starts, lengths, error));
        self->lengths_hash = pf_hash_bytes(self->lengths_hash, lengths, count * sizeof *lengths);
        for (size_t i = 0; i < count; i++)
            longest = PF_MAX(longest, lengths[i]);
    }
    self->field.shape[0] = longest;
    return PINFEED_OK;
}

pinfeed_status pf_documents_create(const pf_megatron *pair, const char *name, pinfeed_source **out,
                                   pinfeed_error *error) {
    size_t name_size = strlen(name) + 1;
    document_source *self = calloc(1, sizeof *self + name_size);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &document_ops, "megatron");
    self->pair = *pair;
    self->field = PINFEED_FIELD(.kind = PINFEED_FIELD_SEQUENCE,
                                .name = memcpy(self->name, name, name_size), .dtype = pair->dtype,
                                .ndim = 1, .shape = {INT32_MAX}, .batch_dtype = PINFEED_INT64);
    self->base.fields = &self->field;
    self->base.field_count = 1;
    return pf_source_finish(&self->base, scan(self, error), out);
}
