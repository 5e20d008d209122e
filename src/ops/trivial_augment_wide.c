#include "ops/routines/policy.h"

static const pinfeed_option schema[] = {PF_BINS_ARGUMENT, PF_WARP_INTERPOLATION_ARGUMENT,
                                        PF_FILL_ARGUMENT(NULL), PF_PILLOW_ARGUMENT};

typedef struct policy {
    uint64_t bins;
    pf_warp_style style;
} policy;

static void configure(void *config, const pinfeed_settings *arguments) {
    *(policy *)config = (policy){pinfeed_settings_whole(arguments, "num_magnitude_bins"),
                                 pf_warp_style_argument(arguments)};
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    static const pf_reach wide = {
        .shear = 0.99, .shift_x = 32, .shift_y = 32, .degrees = 135, .factor = 0.99, .bits = 6};
    const policy *self = config;
    pf_random random = {key};
    double strength = (double)pf_random_below(&random, self->bins) / (double)(self->bins - 1);
    pf_add_any_change(actions, strength, wide, &random, &self->style);
}

const pf_op pf_trivial_augment_wide_op = {
    .info =
        PF_OP_INFO("trivial-augment-wide", "make one random change of a random strength", schema),
    .config_bytes = sizeof(policy),
    .configure = configure,
    .input = PF_COLOUR_PIXELS,
    .stream = 17,
    .draw = draw,
};
