#include "ops/op.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(REAL, "p", .default_value = "0.1", .max = 1, .help = "the probability")};

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    if (pf_by_chance(config, key))
        pf_add_saturation(actions, 0);
}

const pf_op pf_random_grayscale_op = {
    .info = PF_OP_INFO("random-grayscale", "take the colour out, by chance", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_chance,
    .input = PF_COLOUR_PIXELS,
    .stream = 8,
    .draw = draw,
};
