/* Which part of an image torchvision's transforms take.
 *
 * Saved state stands for the random choices, so they can never change. */
#ifndef PF_OPS_RESAMPLE_CROP_H
#define PF_OPS_RESAMPLE_CROP_H

#include "base/picture.h"

#include <stdbool.h>

typedef struct pf_crop_range {
    double min_scale; /* of the image's area */
    double max_scale;
    double min_ratio; /* width over height */
    double max_ratio;
} pf_crop_range;

pf_extent pf_resize_short_side(pf_extent image, int64_t side);
/* It reaches outside an image that is too small. */
pf_rect pf_center_crop(pf_extent image, int64_t side);

pf_rect pf_random_crop(pf_extent image, const pf_crop_range *range, uint64_t random_key);
/* No random crop is narrower or lower than this. */
pf_extent pf_smallest_random_crop(pf_extent image, const pf_crop_range *range);
bool pf_random_flip(uint64_t random_key);

#endif
