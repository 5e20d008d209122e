/* Routines that spread each channel's values, by a table that they make from its histogram. */
#include "base/util.h"
#include "ops/pass.h"
#include "ops/routines/colour.h"

#include <string.h>

enum { LEVELS = 256 };

typedef struct channel_tones {
    uint32_t counts[LEVELS];
    uint8_t table[LEVELS];
} channel_tones;

static void stretch(channel_tones *tones, uint32_t low, uint32_t high) {
    for (uint32_t level = low; level <= high; level++)
        tones->table[level] = (uint8_t)(high > low ? (level - low) * 255 / (high - low) : level);
}

static void flatten(channel_tones *tones, uint32_t low, uint32_t high, uint32_t pixels) {
    uint32_t step = (pixels - tones->counts[high]) / 255, below = step / 2;
    for (uint32_t level = low; level <= high; below += tones->counts[level++])
        tones->table[level] = pf_saturate((int32_t)(step ? below / step : level));
}

PF_INLINE void spread(bool equalises, const pf_picture *input, size_t channels,
                      channel_tones *restrict tones, uint8_t *restrict out) {
    size_t count = (size_t)input->area.width * channels;
    memset(tones, 0, channels * sizeof *tones);
    for (int64_t y = 0; y < input->area.height; y++) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        for (size_t i = 0; i < count; i += channels)
            for (size_t channel = 0; channel < channels; channel++)
                tones[channel].counts[in[i + channel]]++;
    }
    for (size_t channel = 0; channel < channels; channel++) {
        uint8_t low = 0, high = LEVELS - 1;
        while (!tones[channel].counts[low])
            low++;
        while (!tones[channel].counts[high])
            high--;
        if (equalises)
            flatten(&tones[channel], low, high, (uint32_t)(input->area.width * input->area.height));
        else
            stretch(&tones[channel], low, high);
    }
    for (int64_t y = 0; y < input->area.height; y++, out += count) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        for (size_t i = 0; i < count; i += channels)
            for (size_t channel = 0; channel < channels; channel++)
                out[i + channel] = tones[channel].table[in[i + channel]];
    }
}

/* Counting and looking up gain nothing from SIMD. */
static void spread_tones_plain(const pf_action *action, const pf_picture *input, void *scratch,
                               uint8_t *restrict out) {
    bool equalises = *(const int32_t *)action->parameters;
    if (input->type.channels == PF_RGB)
        spread(equalises, input, PF_RGB, scratch, out);
    else
        spread(equalises, input, input->type.channels, scratch, out);
}

#ifdef __x86_64__
/* Autocontrast needs only each channel's extremes, and its table is a product. So it works on
 * blocks of values, in which each lane always holds the same channel. */
enum { LANES = 96 };

typedef struct lanes {
    uint8_t low[LANES], high[LANES];
    uint16_t whole[LANES], fraction[LANES]; /* of the gain, which is exact enough with 16 bits */
} lanes;

PF_INLINE void widen_lanes(lanes *restrict self, const uint8_t *in, size_t count) {
    for (size_t i = 0; i < count; i++) {
        self->low[i] = PF_MIN(self->low[i], in[i]);
        self->high[i] = PF_MAX(self->high[i], in[i]);
    }
}

PF_INLINE void set_gains(lanes *self, size_t channel, size_t channels) {
    uint8_t low = UINT8_MAX, high = 0;
    for (size_t i = channel; i < LANES; i += channels) {
        low = PF_MIN(low, self->low[i]);
        high = PF_MAX(high, self->high[i]);
    }
    uint32_t gain = high > low ? (uint32_t)pf_divide_up(255 << 16, high - low) : 1 << 16;
    for (size_t i = channel; i < LANES; i += channels) {
        self->low[i] = high > low ? low : 0;
        self->whole[i] = (uint16_t)(gain >> 16);
        self->fraction[i] = (uint16_t)gain;
    }
}

PF_INLINE void stretch_lanes(const lanes *self, const uint8_t *in, size_t count,
                             uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint16_t level = (uint8_t)(in[i] - self->low[i]);
        out[i] = (uint8_t)(level * self->whole[i] +
                           (uint16_t)((uint32_t)level * self->fraction[i] >> 16));
    }
}

__attribute__((target("avx2"))) static void spread_tones_avx2(const pf_action *action,
                                                              const pf_picture *input,
                                                              void *scratch,
                                                              uint8_t *restrict out) {
    size_t channels = input->type.channels, count = (size_t)input->area.width * channels;
    if (*(const int32_t *)action->parameters || LANES % channels || input->stride != count) {
        spread_tones_plain(action, input, scratch, out);
        return;
    }
    const uint8_t *in = input->pixels;
    size_t total = count * (size_t)input->area.height, rest = total % LANES, last = total - rest;
    lanes self = {0};
    memset(self.low, UINT8_MAX, sizeof self.low);
    for (size_t at = 0; at < last; at += LANES)
        widen_lanes(&self, in + at, LANES);
    widen_lanes(&self, in + last, rest);
    for (size_t channel = 0; channel < channels; channel++)
        set_gains(&self, channel, channels);
    for (size_t at = 0; at < last; at += LANES)
        stretch_lanes(&self, in + at, LANES, out + at);
    stretch_lanes(&self, in + last, rest, out + last);
}
#endif

static size_t scratch_bytes(const pf_action *action) {
    return action->output.type.channels * sizeof(channel_tones);
}

static void add_passes(const pf_action *action, pf_passes *passes) {
    pf_add_pass(passes, (pf_pass){.kernel = PF_KERNEL_tones, .summarises = true},
                action->parameters, sizeof(int32_t));
}

static const pf_routine routine = {PF_VARIANTS(spread_tones), .scratch_bytes = scratch_bytes,
                                   .add_passes = add_passes};

void pf_add_autocontrast(pf_actions *actions) {
    pf_add_routine(actions, &routine, &(int32_t){false}, sizeof(int32_t));
}

void pf_add_equalize(pf_actions *actions) {
    pf_add_routine(actions, &routine, &(int32_t){true}, sizeof(int32_t));
}
