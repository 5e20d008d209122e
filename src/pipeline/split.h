/* Where an image's actions leave the host, and the passes that a device then runs. */
#ifndef PF_PIPELINE_SPLIT_H
#define PF_PIPELINE_SPLIT_H

#include "ops/pass.h"
#include "pipeline/deferral.h"
#include "pipeline/run.h"

typedef struct pf_split {
    size_t first;   /* the device's first action */
    pf_frame frame; /* of the pixels before that */
    pf_pixel_type type;
    pf_rect area;  /* those that it reads */
    bool relieves; /* the host of more than a copy */
    pf_passes passes;
} pf_split;

static inline bool pf_suits_kernels(pf_pixel_type type) {
    return type.dtype == PINFEED_UINT8 && type.channels <= PF_MAX_PASS_CHANNELS;
}

static inline size_t pf_split_pixel_bytes(const pf_split *split) {
    return pf_picture_bytes(pf_extent_of(split->area), split->type);
}

/* Gives the device as many of the last actions as it can take. `parameters` has their room. */
void pf_split_pixels(pf_split *split, const pf_actions *actions, pf_form input, bool is_decoded,
                     const pf_deferral *room, uint8_t *parameters);
/* Gives it all of a run that has just begun, from pixels that it decodes. False if it cannot. */
bool pf_split_packet(pf_split *split, const pf_run *run, const pf_deferral *room,
                     uint8_t *parameters);

#endif
