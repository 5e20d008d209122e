/* The changes that policies such as RandAugment choose among. */
#ifndef PF_OPS_ROUTINES_POLICY_H
#define PF_OPS_ROUTINES_POLICY_H

#include "ops/routines/warp.h"

/* Policies draw these by number, so their order can never change. */
typedef enum pf_change {
    PF_SHEAR_X,
    PF_SHEAR_Y,
    PF_SHIFT_X,
    PF_SHIFT_Y,
    PF_ROTATE,
    PF_BRIGHTNESS,
    PF_SATURATION,
    PF_CONTRAST,
    PF_SHARPNESS,
    PF_POSTERIZE,
    PF_SOLARIZE,
    PF_AUTOCONTRAST,
    PF_EQUALIZE,
    PF_INVERT,
    PF_LIFT_SHADOWS
} pf_change;

/* `amount` is a slope, pixels, degrees, a factor, bits, a threshold or levels. */
void pf_add_change(pf_actions *actions, pf_change change, double amount,
                   const pf_warp_style *style);

/* How far the changes of one of torchvision's policies go, at their strongest. */
typedef struct pf_reach {
    double shear, shift_x, shift_y, degrees, factor, bits;
} pf_reach;

/* That of AutoAugment and RandAugment. */
pf_reach pf_usual_reach(pf_extent size);
/* At a strength from 0 to 1, and in a random direction. */
void pf_add_graded_change(pf_actions *actions, pf_change change, double strength, pf_reach reach,
                          pf_random *random, const pf_warp_style *style);
/* One of the changes before PF_INVERT, or none, each as likely as the others. */
void pf_add_any_change(pf_actions *actions, double strength, pf_reach reach, pf_random *random,
                       const pf_warp_style *style);

#define PF_BINS_ARGUMENT                                                                           \
    PINFEED_OPTION(WHOLE, "num_magnitude_bins", .default_value = "31", .min = 2, .max = INT32_MAX, \
                   .help = "the number of strengths, from none to the most")

#endif
