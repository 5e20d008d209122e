#include "ops/resample/passes.h"

#include "base/util.h"

#include <string.h>

enum { STRIP_BYTES = 256 };

void pf_blend_rows_c(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                     const uint16_t *weights, size_t taps) {
    unsigned dropped = taps <= PF_MAX_NARROW_TAPS ? 8 : 0;
    unsigned fraction = PF_ROW_WEIGHT_BITS - dropped;
    /* Strips keep the inner loops simple enough for a compiler to vectorise. */
    for (size_t at = 0; at < bytes; at += STRIP_BYTES) {
        size_t length = PF_MIN(bytes - at, STRIP_BYTES);
        uint32_t sums[STRIP_BYTES];
        for (size_t i = 0; i < length; i++)
            sums[i] = 1u << (fraction - 1);
        for (size_t tap = 0; tap < taps; tap++) {
            const uint8_t *row = rows + tap * stride + at;
            for (size_t i = 0; i < length; i++)
                sums[i] += (uint32_t)row[i] * weights[tap] >> dropped;
        }
        for (size_t i = 0; i < length; i++)
            out[at + i] = (uint8_t)(sums[i] >> fraction);
    }
}

static inline uint8_t level_of(int32_t sum) {
    int32_t level = (sum + (1 << (PF_SIGNED_WEIGHT_BITS - 1))) >> PF_SIGNED_WEIGHT_BITS;
    return (uint8_t)PF_MIN(PF_MAX(level, 0), UINT8_MAX);
}

void pf_blend_signed_rows_c(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                            const int16_t *weights, size_t taps) {
    for (size_t at = 0; at < bytes; at += STRIP_BYTES) {
        size_t length = PF_MIN(bytes - at, STRIP_BYTES);
        int32_t sums[STRIP_BYTES];
        memset(sums, 0, length * sizeof *sums);
        for (size_t tap = 0; tap < taps; tap++) {
            const uint8_t *row = rows + tap * stride + at;
            for (size_t i = 0; i < length; i++)
                sums[i] += row[i] * weights[tap];
        }
        for (size_t i = 0; i < length; i++)
            out[at + i] = level_of(sums[i]);
    }
}

/* Up to three channels at a time, whose sums then stay in registers. */
static inline void blend_channels(uint8_t *out, const uint8_t *in, const pf_filter *filter,
                                  size_t channels, size_t at_once) {
    for (size_t x = 0; x < filter->count; x++, out += channels) {
        const uint8_t *pixel = in + filter->starts[x] * channels;
        const int16_t *weights = (const int16_t *)filter->weights + x * filter->stride;
        int32_t sums[PF_RGB] = {0};
        for (size_t tap = 0; tap < filter->taps[x]; tap++, pixel += channels)
            for (size_t i = 0; i < at_once; i++)
                sums[i] += pixel[i] * weights[tap];
        for (size_t i = 0; i < at_once; i++)
            out[i] = level_of(sums[i]);
    }
}

void pf_blend_columns_c(uint8_t *const out[2], const uint8_t *const in[2],
                        const pf_filter *filter) {
    for (size_t row = 0; row < 2; row++)
        if (filter->channels == PF_RGB)
            blend_channels(out[row], in[row], filter, PF_RGB, PF_RGB);
        else
            for (size_t i = 0; i < filter->channels; i++)
                blend_channels(out[row] + i, in[row] + i, filter, filter->channels, 1);
}

/* A tap with no weight is passed over, so that a NaN does not spread through it. */
#define WIDE_ROWS(name, type, weight)                                                              \
    static void name(uint8_t *out, const uint8_t *rows, size_t stride, size_t count,               \
                     const weight *weights, size_t taps) {                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            double sum = 0, total = 0;                                                             \
            for (size_t tap = 0; tap < taps; total += weights[tap++]) {                            \
                type value;                                                                        \
                memcpy(&value, rows + tap * stride + i * sizeof value, sizeof value);              \
                sum += weights[tap] ? (double)value * weights[tap] : 0;                            \
            }                                                                                      \
            ((float *)out)[i] = (float)(sum / total);                                              \
        }                                                                                          \
    }

#define WIDE_PASSES(type)                                                                          \
    WIDE_ROWS(blend_##type##_rows, type, uint16_t)                                                 \
    WIDE_ROWS(blend_##type##_signed_rows, type, int16_t)                                           \
    static void blend_##type##_columns(uint8_t *const out[2], const uint8_t *const in[2],          \
                                       const pf_filter *filter) {                                  \
        for (size_t row = 0; row < 2; row++)                                                       \
            for (size_t i = 0; i < filter->count * filter->channels; i++) {                        \
                type value = to_##type(blend_floats((const float *)in[row], filter, i));           \
                memcpy(out[row] + i * sizeof value, &value, sizeof value);                         \
            }                                                                                      \
    }                                                                                              \
    const pf_resize_passes pf_resize_passes_##type = {                                             \
        blend_##type##_rows, blend_##type##_signed_rows, .blend_columns = blend_##type##_columns}

/* The `at`th value of a resized row. */
static double blend_floats(const float *in, const pf_filter *filter, size_t at) {
    size_t x = at / filter->channels;
    const int16_t *weights = (const int16_t *)filter->weights + x * filter->stride;
    double sum = 0;
    in += filter->starts[x] * filter->channels + at % filter->channels;
    for (size_t tap = 0; tap < filter->taps[x]; tap++)
        sum += weights[tap] ? (double)in[tap * filter->channels] * weights[tap] : 0;
    return sum / (1 << PF_SIGNED_WEIGHT_BITS);
}

static uint16_t to_uint16_t(double value) {
    return (uint16_t)PF_MIN(PF_MAX(value + 0.5, 0.0), (double)UINT16_MAX);
}

static float to_float(double value) {
    return (float)value;
}

WIDE_PASSES(uint16_t);
WIDE_PASSES(float);

const pf_resize_passes pf_resize_passes_c = {pf_blend_rows_c, pf_blend_signed_rows_c,
                                             .blend_columns = pf_blend_columns_c};
