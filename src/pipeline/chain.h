/* A checked list of ops, and running it on one image.
 *
 * Neighbouring ops that only place pixels are fused into one sweep, wherever that gives the same
 * bits as a sweep for each. A chain does not change once it is built, so any thread may run it. */
#ifndef PF_PIPELINE_CHAIN_H
#define PF_PIPELINE_CHAIN_H

#include "base/bytes.h"
#include "ops/op.h"

/* It starts zeroed. */
typedef struct pf_chain {
    pf_bytes links;
    size_t count;
    size_t fixed_count; /* of the ops before the first random one */
} pf_chain;

/* `arguments` has the op's own schema. */
pinfeed_status pf_chain_add(pf_chain *chain, const pf_op *op, const pinfeed_settings *arguments,
                            pinfeed_error *error);
void pf_chain_clear(pf_chain *chain);

/* 0x0 if it depends on the image. */
pf_extent pf_chain_fixed_size(const pf_chain *chain);
bool pf_chain_keeps_size(const pf_chain *chain);
/* The name of the first op that computes pixels, and so takes only uint8; or NULL. */
const char *pf_chain_first_routine(const pf_chain *chain);
/* The most that a decoder may reduce by, and still leave twice the pixels that the first op needs
 * each way. It does not depend on chance. */
uint8_t pf_chain_reduction(const pf_chain *chain, pf_extent upright);

typedef enum pf_chain_part {
    PF_ALL_OPS,
    PF_FIXED_OPS, /* whose result is the same in every epoch */
    PF_REMAINING_OPS
} pf_chain_part;

/* The size that an image comes out at. It fails wherever a run would, but for lack of memory. */
pinfeed_status pf_chain_measure(const pf_chain *chain, pf_chain_part part, pf_extent upright,
                                pf_pixel_type type, pf_extent *output, pinfeed_error *error);

/* One thread's memory. It starts zeroed. */
typedef struct pf_run_scratch {
    pf_bytes between[2];
    pf_bytes view;
} pf_run_scratch;

void pf_run_scratch_free(pf_run_scratch *scratch);

/* One image on its way, with a step planned. Only `output` is for the caller to read. */
typedef struct pf_run {
    pf_extent output; /* of that step */
    const struct pf_link *next, *end;
    const struct pf_link *routine; /* the step, unless that is `view` */
    pf_view view;
    uint64_t key;
    pf_picture input;
    pf_run_scratch *scratch;
} pf_run;

/* A run has three phases, so that a decoder can leave pixels out, and so that the result can go
 * straight into a sink. Beginning sets *wanted to the decoded pixels that the run will read. */
pinfeed_status pf_run_begin(pf_run *run, const pf_chain *chain, pf_chain_part part,
                            const pf_frame *frame, pf_pixel_type type, uint64_t key,
                            pf_rect *wanted, pinfeed_error *error);
/* Does every step but the last, and all that can fail. */
pinfeed_status pf_run_prepare(pf_run *run, const pf_picture *picture, pf_run_scratch *scratch,
                              pinfeed_error *error);
/* `out` has room for run->output, with no gaps. */
void pf_run_finish(const pf_run *run, uint8_t *out);

#endif
