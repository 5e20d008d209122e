/* The passes for NEON. Plain C takes short rows, and pixels that are not RGB. */
#include "ops/resample/passes.h"

#include "base/util.h"

#include <arm_neon.h>
#include <string.h>

/* A byte times a weight, less its last 8 bits, is the sum of its products with the weight's two
 * halves, of which only the lower loses anything. */
static inline uint16x8_t add_weighed(uint16x8_t sum, uint8x8_t bytes, uint16_t weight) {
    sum = vmlal_u8(sum, bytes, vdup_n_u8((uint8_t)(weight >> 8)));
    return vsraq_n_u16(sum, vmull_u8(bytes, vdup_n_u8((uint8_t)weight)), 8);
}

static void blend_rows(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                       const uint16_t *weights, size_t taps) {
    if (bytes < 16 || taps > PF_MAX_NARROW_TAPS) {
        pf_blend_rows_c(out, rows, stride, bytes, weights, taps);
        return;
    }
    for (size_t at = 0; at < bytes; at += 16) {
        at = PF_MIN(at, bytes - 16);
        uint16x8_t low = vdupq_n_u16(0), high = low;
        for (size_t tap = 0; tap < taps; tap++) {
            uint8x16_t row = vld1q_u8(rows + tap * stride + at);
            low = add_weighed(low, vget_low_u8(row), weights[tap]);
            high = add_weighed(high, vget_high_u8(row), weights[tap]);
        }
        vst1q_u8(out + at, vcombine_u8(vrshrn_n_u16(low, 8), vrshrn_n_u16(high, 8)));
    }
}

static inline int16x8_t widen(uint8x8_t bytes) {
    return vreinterpretq_s16_u16(vmovl_u8(bytes));
}

static inline uint8x8_t levels_of(int32x4_t first, int32x4_t second) {
    return vqmovn_u16(vcombine_u16(vqrshrun_n_s32(first, PF_SIGNED_WEIGHT_BITS),
                                   vqrshrun_n_s32(second, PF_SIGNED_WEIGHT_BITS)));
}

static void blend_signed_rows(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                              const int16_t *weights, size_t taps) {
    if (bytes < 16) {
        pf_blend_signed_rows_c(out, rows, stride, bytes, weights, taps);
        return;
    }
    for (size_t at = 0; at < bytes; at += 16) {
        at = PF_MIN(at, bytes - 16);
        int32x4_t sums[4] = {vdupq_n_s32(0), vdupq_n_s32(0), vdupq_n_s32(0), vdupq_n_s32(0)};
        for (size_t tap = 0; tap < taps; tap++) {
            uint8x16_t row = vld1q_u8(rows + tap * stride + at);
            int16x8_t low = widen(vget_low_u8(row)), high = widen(vget_high_u8(row));
            sums[0] = vmlal_n_s16(sums[0], vget_low_s16(low), weights[tap]);
            sums[1] = vmlal_high_n_s16(sums[1], low, weights[tap]);
            sums[2] = vmlal_n_s16(sums[2], vget_low_s16(high), weights[tap]);
            sums[3] = vmlal_high_n_s16(sums[3], high, weights[tap]);
        }
        vst1q_u8(out + at, vcombine_u8(levels_of(sums[0], sums[1]), levels_of(sums[2], sums[3])));
    }
}

/* Two taps. The sums are for R, G and B, and one more that nobody reads. */
static inline int32x4_t add_pair(int32x4_t sums, const uint8_t *pixels, const int16_t *weights) {
    int16x8_t both = widen(vld1_u8(pixels));
    sums = vmlal_n_s16(sums, vget_low_s16(both), weights[0]);
    return vmlal_n_s16(sums, vget_low_s16(vextq_s16(both, both, PF_RGB)), weights[1]);
}

static void blend_columns(uint8_t *const out[2], const uint8_t *const in[2],
                          const pf_filter *filter) {
    if (filter->channels != PF_RGB) {
        pf_blend_columns_c(out, in, filter);
        return;
    }
    const uint8_t *upper = in[0], *lower = in[1];
    uint8_t *upper_out = out[0], *lower_out = out[1];
    const pf_filter own = *filter;
    for (size_t x = 0; x < own.count; x++) {
        const int16_t *weights = (const int16_t *)own.weights + x * own.stride;
        int32x4_t above = vdupq_n_s32(0), below = above;
        for (size_t tap = 0; tap < own.max_taps; tap += 2) {
            above = add_pair(above, upper + (own.starts[x] + tap) * PF_RGB, weights + tap);
            below = add_pair(below, lower + (own.starts[x] + tap) * PF_RGB, weights + tap);
        }
        uint8_t levels[8];
        vst1_u8(levels, levels_of(above, below));
        memcpy(upper_out + x * PF_RGB, levels, PF_RGB);
        memcpy(lower_out + x * PF_RGB, levels + 4, PF_RGB);
    }
}

const pf_resize_passes pf_resize_passes_neon = {.blend_rows = blend_rows,
                                                .blend_signed_rows = blend_signed_rows,
                                                .blend_columns = blend_columns};
