/* Resizing along two axes: which pass runs when, and in what memory. */
#ifndef PF_OPS_RESAMPLE_SCALE_H
#define PF_OPS_RESAMPLE_SCALE_H

#include "ops/resample/passes.h"

/* Whether rows are resized before they are blended with each other. The order shows in the bits.
 * Both axes have the same filter, and `transposed` says that x is the upright image's y. */
bool pf_scales_across_first(const pf_axis *x, const pf_axis *y, bool transposed,
                            pf_pixel_type type);

size_t pf_scale_scratch_bytes(const pf_axis *x, const pf_axis *y, bool transposed,
                              pf_pixel_type type);
/* `passes` may be NULL for a nearest filter. */
void pf_scale(const pf_axis *x, const pf_axis *y, bool transposed, const pf_picture *picture,
              const pf_resize_passes *passes, uint8_t *scratch, uint8_t *out, size_t out_stride);

#endif
