/* Routines that move each value towards another, or away from it. */
#include "ops/pass.h"
#include "ops/routines/colour.h"

#include <math.h>
#include <string.h>

enum { FACTOR_BITS = 14 };

typedef enum target { BLACK, MEAN_GREY, OWN_GREY, SMOOTHED } target;

typedef struct blend {
    int32_t target;
    int32_t factor;
} blend;

/* The mean grey of an image, in units of a factor's last bit. */
PF_INLINE int64_t mean_grey(const pf_picture *input) {
    int64_t width = input->area.width, total = 0;
    for (int64_t y = 0; y < input->area.height; y++) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        int32_t sum = 0;
        if (input->type.channels == PF_RGB)
            for (int64_t x = 0; x < width; x++)
                sum += pf_grey_of(in + 3 * x);
        else
            for (int64_t x = 0; x < width; x++)
                sum += in[x];
        total += sum;
    }
    return (total << FACTOR_BITS) / (width * input->area.height);
}

PF_INLINE uint8_t mix(int32_t value, int32_t other, int32_t factor) {
    return pf_saturate(other + ((value - other) * factor >> FACTOR_BITS));
}

PF_INLINE void saturate_row(const uint8_t *in, size_t count, int32_t factor,
                            uint8_t *restrict out) {
    for (size_t i = 0; i < count; i += PF_RGB) {
        int32_t grey = pf_grey_of(in + i);
        out[i] = mix(in[i], grey, factor);
        out[i + 1] = mix(in[i + 1], grey, factor);
        out[i + 2] = mix(in[i + 2], grey, factor);
    }
}

/* Smoothing gives a pixel 5 parts in 13, and each neighbour one. The edges stay as they are. */
PF_INLINE void sharpen_row(const pf_picture *input, int64_t y, size_t count, int32_t factor,
                           uint8_t *restrict out) {
    const uint8_t *in = pf_picture_at(input, 0, y);
    size_t step = input->type.channels;
    memcpy(out, in, count);
    if (y == 0 || y == input->area.height - 1)
        return;
    const uint8_t *above = in - input->stride, *below = in + input->stride;
    for (size_t i = step; i < count - step; i++) {
        uint16_t sum =
            (uint16_t)(above[i - step] + above[i] + above[i + step] + in[i - step] + 5 * in[i] +
                       in[i + step] + below[i - step] + below[i] + below[i + step] + 6);
        out[i] = mix(in[i], sum / 13, factor);
    }
}

PF_INLINE void blend_pixels(const pf_action *action, const pf_picture *input, void *scratch,
                            uint8_t *restrict out) {
    (void)scratch;
    blend how = *(const blend *)action->parameters;
    int64_t mean = how.target == MEAN_GREY ? mean_grey(input) : 0;
    int32_t offset = (int32_t)(mean * ((1 << FACTOR_BITS) - how.factor) >> FACTOR_BITS);
    size_t count = (size_t)input->area.width * input->type.bytes;
    for (int64_t y = 0; y < input->area.height; y++, out += count) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        if (how.target == OWN_GREY)
            saturate_row(in, count, how.factor, out);
        else if (how.target == SMOOTHED)
            sharpen_row(input, y, count, how.factor, out);
        else
            for (size_t i = 0; i < count; i++)
                out[i] = pf_saturate((in[i] * how.factor + offset) >> FACTOR_BITS);
    }
}

PF_DEFINE_VARIANTS(blend_pixels)

static void add_passes(const pf_action *action, pf_passes *passes) {
    const blend *how = (const blend *)action->parameters;
    pf_add_pass(passes,
                (pf_pass){.kernel = PF_KERNEL_blend, .summarises = how->target == MEAN_GREY}, how,
                sizeof *how);
}

static void add_blend(pf_actions *actions, target towards, double factor) {
    static const pf_routine routine = {PF_VARIANTS(blend_pixels), .add_passes = add_passes};
    blend how = {towards,
                 (int32_t)lround(fmin(fmax(factor, 0), PF_MAX_FACTOR) * (1 << FACTOR_BITS))};
    if (how.factor != 1 << FACTOR_BITS)
        pf_add_routine(actions, &routine, &how, sizeof how);
}

void pf_add_brightness(pf_actions *actions, double factor) {
    add_blend(actions, BLACK, factor);
}

void pf_add_contrast(pf_actions *actions, double factor) {
    add_blend(actions, MEAN_GREY, factor);
}

void pf_add_saturation(pf_actions *actions, double factor) {
    if (actions->form.type.channels == PF_RGB)
        add_blend(actions, OWN_GREY, factor);
}

void pf_add_sharpness(pf_actions *actions, double factor) {
    add_blend(actions, SMOOTHED, factor);
}
