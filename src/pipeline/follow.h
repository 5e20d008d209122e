/* Taking a mask or boxes through the actions that were drawn for their image. Both pass over the
 * actions that only change colours. */
#ifndef PF_PIPELINE_FOLLOW_H
#define PF_PIPELINE_FOLLOW_H

#include "pipeline/run.h"

/* x1, y1, x2, y2. */
typedef struct pf_box {
    double at[4];
} pf_box;

/* From the stored pixels of an image to its upright ones. */
pf_box pf_box_upright(pf_box box, const pf_frame *frame);
/* `size` is the upright image's. The box is clipped to the image before and after each action. */
pf_box pf_follow_box(pf_box box, pf_extent size, const pf_actions *actions);

/* Makes the room that pf_follow_mask() needs. False when out of memory. */
bool pf_reserve_for_mask(const pf_picture *mask, const pf_actions *actions,
                         pf_run_scratch *scratch);
/* `mask` is whole and upright, and `out` has room for the actions' size. Pixels from outside the
 * image get `fill`. */
void pf_follow_mask(const pf_picture *mask, const pf_actions *actions, float fill,
                    const pf_run_scratch *scratch, uint8_t *out);

/* What a chain may do to an image, by the look of many draws. */
typedef struct pf_effects {
    bool moves;          /* pixels end up elsewhere */
    bool changes_values; /* by blending neighbours, or by colour ops */
} pf_effects;

pf_effects pf_effects_of(const pf_chain *chain);

#endif
