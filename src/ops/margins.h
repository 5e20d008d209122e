/* The arguments of the ops that pad, and the geometry that they make. */
#ifndef PF_OPS_MARGINS_H
#define PF_OPS_MARGINS_H

#include "ops/op.h"

/* A negative margin crops, before the others pad. */
typedef struct pf_margins {
    int64_t left, top, right, bottom;
    pf_padding padding;
} pf_margins;

#define PF_PADDING_ARGUMENT(...)                                                                   \
    PINFEED_OPTION(REALS, "padding", .max_count = 4, .min = -PF_MAX_IMAGE_SIDE,                    \
                   .max = PF_MAX_IMAGE_SIDE,                                                       \
                   .help = "pixels on every edge; or x,y; or left,top,right,bottom", __VA_ARGS__)
#define PF_PADDING_MODE_ARGUMENT                                                                   \
    PINFEED_OPTION(CHOICE, "padding_mode", .choices = "constant|edge|reflect|symmetric",           \
                   .default_value = "constant",                                                    \
                   .help = "pad with the fill, or with the image's own pixels")

/* For pf_op.problem. */
const char *pf_margins_problem(const pinfeed_settings *arguments);
/* From the arguments for the padding, its mode and the fill. */
pf_margins pf_margins_argument(const pinfeed_settings *arguments);

static inline pf_extent pf_padded_size(const pf_margins *margins, pf_extent input) {
    return (pf_extent){margins->left + input.width + margins->right,
                       margins->top + input.height + margins->bottom};
}

/* Makes the window the padded image. It fails if the margins leave no pixel. */
pinfeed_status pf_place_margins(const pf_margins *margins, pf_extent input, pf_geometry *geometry,
                                pinfeed_error *error);

#endif
