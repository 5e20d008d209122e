#include "ops/routines/policy.h"

#include "ops/routines/colour.h"

#include <math.h>

void pf_add_change(pf_actions *actions, pf_change change, double amount,
                   const pf_warp_style *style) {
    pf_affine from = {.xx = 1, .yy = 1};
    pf_motion turn = pf_at_rest(actions->form.size);
    turn.angle = -amount;
    switch (change) {
    case PF_SHEAR_X: from.xy = amount; break;
    case PF_SHEAR_Y: from.yx = amount; break;
    case PF_SHIFT_X: from.x0 = -amount; break;
    case PF_SHIFT_Y: from.y0 = -amount; break;
    case PF_ROTATE: from = pf_motion_inverse(&turn); break;
    case PF_BRIGHTNESS: pf_add_brightness(actions, amount); return;
    case PF_SATURATION: pf_add_saturation(actions, amount); return;
    case PF_CONTRAST: pf_add_contrast(actions, amount); return;
    case PF_SHARPNESS: pf_add_sharpness(actions, amount); return;
    case PF_POSTERIZE: pf_add_posterize(actions, (int)amount); return;
    case PF_SOLARIZE: pf_add_solarize(actions, amount); return;
    case PF_AUTOCONTRAST: pf_add_autocontrast(actions); return;
    case PF_EQUALIZE: pf_add_equalize(actions); return;
    case PF_INVERT: pf_add_solarize(actions, 0); return;
    case PF_LIFT_SHADOWS: pf_add_shadow_lift(actions, (int)amount); return;
    }
    if (amount != 0)
        pf_add_warp(actions, from, style);
}

pf_reach pf_usual_reach(pf_extent size) {
    double share = 150.0 / 331;
    return (pf_reach){0.3, share * (double)size.width, share * (double)size.height, 30, 0.9, 4};
}

static double amount_of(pf_change change, double strength, double sign, pf_reach reach) {
    /* A product that should be whole may fall just short. */
    double nudged = sign * (strength + 1e-9);
    switch (change) {
    case PF_SHEAR_X:
    case PF_SHEAR_Y: return sign * strength * reach.shear;
    case PF_SHIFT_X: return trunc(nudged * reach.shift_x);
    case PF_SHIFT_Y: return trunc(nudged * reach.shift_y);
    case PF_ROTATE: return sign * strength * reach.degrees;
    case PF_POSTERIZE: return nearbyintf((float)(8 - strength * reach.bits));
    case PF_SOLARIZE: return 255 * (1 - strength) - 1e-9;
    default: return 1 + sign * strength * reach.factor;
    }
}

void pf_add_graded_change(pf_actions *actions, pf_change change, double strength, pf_reach reach,
                          pf_random *random, const pf_warp_style *style) {
    double sign = pf_random_below(random, 2) ? 1 : -1;
    pf_add_change(actions, change, amount_of(change, strength, sign, reach), style);
}

void pf_add_any_change(pf_actions *actions, double strength, pf_reach reach, pf_random *random,
                       const pf_warp_style *style) {
    pf_change change = (pf_change)pf_random_below(random, PF_INVERT + 1);
    if (change != PF_INVERT)
        pf_add_graded_change(actions, change, strength, reach, random, style);
}
