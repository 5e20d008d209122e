/* The colour routines that several ops share. Each takes uint8 pixels, and rounds as torchvision
 * does for such tensors. One that would change nothing adds no action. */
#ifndef PF_OPS_ROUTINES_COLOUR_H
#define PF_OPS_ROUTINES_COLOUR_H

#include "ops/action.h"

/* On any number of channels. */

/* Inverts the values from `threshold` up, so 0 inverts all. */
void pf_add_solarize(pf_actions *actions, double threshold);
/* Adds to the values below 128. */
void pf_add_shadow_lift(pf_actions *actions, int amount);
void pf_add_posterize(pf_actions *actions, int bits);
void pf_add_autocontrast(pf_actions *actions);
void pf_add_equalize(pf_actions *actions);

/* On grey or RGB pixels. A factor of 1 changes nothing, and one of 0 gives black, the mean grey,
 * each pixel's grey, or a smoothed image. Factors end at PF_MAX_FACTOR. */

enum { PF_MAX_FACTOR = 100 };

void pf_add_brightness(pf_actions *actions, double factor);
void pf_add_contrast(pf_actions *actions, double factor);
void pf_add_saturation(pf_actions *actions, double factor);
void pf_add_sharpness(pf_actions *actions, double factor);
/* In turns of the colour wheel, from -0.5 to 0.5. */
void pf_add_hue(pf_actions *actions, double shift);

/* ITU-R 601's luma. */
PF_INLINE int32_t pf_grey_of(const uint8_t *rgb) {
    return (rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471) >> 16;
}

#endif
