#include "pipeline/tail.h"

#include "source/combine.h"

#include <stdlib.h>

typedef struct tailed_source {
    pf_combined combined;
    pf_tail tail;
} tailed_source;

void pf_tail_clear(pf_tail *tail) {
    pf_chain_clear(&tail->rows);
    pf_chain_clear(&tail->batches);
    free(tail->labels);
}

static void destroy(pinfeed_source *source) {
    pf_tail_clear(&((tailed_source *)source)->tail);
    pf_combined_destroy(source);
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    return pf_combined_read((pf_combined *)source, reader, 0, request, error);
}

static const pf_source_ops tailed_ops = {.destroy = destroy,
                                         .clear_reader = pf_combined_clear_reader,
                                         .read = read_samples,
                                         .hint = pf_wrapper_hint,
                                         .measure = pf_wrapper_measure,
                                         .fingerprint = pf_combined_fingerprint,
                                         .held_bytes = pf_combined_held_bytes};

pinfeed_status pf_tail_attach(pinfeed_source *inner, pf_tail *tail, uint64_t hash,
                              pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_combined_check(&inner, 1, "given ops", error));
    tailed_source *self = pf_combined_create(sizeof *self, &tailed_ops, &inner, 1);
    if (!self)
        return PF_NO_MEMORY(error);
    self->tail = *tail;
    *tail = (pf_tail){0};
    pinfeed_source *source = *out = &self->combined.base;
    source->length = inner->length;
    source->fields = inner->fields;
    source->field_count = inner->field_count;
    source->traits.tail = &self->tail;
    source->traits.tail_hash = hash;
    return PINFEED_OK;
}
