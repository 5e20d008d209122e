#include "ops/op.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(WHOLE, "bits", .required = true, .max = 8, .help = "how many to keep"),
    PF_CHANCE_ARGUMENT,
};

typedef struct arguments {
    double chance;
    double bits;
} arguments;

static void configure(void *config, const pinfeed_settings *given) {
    *(arguments *)config = (arguments){pinfeed_settings_real(given, "p"),
                                       (double)pinfeed_settings_whole(given, "bits")};
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const arguments *self = config;
    if (pf_by_chance(&self->chance, key))
        pf_add_posterize(actions, (int)self->bits);
}

const pf_op pf_random_posterize_op = {
    .info = PF_OP_INFO("random-posterize", "keep each value's highest bits, by chance", schema),
    .config_bytes = sizeof(arguments),
    .configure = configure,
    .input = PF_BYTE_PIXELS,
    .stream = 10,
    .draw = draw,
};
