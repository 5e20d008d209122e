#include "ops/routines/patch.h"

static const pinfeed_option schema[] = {PF_MIXING_ARGUMENTS};

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    double share = pf_draw_share(config, &(pf_random){key});
    pf_add_patch(actions, (pinfeed_patch){.kind = PINFEED_PATCH_BLEND,
                                          .width = (uint32_t)actions->form.size.width,
                                          .height = (uint32_t)actions->form.size.height,
                                          .values = {(float)share, (float)(1 - share)}});
}

const pf_op pf_mix_up_op = {
    .info = PF_OP_INFO("mix-up", "blend each row and its label with the row before", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_mixing,
    .phase = PF_ON_BATCHES,
    .input = PF_FLOAT_PIXELS,
    .stream = 40,
    .draw = draw,
};
