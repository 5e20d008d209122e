#include "ops/routines/policy.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(WHOLE, "num_ops", .default_value = "2", .max = 32,
                   .help = "changes to an image"),
    PINFEED_OPTION(WHOLE, "magnitude", .default_value = "9", .help = "their strength, from 0"),
    PF_BINS_ARGUMENT,
    PF_WARP_INTERPOLATION_ARGUMENT,
    PF_FILL_ARGUMENT(NULL),
    PF_PILLOW_ARGUMENT,
};

typedef struct policy {
    uint64_t changes;
    double strength;
    pf_warp_style style;
} policy;

static double strength_of(const pinfeed_settings *arguments) {
    return (double)pinfeed_settings_whole(arguments, "magnitude") /
           (double)(pinfeed_settings_whole(arguments, "num_magnitude_bins") - 1);
}

static const char *problem(const pinfeed_settings *arguments) {
    return strength_of(arguments) > 1 ? "magnitude must be below num_magnitude_bins" : NULL;
}

static void configure(void *config, const pinfeed_settings *arguments) {
    *(policy *)config = (policy){pinfeed_settings_whole(arguments, "num_ops"),
                                 strength_of(arguments), pf_warp_style_argument(arguments)};
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const policy *self = config;
    pf_random random = {key};
    pf_reach reach = pf_usual_reach(actions->form.size);
    for (uint64_t i = 0; i < self->changes; i++)
        pf_add_any_change(actions, self->strength, reach, &random, &self->style);
}

const pf_op pf_rand_augment_op = {
    .info = PF_OP_INFO("rand-augment", "make some random changes of one strength", schema),
    .config_bytes = sizeof(policy),
    .configure = configure,
    .problem = problem,
    .input = PF_COLOUR_PIXELS,
    .stream = 16,
    .draw = draw,
};
