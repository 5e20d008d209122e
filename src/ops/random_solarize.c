#include "ops/op.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(REAL, "threshold", .required = true, .max = 256,
                   .help = "the least value that is inverted, from 0 to 255"),
    PF_CHANCE_ARGUMENT,
};

typedef struct arguments {
    double chance;
    double threshold;
} arguments;

static void configure(void *config, const pinfeed_settings *given) {
    *(arguments *)config =
        (arguments){pinfeed_settings_real(given, "p"), pinfeed_settings_real(given, "threshold")};
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const arguments *self = config;
    if (pf_by_chance(&self->chance, key))
        pf_add_solarize(actions, self->threshold);
}

const pf_op pf_random_solarize_op = {
    .info = PF_OP_INFO("random-solarize", "invert the bright values, by chance", schema),
    .config_bytes = sizeof(arguments),
    .configure = configure,
    .input = PF_BYTE_PIXELS,
    .stream = 9,
    .draw = draw,
};
