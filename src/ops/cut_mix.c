#include "ops/routines/patch.h"

#include <math.h>

static const pinfeed_option schema[] = {PF_MIXING_ARGUMENTS};

/* A stretch of about `share` of a side, about a random pixel, and cut off at the edges. */
static uint32_t draw_stretch(pf_random *random, int64_t side, double share, uint32_t *start) {
    int64_t centre = (int64_t)pf_random_below(random, side);
    int64_t half = (int64_t)(share * (double)side / 2);
    *start = (uint32_t)PF_MAX(centre - half, 0);
    return (uint32_t)PF_MIN(centre + half, side) - *start;
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    pf_random random = {key};
    pf_extent size = actions->form.size;
    double side_share = sqrt(1 - pf_draw_share(config, &random));
    pinfeed_patch patch = {.kind = PINFEED_PATCH_PASTE};
    patch.width = draw_stretch(&random, size.width, side_share, &patch.x);
    patch.height = draw_stretch(&random, size.height, side_share, &patch.y);
    double pasted = (double)patch.width * patch.height / (double)(size.width * size.height);
    patch.values[0] = (float)(1 - pasted);
    patch.values[1] = (float)pasted;
    if (pasted > 0)
        pf_add_patch(actions, patch);
}

const pf_op pf_cut_mix_op = {
    .info = PF_OP_INFO("cut-mix", "paste a region from the row before, and mix the labels", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_mixing,
    .phase = PF_ON_BATCHES,
    .stream = 41,
    .draw = draw,
};
