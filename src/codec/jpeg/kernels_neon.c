#include "codec/jpeg/kernels.h"

#include "base/util.h"

#include <arm_neon.h>
#include <string.h>

/* Four lines' inputs `first` and `second`, each times its weight, added to `sum`. */
PF_INLINE int32x4_t weigh(int32x4_t sum, const int16x4_t in[8], size_t first, int first_weight,
                          size_t second, int second_weight) {
    if (first_weight == 32768)
        return vaddq_s32(sum, vshll_n_s16(in[first], 15));
    if (first_weight)
        sum = vmlal_n_s16(sum, in[first], (int16_t)first_weight);
    return second_weight ? vmlal_n_s16(sum, in[second], (int16_t)second_weight) : sum;
}

/* Four lines at once. The inputs are in the order 0 4 2 6 1 3 5 7. */
PF_INLINE void idct_pass(const int16x4_t in[8], uint32_t side, uint32_t shift, int16x4_t out[8]) {
    const int32x4_t zero = vdupq_n_s32(0);
    int32x4_t down = vdupq_n_s32(-(int)(shift + pf_jpeg_extra_shift(side)));
#define OUTPUTS(at, w0, w4, w2, w6, w1, w3, w5, w7)                                                \
    {                                                                                              \
        int32x4_t even = weigh(weigh(zero, in, 0, w0, 1, w4), in, 2, w2, 3, w6);                   \
        int32x4_t odd = weigh(weigh(zero, in, 4, w1, 5, w3), in, 6, w5, 7, w7);                    \
        out[at] = vqmovn_s32(vrshlq_s32(vaddq_s32(even, odd), down));                              \
        out[side - 1 - (at)] = vqmovn_s32(vrshlq_s32(vsubq_s32(even, odd), down));                 \
    }
    if (side == 8) {
        PF_JPEG_IDCT_8(OUTPUTS)
    } else if (side == 4) {
        PF_JPEG_IDCT_4(OUTPUTS)
    } else {
        PF_JPEG_IDCT_2(OUTPUTS)
    }
#undef OUTPUTS
    for (size_t i = side; i < 8; i++)
        out[i] = out[i % side];
}

PF_INLINE void transpose(const int16x4_t in[4], int16x4_t out[4]) {
    int16x4x2_t upper = vtrn_s16(in[0], in[1]), lower = vtrn_s16(in[2], in[3]);
    for (size_t i = 0; i < 2; i++) {
        int32x2x2_t both =
            vtrn_s32(vreinterpret_s32_s16(upper.val[i]), vreinterpret_s32_s16(lower.val[i]));
        out[i] = vreinterpret_s16_s32(both.val[0]);
        out[i + 2] = vreinterpret_s16_s32(both.val[1]);
    }
}

PF_INLINE void idct(int16_t *coefficients, int16_t dc, const uint16_t *quantisers, uint8_t *out,
                    size_t stride, uint32_t side) {
    int16x4_t in[2][8], rows[2][8];
    coefficients[0] = dc;
    for (size_t pair = 0; pair < 4; pair++) {
        int16x8x2_t values = vld2q_s16(coefficients + 16 * pair);
        int16x8x2_t steps = vld2q_s16((const int16_t *)quantisers + 16 * pair);
        for (size_t i = 0; i < 2; i++) {
            int16x8_t row = vreinterpretq_s16_u16(vmulq_u16(vreinterpretq_u16_s16(values.val[i]),
                                                            vreinterpretq_u16_s16(steps.val[i])));
            in[0][2 * pair + i] = vget_low_s16(row);
            in[1][2 * pair + i] = vget_high_s16(row);
        }
    }
    memset(coefficients, 0, PF_JPEG_COEFFICIENTS * sizeof *coefficients);
    for (size_t half = 0; half < 2; half++)
        idct_pass(in[half], side, PF_JPEG_COLUMN_SHIFT, rows[half]);
    for (size_t top = 0; top < side; top += 4) {
        int16x4_t columns[8], samples[8], lines[8];
        transpose(rows[0] + top, columns);
        transpose(rows[1] + top, columns + 4);
        idct_pass(columns, side, PF_JPEG_ROW_SHIFT, samples);
        transpose(samples, lines);
        transpose(samples + 4, lines + 4);
        for (size_t y = 0; y < PF_MIN(side, 4); y++) {
            uint8x8_t levels =
                veor_u8(vreinterpret_u8_s8(vqmovn_s16(vcombine_s16(lines[y], lines[y + 4]))),
                        vdup_n_u8(128));
            memcpy(out + (top + y) * stride, &levels, side);
        }
    }
}

