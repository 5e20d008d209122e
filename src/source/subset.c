/* Chosen samples of a source, numbered anew. A subset of a subset reads the whole source directly.
 */
#include "source/combine.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdlib.h>

/* The indices as the program gave them, from which the fingerprint is made. */
typedef struct selection {
    atomic_size_t references;
    struct selection *earlier; /* from whose samples these choose, or NULL */
    size_t count;
    int64_t indices[];
} selection;

typedef struct subset_source {
    pf_combined combined;
    selection *selection;
    int64_t *indices; /* in the whole source; the selection's own, if it has no earlier one */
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

static pinfeed_status subset_measure(pinfeed_source *source, void *reader, size_t field,
                                     const pf_sample *samples, size_t count, uint32_t *lengths,
                                     pinfeed_error *error) {
    const subset_source *self = (const subset_source *)source;
    samples = renumber(self, reader, samples, count);
    return samples ? pf_combined_measure(&self->combined, reader, 0, field, samples, count, lengths,
                                         error)
                   : PF_NO_MEMORY(error);
}

static pinfeed_status subset_fingerprint(pinfeed_source *source, uint64_t *hash,
                                         pinfeed_error *error) {
    const subset_source *self = (const subset_source *)source;
    for (const selection *each = self->selection; each; each = each->earlier)
        *hash = pf_hash_bytes(*hash, each->indices, each->count * sizeof *each->indices);
    return pf_combined_fingerprint(source, hash, error);
}

static void subset_destroy(pinfeed_source *source) {
    const subset_source *self = (const subset_source *)source;
    selection *each = self->selection;
    if (each && each->earlier)
        free(self->indices);
    while (each && atomic_fetch_sub(&each->references, 1) == 1) {
        selection *earlier = each->earlier;
        free(each);
        each = earlier;
    }
    pf_combined_destroy(source);
}

static const pf_source_ops subset_ops = {.destroy = subset_destroy,
                                         .clear_reader = pf_combined_clear_reader,
                                         .read = subset_read,
                                         .hint = subset_hint,
                                         .measure = subset_measure,
                                         .fingerprint = subset_fingerprint,
                                         .held_bytes = pf_combined_held_bytes,
                                         .reads_sections = true};

/* Puts the whole source in the place of `part`. */
static pinfeed_status bypass(subset_source *self, subset_source *part, pinfeed_error *error) {
    selection *own = self->selection;
    own->earlier = part->selection;
    atomic_fetch_add(&own->earlier->references, 1);
    if (!(self->indices = calloc(own->count + 1, sizeof *self->indices)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < own->count; i++)
        self->indices[i] = part->indices[own->indices[i]];
    pinfeed_source *base = &self->combined.base;
    base->spine = self->combined.parts[0] = pinfeed_source_retain(part->combined.parts[0]);
    base->height--;
    base->depth--;
    pinfeed_source_release(&part->combined.base);
    return PINFEED_OK;
}

static pinfeed_status choose(subset_source *self, const int64_t *indices, size_t count,
                             pinfeed_error *error) {
    selection *own = self->selection = malloc(sizeof *own + count * sizeof *indices);
    if (!own)
        return PF_NO_MEMORY(error);
    *own = (selection){.references = 1, .count = count};
    for (size_t i = 0; i < count; i++)
        own->indices[i] = indices[i];
    self->indices = own->indices;
    pinfeed_source *part = self->combined.parts[0];
    return part->ops == &subset_ops ? bypass(self, (subset_source *)part, error) : PINFEED_OK;
}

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
    base->length = (int64_t)count;
    base->fields = source->fields;
    base->field_count = source->field_count;
    return pf_source_finish(base, choose(self, indices, count, error), out);
}
