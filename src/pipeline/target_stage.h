/* The stage that makes masks and boxes follow their image. It stands around the whole source, since
 * they may come from other inputs than the image does, and learns from each view's trail what the
 * image's own stage did. */
#ifndef PF_PIPELINE_TARGET_STAGE_H
#define PF_PIPELINE_TARGET_STAGE_H

#include "source/source.h"

typedef struct pf_following {
    size_t image;              /* a field that a stage gives; the first, if it has views */
    const pinfeed_role *roles; /* for each field; those that are to follow have one */
    float mask_fill;
    bool skips_misfits;
} pf_following;

pinfeed_status pf_target_stage_create(pinfeed_source *source, const pf_following *following,
                                      pinfeed_source **out, pinfeed_error *error);

#endif
