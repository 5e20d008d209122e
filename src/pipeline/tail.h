/* The ops that follow a field's plan: erasing in each row, and then mixing among a batch's rows. A
 * source only carries them, in its traits, and the loader runs them. */
#ifndef PF_PIPELINE_TAIL_H
#define PF_PIPELINE_TAIL_H

#include "pipeline/chain.h"
#include "source/source.h"

typedef struct pf_tail {
    pf_chain rows;
    pf_chain batches;
    char *labels;    /* their field; NULL for the usual one */
    int64_t classes; /* 0 for the field's own */
} pf_tail;

void pf_tail_clear(pf_tail *tail);

/* A source with the samples of `inner`. It takes the tail over, and empties it. `hash` tells
 * this tail from others. */
pinfeed_status pf_tail_attach(pinfeed_source *inner, pf_tail *tail, uint64_t hash,
                              pinfeed_source **out, pinfeed_error *error);

#endif
