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

/* A number with FACTOR_BITS of fraction, in two halves: 16-bit lanes do twice the work at once. */
typedef struct halves {
    int16_t whole;
    int16_t fraction;
} halves;

PF_INLINE halves halves_of(int32_t number) {
    return (halves){(int16_t)(number >> FACTOR_BITS), (int16_t)(number & ((1 << FACTOR_BITS) - 1))};
}

PF_INLINE uint8_t clamp(int16_t value) {
    int16_t positive = value < 0 ? 0 : value;
    return (uint8_t)(positive > UINT8_MAX ? UINT8_MAX : positive);
}

/* other + ((value - other) * factor >> FACTOR_BITS) */
PF_INLINE uint8_t mix(int16_t value, int16_t other, halves factor) {
    int16_t gap = (int16_t)(value - other), lifted = (int16_t)(gap * (1 << (16 - FACTOR_BITS)));
    return clamp((int16_t)(other + gap * factor.whole + (int16_t)(lifted * factor.fraction >> 16)));
}

/* (value * factor + offset) >> FACTOR_BITS */
PF_INLINE uint8_t scale(uint8_t value, halves factor, halves offset) {
    uint16_t upper = (uint16_t)(value * (factor.fraction >> 8));
    uint16_t lower = (uint16_t)(value * (factor.fraction & 0xff) + (offset.fraction & 0xff));
    uint16_t parts = (uint16_t)(upper + (lower >> 8) + (offset.fraction >> 8));
    return clamp((int16_t)(value * factor.whole + offset.whole + (parts >> (FACTOR_BITS - 8))));
}

/* In two loops, since only the first needs the channels apart. */
PF_INLINE void saturate_row(const uint8_t *in, size_t count, halves factor, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i += PF_RGB)
        out[i] = out[i + 1] = out[i + 2] = (uint8_t)pf_grey_of(in + i);
    for (size_t i = 0; i < count; i++)
        out[i] = mix(in[i], out[i], factor);
}

/* Smoothing gives a pixel 5 parts in 13, and each neighbour one. The edges stay as they are. */
PF_INLINE void sharpen_row(const pf_picture *input, int64_t y, size_t count, halves factor,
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
        out[i] = mix(in[i], (int16_t)(sum / 13), factor);
    }
}

PF_INLINE void blend_pixels(const pf_action *action, const pf_picture *input, void *scratch,
                            uint8_t *restrict out) {
    (void)scratch;
    blend how = *(const blend *)action->parameters;
    int64_t mean = how.target == MEAN_GREY ? mean_grey(input) : 0;
    halves factor = halves_of(how.factor);
    halves offset = halves_of((int32_t)(mean * ((1 << FACTOR_BITS) - how.factor) >> FACTOR_BITS));
    size_t count = (size_t)input->area.width * input->type.bytes;
    for (int64_t y = 0; y < input->area.height; y++, out += count) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        if (how.target == OWN_GREY)
            saturate_row(in, count, factor, out);
        else if (how.target == SMOOTHED)
            sharpen_row(input, y, count, factor, out);
        else
            for (size_t i = 0; i < count; i++)
                out[i] = scale(in[i], factor, offset);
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
