#include "ops/routines/patch.h"

#include "base/float16.h"

#include <math.h>
#include <string.h>

const pf_routine pf_patch_routine = {0};

enum { TILE = 1024 };

float pf_noise(uint64_t key, uint64_t number) {
    uint64_t bits = pf_mix(key + number * PF_GOLDEN_GAMMA);
    int32_t steps = (__builtin_popcountll(bits >> 16) - 24) * 65536 + (int32_t)(bits & 0xffff);
    return (float)(steps - 32768) * 0x1.26950ep-18f;
}

PF_INLINE float load_float(const void *values, pinfeed_dtype dtype, size_t at) {
    if (dtype == PINFEED_FLOAT32)
        return ((const float *)values)[at];
    uint16_t bits = ((const uint16_t *)values)[at];
    return dtype == PINFEED_FLOAT16 ? pf_from_float16(bits) : pf_from_bfloat16(bits);
}

PF_INLINE void store_float(void *values, pinfeed_dtype dtype, size_t at, float value) {
    if (dtype == PINFEED_FLOAT32)
        ((float *)values)[at] = value;
    else if (dtype == PINFEED_FLOAT16 || dtype == PINFEED_BFLOAT16)
        ((uint16_t *)values)[at] =
            dtype == PINFEED_FLOAT16 ? pf_to_float16(value) : pf_to_bfloat16(value);
    else
        pf_store_real(values, dtype, at, value);
}

static void erase_line(const pinfeed_patch_target *target, const pinfeed_patch *patch, uint32_t y) {
    for (uint64_t channel = 0; channel < target->channels; channel++) {
        size_t at = patch->row * target->row_stride + y * target->y_stride +
                    patch->x * target->x_stride + channel * target->channel_stride;
        float value = patch->values[PF_MIN(channel, PF_COUNT(patch->values) - 1)];
        uint64_t number = (channel * patch->height + y - patch->y) * patch->width;
        for (uint32_t x = 0; x < patch->width; x++, at += target->x_stride)
            store_float(target->buffer, target->dtype, at,
                        patch->kind == PINFEED_PATCH_NOISE ? pf_noise(patch->key, number + x)
                                                           : value);
    }
}

/* `before` holds the values of the row before, and is left with this row's. */
PF_INLINE void mix_values(void *restrict values, void *restrict before, pinfeed_dtype dtype,
                          size_t count, float own_share, float other_share) {
    for (size_t i = 0; i < count; i++) {
        float own = load_float(values, dtype, i);
        store_float(values, dtype, i, load_float(before, dtype, i) * other_share + own * own_share);
        store_float(before, dtype, i, own);
    }
}

PF_INLINE void mix_tile(void *values, void *before, pinfeed_dtype dtype, size_t count,
                        const float *shares) {
    if (dtype == PINFEED_FLOAT32)
        mix_values(values, before, PINFEED_FLOAT32, count, shares[0], shares[1]);
    else if (dtype == PINFEED_FLOAT16)
        mix_values(values, before, PINFEED_FLOAT16, count, shares[0], shares[1]);
    else
        mix_values(values, before, PINFEED_BFLOAT16, count, shares[0], shares[1]);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void
mix_tile_avx2(void *values, void *before, pinfeed_dtype dtype, size_t count, const float *shares) {
    mix_tile(values, before, dtype, count, shares);
}
#else
#define mix_tile_avx2 mix_tile
#endif

/* Each row takes from the one before it, so a tile goes down all rows with that one's old values.
 */
static void mix_run(const pinfeed_patch_target *target, const pinfeed_patch *patch, size_t start,
                    size_t length, const bool *spared) {
    _Alignas(64) uint8_t before[TILE * 16], own[TILE * 16];
    size_t size = pinfeed_dtype_size(target->dtype), row_bytes = target->row_stride * size;
    uint32_t last = target->rows - 1;
    while (last && spared && spared[last])
        last--;
    for (size_t done = 0; done < length; done += TILE) {
        size_t count = PF_MIN(length - done, TILE);
        uint8_t *values = (uint8_t *)target->buffer + (start + done) * size;
        memcpy(before, values + last * row_bytes, count * size);
        for (uint32_t row = 0; row <= last; row++, values += row_bytes) {
            if (spared && spared[row])
                continue;
            if (patch->kind == PINFEED_PATCH_PASTE) {
                memcpy(own, values, count * size);
                memcpy(values, before, count * size);
                memcpy(before, own, count * size);
            } else if (pf_cpu_has_avx2()) {
                mix_tile_avx2(values, before, target->dtype, count, patch->values);
            } else {
                mix_tile(values, before, target->dtype, count, patch->values);
            }
        }
    }
}

void pf_run_patch(const pinfeed_patch_target *target, const pinfeed_patch *patch, uint32_t first,
                  uint32_t count, const bool *spared_rows) {
    if (patch->kind < PINFEED_PATCH_BLEND) {
        for (uint32_t y = patch->y + first; count--; y++)
            erase_line(target, patch, y);
        return;
    }
    size_t planes = target->channels / target->x_stride, length = patch->width * target->x_stride;
    size_t joined = length == target->y_stride ? count : 1;
    for (size_t plane = 0; plane < planes; plane++)
        for (size_t line = first; line < first + count; line += joined)
            mix_run(target, patch,
                    plane * target->channel_stride + (patch->y + line) * target->y_stride +
                        patch->x * target->x_stride,
                    length * joined, spared_rows);
}

void pf_configure_mixing(void *config, const pinfeed_settings *arguments) {
    *(double *)config = pinfeed_settings_real(arguments, "alpha");
}

/* The logarithm of a gamma variate, by Marsaglia and Tsang's method. A small shape gives values
 * that no double holds. */
static double log_gamma_variate(pf_random *random, double shape) {
    double d = shape + 1 - 1.0 / 3, boost = log(1 - pf_random_unit(random)) / shape;
    for (;;) {
        double x = pf_normal(random), v = pow(1 + x / sqrt(9 * d), 3);
        if (v > 0 && log(1 - pf_random_unit(random)) < x * x / 2 + d - d * v + d * log(v))
            return log(d * v) + boost;
    }
}

double pf_draw_share(const void *config, pf_random *random) {
    double own = log_gamma_variate(random, *(const double *)config);
    return 1 / (1 + exp(log_gamma_variate(random, *(const double *)config) - own));
}
