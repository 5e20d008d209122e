#include "ops/routines/warp.h"

#include <math.h>

static const pinfeed_option schema[] = {
    PF_DEGREES_ARGUMENT,
    PF_WARP_INTERPOLATION_ARGUMENT,
    PINFEED_OPTION(BOOL, "expand", .help = "grow the output to hold the whole image"),
    PF_CENTRE_ARGUMENT,
    PF_FILL_ARGUMENT("0"),
    PF_PILLOW_ARGUMENT,
};

typedef struct rotation {
    pf_range degrees;
    bool expands;
    bool has_centre;
    pf_range centre;
    pf_warp_style style;
} rotation;

static void configure(void *config, const pinfeed_settings *arguments) {
    *(rotation *)config = (rotation){
        pf_range_argument(arguments, "degrees", 0), pinfeed_settings_whole(arguments, "expand"),
        pinfeed_settings_given(arguments, "center"), pf_range_argument(arguments, "center", 0),
        pf_warp_style_argument(arguments)};
}

/* The whole pixels that `span` covers, about the middle of `side` pixels. */
static int64_t cover(int64_t side, double span) {
    double slack = 1e-4;
    return (int64_t)(ceil(((double)side + span) / 2 - slack) -
                     floor(((double)side - span) / 2 + slack));
}

static pf_extent expanded(pf_extent size, double degrees) {
    if (fabs(fmod(degrees, 180)) == 90)
        return (pf_extent){size.height, size.width};
    double cosine = fabs(cos(degrees * M_PI / 180)), sine = fabs(sin(degrees * M_PI / 180));
    double width = (double)size.width, height = (double)size.height;
    return (pf_extent){cover(size.width, width * cosine + height * sine),
                       cover(size.height, width * sine + height * cosine)};
}

static pf_extent output_size(const void *config, pf_extent input) {
    const rotation *self = config;
    if (!self->expands || !input.width)
        return input;
    return self->degrees.low == self->degrees.high ? expanded(input, self->degrees.low)
                                                   : (pf_extent){0};
}

static const char *problem(const pinfeed_settings *arguments) {
    bool both =
        pinfeed_settings_whole(arguments, "expand") && pinfeed_settings_given(arguments, "center");
    return both ? "expand turns about the middle; leave center out" : NULL;
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const rotation *self = config;
    pf_extent input = actions->form.size;
    pf_motion motion = pf_at_rest(input);
    motion.angle = -pf_uniform(&(pf_random){key}, self->degrees);
    if (self->has_centre) {
        motion.centre_x = self->centre.low;
        motion.centre_y = self->centre.high;
    }
    if (self->expands) {
        actions->form.size = expanded(input, motion.angle);
        motion.shift_x = (double)(actions->form.size.width - input.width) / 2;
        motion.shift_y = (double)(actions->form.size.height - input.height) / 2;
    }
    pf_add_warp(actions, pf_motion_inverse(&motion), &self->style);
}

const pf_op pf_random_rotation_op = {
    .info = PF_OP_INFO("random-rotation", "turn anticlockwise by a random angle", schema),
    .config_bytes = sizeof(rotation),
    .configure = configure,
    .problem = problem,
    .input = PF_REAL_PIXELS,
    .stream = 14,
    .output_size = output_size,
    .draw = draw,
};
