#include "ops/op.h"

static const pinfeed_option schema[] = {PF_MEMBERS_ARGUMENT, PF_CHANCE_ARGUMENT};

static pf_choice choose(const void *config, uint64_t key, size_t members) {
    return (pf_choice){0, pf_by_chance(config, key) ? members : 0};
}

const pf_op pf_random_apply_op = {
    .info = PF_OP_INFO("random-apply", "run all of some ops or none, by chance", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_chance,
    .stream = 20,
    .choose = choose,
};
