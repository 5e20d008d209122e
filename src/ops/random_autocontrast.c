#include "ops/op.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {PF_CHANCE_ARGUMENT};

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    if (pf_by_chance(config, key))
        pf_add_autocontrast(actions);
}

const pf_op pf_random_autocontrast_op = {
    .info = PF_OP_INFO("random-autocontrast", "stretch each channel to the full range, by chance",
                       schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_chance,
    .input = PF_BYTE_PIXELS,
    .stream = 7,
    .draw = draw,
};
