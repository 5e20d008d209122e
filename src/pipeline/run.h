/* Running one image's actions on the host. */
#ifndef PF_PIPELINE_RUN_H
#define PF_PIPELINE_RUN_H

#include "codec/image.h"
#include "pipeline/chain.h"

/* One thread's memory. It starts zeroed. */
typedef struct pf_run_scratch {
    pf_bytes between[2];
    pf_bytes step;
    pf_bytes parameters; /* of passes, on their way to a device */
    pf_decoder *decoder;
} pf_run_scratch;

void pf_run_scratch_free(pf_run_scratch *scratch);

/* One image on its way. Only the first two members are for the caller to read. */
typedef struct pf_run {
    pf_extent output; /* after the last action */
    pf_actions actions;
    pf_frame frame;  /* before the first */
    pf_form upright; /* likewise */
    size_t step;     /* the action that is planned */
    pf_view view;    /* if that is a sweep */
    pf_picture input;
    pf_run_scratch *scratch;
} pf_run;

/* A run has three phases, so that a decoder can leave pixels out, and so that the result can go
 * straight into a sink. Beginning sets *wanted to the decoded pixels that the run will read. */
pinfeed_status pf_run_begin(pf_run *run, const pf_chain *chain, pf_chain_part part,
                            const pf_frame *frame, pf_pixel_type type, uint64_t key,
                            pf_rect *wanted, pinfeed_error *error);
/* Begins with actions that were drawn earlier; at least one. */
pinfeed_status pf_run_resume(pf_run *run, const pf_action *actions, size_t count,
                             const pf_frame *frame, pf_pixel_type type, pinfeed_error *error);
/* Does every action but the last, and all that can fail. */
pinfeed_status pf_run_prepare(pf_run *run, const pf_picture *picture, pf_run_scratch *scratch,
                              pinfeed_error *error);
/* `out` has room for run->output, with no gaps. */
void pf_run_finish(const pf_run *run, uint8_t *out);

#endif
