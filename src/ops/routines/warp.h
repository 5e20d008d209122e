/* Rotations, shears and shifts: each output pixel is taken from a point of the input. */
#ifndef PF_OPS_ROUTINES_WARP_H
#define PF_OPS_ROUTINES_WARP_H

#include "ops/op.h"

/* It takes the point (x, y) to (xx x + xy y + x0, yx x + yy y + y0). A pixel's centre is at .5. */
typedef struct pf_affine {
    double xx, xy, x0;
    double yx, yy, y0;
} pf_affine;

typedef enum pf_warp_filter { PF_WARP_NEAREST, PF_WARP_BILINEAR, PF_WARP_BICUBIC } pf_warp_filter;

/* How a filter treats the image's edge. */
typedef enum pf_warp_edges {
    PF_HARD_EDGES, /* as Pillow: it never blends with the fill, and it rounds down */
    PF_SOFT_EDGES,
    PF_DARK_EDGES /* as torchvision with a fill: the image's share counts twice */
} pf_warp_edges;

typedef struct pf_warp_style {
    pf_warp_filter filter;
    pf_warp_edges edges;
    pf_fill fill;
} pf_warp_style;

enum { PF_WARP_BITS = 32 };

/* The parameters of pf_warp_routine. Output pixel (i, j) is taken at (xx i + xy j + x0, ...), in
 * fixed point. */
typedef struct pf_warp {
    int64_t xx, xy, x0;
    int64_t yx, yy, y0;
    int32_t filter;
    int32_t edges;
    pf_fill fill;
} pf_warp;

extern const pf_routine pf_warp_routine;

/* `from` takes the output's points to the input's. */
void pf_add_warp(pf_actions *actions, pf_affine from, const pf_warp_style *style);

/* torchvision's parameters. Angles are in degrees, and turn clockwise. */
typedef struct pf_motion {
    double angle;
    double shift_x, shift_y;
    double scale;
    double shear_x, shear_y;
    double centre_x, centre_y;
} pf_motion;

/* No motion, about the image's centre. */
pf_motion pf_at_rest(pf_extent size);
pf_affine pf_motion_inverse(const pf_motion *motion);

#define PF_WARP_INTERPOLATION_ARGUMENT                                                             \
    PINFEED_OPTION(CHOICE, "interpolation", .choices = "nearest|bilinear|bicubic",                 \
                   .default_value = "nearest", .help = "the filter")
#define PF_PILLOW_ARGUMENT                                                                         \
    PINFEED_OPTION(BOOL, "pillow_edges", .help = "filter edges as for a PIL image, not a tensor")
#define PF_CENTRE_ARGUMENT                                                                         \
    PINFEED_OPTION(REALS, "center", .min_count = 2, .max_count = 2, .min = -PF_MAX_IMAGE_SIDE,     \
                   .max = PF_MAX_IMAGE_SIDE,                                                       \
                   .help = "x and y from the top left (default: the middle)")
#define PF_DEGREES_ARGUMENT                                                                        \
    PINFEED_OPTION(REALS, "degrees", .required = true, .max_count = 2, .min = -1e6, .max = 1e6,    \
                   .help = "the most either way, or the least and the most")

/* From the arguments for the filter, the edges and the fill. */
pf_warp_style pf_warp_style_argument(const pinfeed_settings *arguments);

#endif
