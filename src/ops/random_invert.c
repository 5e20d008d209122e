#include "ops/op.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {PF_CHANCE_ARGUMENT};

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    if (pf_by_chance(config, key))
        pf_add_solarize(actions, 0);
}

const pf_op pf_random_invert_op = {
    .info = PF_OP_INFO("random-invert", "invert the colours, by chance", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_chance,
    .input = PF_BYTE_PIXELS,
    .stream = 5,
    .draw = draw,
};
