/* Turning the hue keeps a pixel's largest and smallest values. So the wheel is measured in units of
 * their difference, six of them to a turn, and nothing is divided. */
#include "base/util.h"
#include "ops/pass.h"
#include "ops/routines/colour.h"

#include <math.h>

enum { FRACTION_BITS = 12 };

/* A channel is at its most for a third of the wheel, which begins at `sixths` + hue = 4. */
PF_INLINE uint8_t channel_at(int32_t hue, int32_t sixths, int32_t most, int32_t sixth) {
    int32_t place = hue + sixths * sixth;
    place -= place >= 6 * sixth ? 6 * sixth : 0;
    int32_t drop = PF_MIN(PF_MIN(place, 4 * sixth - place), sixth);
    return (uint8_t)(most - ((PF_MAX(drop, 0) + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS));
}

PF_INLINE void turn_hue(const pf_action *action, const pf_picture *input, void *scratch,
                        uint8_t *restrict out) {
    (void)scratch;
    int32_t shift = *(const int32_t *)action->parameters;
    size_t count = (size_t)input->area.width * PF_RGB;
    for (int64_t y = 0; y < input->area.height; y++, out += count) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        for (size_t i = 0; i < count; i += PF_RGB) {
            int32_t red = in[i], green = in[i + 1], blue = in[i + 2];
            int32_t most = PF_MAX(red, PF_MAX(green, blue));
            int32_t range = most - PF_MIN(red, PF_MIN(green, blue));
            int32_t of_red = green - blue + 6 * range, of_green = blue - red + 2 * range;
            int32_t hue = most == green ? of_green : red - green + 4 * range;
            hue = (most == red ? of_red : hue) * (1 << FRACTION_BITS) + shift * range;
            int32_t sixth = range << FRACTION_BITS;
            hue -= hue >= 6 * sixth ? 6 * sixth : 0;
            hue -= hue >= 6 * sixth ? 6 * sixth : 0;
            out[i] = channel_at(hue, 5, most, sixth);
            out[i + 1] = channel_at(hue, 3, most, sixth);
            out[i + 2] = channel_at(hue, 1, most, sixth);
        }
    }
}

PF_DEFINE_VARIANTS(turn_hue)

static void add_passes(const pf_action *action, pf_passes *passes) {
    pf_add_pass(passes, (pf_pass){.kernel = PF_KERNEL_hue}, action->parameters, sizeof(int32_t));
}

void pf_add_hue(pf_actions *actions, double shift) {
    static const pf_routine routine = {PF_VARIANTS(turn_hue), .add_passes = add_passes};
    int32_t sixths = (int32_t)lround((shift + 1) * (6 << FRACTION_BITS)) % (6 << FRACTION_BITS);
    if (sixths && actions->form.type.channels == PF_RGB)
        pf_add_routine(actions, &routine, &sixths, sizeof sixths);
}
