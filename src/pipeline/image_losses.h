/* Warns of what decoding loses: bits of a sample, or frames. Each kind is named once for a stage,
 * with the first image that shows it. Safe on any thread. */
#ifndef PF_PIPELINE_IMAGE_LOSSES_H
#define PF_PIPELINE_IMAGE_LOSSES_H

#include "pipeline/stage.h"

typedef struct pf_image_losses {
    atomic_uint watched; /* the kinds that are yet to be named */
} pf_image_losses;

/* `dtype` is the one that the user chose, or AUTO. */
void pf_image_losses_init(pf_image_losses *losses, pinfeed_dtype dtype);

/* Call it for each sound image, with its header's `traits`, while the reader is idle. */
pinfeed_status pf_warn_of_losses(pf_image_losses *losses, unsigned traits, pf_stage_reader *reader,
                                 int64_t index, pf_warnings *warnings, pinfeed_error *error);

#endif