PF_JPEG_DEFINE_IDCTS(idct)

static void blend_down(int16_t *out, const uint8_t *near, const uint8_t *far, size_t count) {
    for (size_t x = 0; x < count; x += 8)
        vst1q_u16((uint16_t *)out + x,
                  vmlal_u8(vmovl_u8(vld1_u8(far + x)), vld1_u8(near + x), vdup_n_u8(3)));
}

PF_INLINE int16x8_t widen(uint8x8_t samples) {
    return vreinterpretq_s16_u16(vmovl_u8(samples));
}

PF_INLINE int16x4_t green_of(int16x4_t cb, int16x4_t cr) {
    return vrshrn_n_s32(
        vmlal_n_s16(vmull_n_s16(cb, PF_JPEG_GREEN_FROM_CB), cr, PF_JPEG_GREEN_FROM_CR + 65536), 16);
}

/* Whole multiples are taken off the weights, so that they fit. */
PF_INLINE void store_pixels(uint8_t *out, const uint8_t *samples, int16x8_t cb, int16x8_t cr) {
    int16x8_t luma = widen(vld1_u8(samples));
    cb = vsubq_s16(cb, vdupq_n_s16(128));
    cr = vsubq_s16(cr, vdupq_n_s16(128));
    int16x8_t red = vqrdmulhq_n_s16(cr, (PF_JPEG_RED_FROM_CR - 65536) / 2);
    int16x8_t green = vcombine_s16(green_of(vget_low_s16(cb), vget_low_s16(cr)),
                                   green_of(vget_high_s16(cb), vget_high_s16(cr)));
    int16x8_t blue = vqrdmulhq_n_s16(cb, (PF_JPEG_BLUE_FROM_CB - 131072) / 2);
    uint8x8x3_t rgb = {{vqmovun_s16(vaddq_s16(vaddq_s16(luma, cr), red)),
                        vqmovun_s16(vaddq_s16(vsubq_s16(luma, cr), green)),
                        vqmovun_s16(vaddq_s16(vaddq_s16(luma, cb), vaddq_s16(cb, blue)))}};
    vst3_u8(out, rgb);
}

static void from_grey(uint8_t *out, const uint8_t *luma, size_t count) {
    for (size_t x = 0; x < count; x += 16) {
        uint8x16_t grey = vld1q_u8(luma + x);
        uint8x16x3_t rgb = {{grey, grey, grey}};
        vst3q_u8(out + 3 * x, rgb);
    }
}

static void from_full(uint8_t *out, const uint8_t *luma, const uint8_t *cb, const uint8_t *cr,
                      size_t count) {
    for (size_t x = 0; x < count; x += 8)
        store_pixels(out + 3 * x, luma + x, widen(vld1_u8(cb + x)), widen(vld1_u8(cr + x)));
}

PF_INLINE int16x8x2_t blend_across(const int16_t *row, const pf_jpeg_half_rows *how) {
    int16x8_t thrice = vmulq_n_s16(vld1q_s16(row), 3);
    int16x8_t even = vaddq_s16(vld1q_s16(row - how->reach), vdupq_n_s16(how->biases[0]));
    int16x8_t odd = vaddq_s16(vld1q_s16(row + how->reach), vdupq_n_s16(how->biases[1]));
    return vzipq_s16(vshrq_n_s16(vaddq_s16(thrice, even), 4),
                     vshrq_n_s16(vaddq_s16(thrice, odd), 4));
}

static void from_half(uint8_t *out, const uint8_t *luma, const pf_jpeg_half_rows *chroma,
                      size_t count) {
    const pf_jpeg_half_rows own = *chroma;
    for (size_t x = 0; x < count; x += 16) {
        int16x8x2_t cb = blend_across(own.cb + x / 2, &own),
                    cr = blend_across(own.cr + x / 2, &own);
        for (size_t i = 0; i < 2; i++)
            store_pixels(out + 3 * (x + 8 * i), luma + x + 8 * i, cb.val[i], cr.val[i]);
    }
}

const pf_jpeg_kernels pf_jpeg_kernels_neon = {PF_JPEG_IDCTS, blend_down, from_grey, from_full,
                                              from_half};
