#include "ops/op.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(REAL, "sharpness_factor", .required = true, .max = PF_MAX_FACTOR,
                   .help = "0 smooths, 1 changes nothing, and more sharpens"),
    PF_CHANCE_ARGUMENT,
};

typedef struct arguments {
    double chance;
    double sharpness_factor;
} arguments;

static void configure(void *config, const pinfeed_settings *given) {
    *(arguments *)config = (arguments){pinfeed_settings_real(given, "p"),
                                       pinfeed_settings_real(given, "sharpness_factor")};
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const arguments *self = config;
    if (pf_by_chance(&self->chance, key))
        pf_add_sharpness(actions, self->sharpness_factor);
}

const pf_op pf_random_adjust_sharpness_op = {
    .info = PF_OP_INFO("random-adjust-sharpness", "sharpen or smooth, by chance", schema),
    .config_bytes = sizeof(arguments),
    .configure = configure,
    .input = PF_COLOUR_PIXELS,
    .stream = 11,
    .draw = draw,
};
