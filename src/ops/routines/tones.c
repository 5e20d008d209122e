/* Routines that spread each channel's values, by a table that they make from its histogram. */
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
static void spread_tones(const pf_action *action, const pf_picture *input, void *scratch,
                         uint8_t *restrict out) {
    bool equalises = *(const int32_t *)action->parameters;
    if (input->type.channels == PF_RGB)
        spread(equalises, input, PF_RGB, scratch, out);
    else
        spread(equalises, input, input->type.channels, scratch, out);
}

static size_t scratch_bytes(const pf_action *action) {
    return action->output.type.channels * sizeof(channel_tones);
}

static void add_passes(const pf_action *action, pf_passes *passes) {
    pf_add_pass(passes, (pf_pass){.kernel = PF_KERNEL_tones, .summarises = true},
                action->parameters, sizeof(int32_t));
}

static const pf_routine routine = {
    .plain = spread_tones, .scratch_bytes = scratch_bytes, .add_passes = add_passes};

void pf_add_autocontrast(pf_actions *actions) {
    pf_add_routine(actions, &routine, &(int32_t){false}, sizeof(int32_t));
}

void pf_add_equalize(pf_actions *actions) {
    pf_add_routine(actions, &routine, &(int32_t){true}, sizeof(int32_t));
}
