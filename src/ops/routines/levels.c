/* Routines that map each value by a rule of its own. */
#include "base/util.h"
#include "ops/pass.h"
#include "ops/routines/colour.h"

#include <math.h>

/* A value below the threshold is lifted, and any other has its bits flipped. */
typedef struct levels {
    int32_t threshold;
    int32_t lift;
    int32_t flipped_bits;
    int32_t kept_bits;
} levels;

PF_INLINE void map_levels(const pf_action *action, const pf_picture *input, void *scratch,
                          uint8_t *restrict out) {
    (void)scratch;
    const levels *rule = (const levels *)action->parameters;
    uint8_t threshold = (uint8_t)rule->threshold, lift = (uint8_t)rule->lift;
    uint8_t flipped = (uint8_t)rule->flipped_bits, kept = (uint8_t)rule->kept_bits;
    size_t count = (size_t)input->area.width * input->type.bytes;
    for (int64_t y = 0; y < input->area.height; y++, out += count) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        for (size_t i = 0; i < count; i++)
            out[i] = (uint8_t)(in[i] < threshold ? in[i] + lift : in[i] ^ flipped) & kept;
    }
}

PF_DEFINE_VARIANTS(map_levels)

static void add_passes(const pf_action *action, pf_passes *passes) {
    pf_add_pass(passes, (pf_pass){.kernel = PF_KERNEL_levels}, action->parameters, sizeof(levels));
}

static void add_levels(pf_actions *actions, levels rule) {
    static const pf_routine routine = {PF_VARIANTS(map_levels), .add_passes = add_passes};
    pf_add_routine(actions, &routine, &rule, sizeof rule);
}

void pf_add_solarize(pf_actions *actions, double threshold) {
    if (threshold <= 255)
        add_levels(actions, (levels){(int32_t)ceil(PF_MAX(threshold, 0)), 0, 255, 255});
}

void pf_add_shadow_lift(pf_actions *actions, int amount) {
    if (amount > 0)
        add_levels(actions, (levels){128, PF_MIN(amount, 128), 0, 255});
}

void pf_add_posterize(pf_actions *actions, int bits) {
    if (bits < 8)
        add_levels(actions, (levels){0, 0, 0, 0xff00 >> PF_MAX(bits, 0) & 0xff});
}
