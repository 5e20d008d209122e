#include "ops/routines/warp.h"

#include <math.h>

static const pinfeed_option schema[] = {
    PF_DEGREES_ARGUMENT,
    PINFEED_OPTION(REALS, "translate", .min_count = 2, .max_count = 2, .max = 1,
                   .help = "the most of the width and of the height to shift by"),
    PINFEED_OPTION(REALS, "scale", .min_count = 2, .max_count = 2, .min = 0.01, .max = 1000,
                   .help = "the least and the most"),
    PINFEED_OPTION(REALS, "shear", .max_count = 4, .min = -180, .max = 180,
                   .help = "degrees along x, as the most or a range; then a range along y"),
    PF_WARP_INTERPOLATION_ARGUMENT,
    PF_FILL_ARGUMENT("0"),
    PF_CENTRE_ARGUMENT,
    PF_PILLOW_ARGUMENT,
};

typedef struct affine {
    pf_range degrees, scale, shear_x, shear_y;
    double shift[2];
    bool has_centre;
    double centre[2];
    pf_warp_style style;
} affine;

static bool read_pair(const pinfeed_settings *arguments, const char *name, size_t first,
                      double *one, double *other) {
    size_t count;
    const double *given = pinfeed_settings_numbers(arguments, name, &count);
    if (count < first + 2)
        return false;
    *one = given[first];
    *other = given[first + 1];
    return true;
}

static void configure(void *config, const pinfeed_settings *arguments) {
    affine *self = config;
    self->degrees = pf_range_argument(arguments, "degrees", 0);
    self->scale = pf_range_argument(arguments, "scale", 1);
    self->shear_x = pf_range_argument(arguments, "shear", 0);
    read_pair(arguments, "shear", 2, &self->shear_y.low, &self->shear_y.high);
    read_pair(arguments, "translate", 0, &self->shift[0], &self->shift[1]);
    self->has_centre = read_pair(arguments, "center", 0, &self->centre[0], &self->centre[1]);
    self->style = pf_warp_style_argument(arguments);
}

static const char *problem(const pinfeed_settings *arguments) {
    size_t count;
    pinfeed_settings_numbers(arguments, "shear", &count);
    return count == 3 ? "shear takes 1, 2 or 4 numbers" : NULL;
}

static double draw_shift(pf_random *random, double share, int64_t side) {
    return nearbyint(pf_uniform(random, (pf_range){-share, share}) * (double)side);
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const affine *self = config;
    pf_random random = {key};
    pf_motion motion = pf_at_rest(actions->form.size);
    motion.angle = pf_uniform(&random, self->degrees);
    motion.shift_x = draw_shift(&random, self->shift[0], actions->form.size.width);
    motion.shift_y = draw_shift(&random, self->shift[1], actions->form.size.height);
    motion.scale = pf_uniform(&random, self->scale);
    motion.shear_x = pf_uniform(&random, self->shear_x);
    motion.shear_y = pf_uniform(&random, self->shear_y);
    if (self->has_centre) {
        motion.centre_x = self->centre[0];
        motion.centre_y = self->centre[1];
    }
    pf_add_warp(actions, pf_motion_inverse(&motion), &self->style);
}

const pf_op pf_random_affine_op = {
    .info = PF_OP_INFO("random-affine", "turn clockwise, shift, scale and shear at random", schema),
    .config_bytes = sizeof(affine),
    .configure = configure,
    .problem = problem,
    .input = PF_REAL_PIXELS,
    .stream = 15,
    .draw = draw,
};
