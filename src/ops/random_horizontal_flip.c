#include "ops/op.h"

static const pinfeed_option schema[] = {PF_CHANCE_ARGUMENT};

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    (void)input, (void)error;
    geometry->flip_x = pf_by_chance(config, key);
    return PINFEED_OK;
}

const pf_op pf_random_horizontal_flip_op = {
    .info = PF_OP_INFO("random-horizontal-flip", "mirror left to right, by chance", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_chance,
    .stream = 2,
    .place = place,
};
