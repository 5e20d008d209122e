/* Chosen samples of a source, numbered anew. */
#include "source/combine.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct subset_source {
    pf_combined combined;
    int64_t *indices;
} subset_source;

/* The samples as the whole source numbers them. NULL when out of memory. */
static const pf_sample *renumber(const subset_source *self, pf_combined_reader *reader,
                                 const pf_sample *samples, size_t count) {
    pf_sample *renumbered = pf_combined_scratch(reader, count * sizeof *renumbered);
    for (size_t i = 0; renumbered && i < count; i++) {
        renumbered[i] = samples[i];
        renumbered[i].index = self->indices[samples[i].index];
    }
    return renumbered;
}

static pinfeed_status subset_read(pinfeed_source *source, void *reader, const pf_request *request,
                                  pinfeed_error *error) {
    const subset_source *self = (const subset_source *)source;
    pf_request own = *request;
    own.samples = renumber(self, reader, request->samples, request->count);
    return own.samples ? pf_combined_read(&self->combined, reader, 0, &own, error)
                       : PF_NO_MEMORY(error);
}

static void subset_hint(pinfeed_source *source, void *reader, const pf_sample *samples,
                        size_t count) {
    const subset_source *self = (const subset_source *)source;
    samples = renumber(self, reader, samples, count);
    if (samples)
        pf_combined_hint(&self->combined, reader, 0, samples, count);
}

static pinfeed_status subset_fingerprint(pinfeed_source *source, uint64_t *hash,
                                         pinfeed_error *error) {
    const subset_source *self = (const subset_source *)source;
    *hash = pf_hash_bytes(*hash, self->indices, (size_t)source->length * sizeof *self->indices);
    return pf_combined_fingerprint(source, hash, error);
}

static void subset_destroy(pinfeed_source *source) {
    free(((subset_source *)source)->indices);
    pf_combined_destroy(source);
}

static const pf_source_ops subset_ops = {.destroy = subset_destroy,
                                         .clear_reader = pf_combined_clear_reader,
                                         .read = subset_read,
                                         .hint = subset_hint,
                                         .fingerprint = subset_fingerprint,
                                         .held_bytes = pf_combined_held_bytes};

pinfeed_status pinfeed_source_subset(pinfeed_source *source, const int64_t *indices, size_t count,
                                     pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    PF_TRY(pf_combined_check(&source, 1, "cut down to a subset", error));
    if (count && !indices)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the subset's indices are NULL");
    for (size_t i = 0; i < count; i++)
        if (indices[i] < 0 || indices[i] >= source->length)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "entry %zu of the subset is %" PRId64
                           ", which is out of range; the source has %" PRId64 " samples",
                           i, indices[i], source->length);

    subset_source *self = pf_combined_create(sizeof *self, &subset_ops, &source, 1);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_source *base = &self->combined.base;
    if (!(self->indices = pf_duplicate(indices, count, sizeof *indices))) {
        subset_destroy(base);
        return PF_NO_MEMORY(error);
    }
    base->length = (int64_t)count;
    base->fields = source->fields;
    base->field_count = source->field_count;
    *out = base;
    return PINFEED_OK;
}
