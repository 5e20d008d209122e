/* The IDCT, upsampling and colours, with the constants and the rounding that give libjpeg's default
 * pixels. This file is both C and OpenCL C, and every SIMD variant must equal it.
 *
 * Sums are unsigned, so that any coefficients are harmless. The results are libjpeg's for blocks
 * within PF_JPEG_LARGEST_NORM. */
#ifndef PF_CODEC_JPEG_ARITHMETIC_H
#define PF_CODEC_JPEG_ARITHMETIC_H

#ifndef __OPENCL_VERSION__
#include <stdint.h>
#endif

enum {
    /* Of a block's dequantised coefficients. Pixels give at most 1,024, before rounding. From 2,048
     * on, libjpeg's vector code can overflow, in ways that differ between CPUs. */
    PF_JPEG_LARGEST_NORM = 2000,
    PF_JPEG_COLUMN_SHIFT = 11,
    PF_JPEG_ROW_SHIFT = 18
};

/* For each of the first half of a pass's outputs, the weights of the inputs 0 4 2 6 1 3 5 7. The
 * second half mirrors it, with the odd inputs subtracted. */
#define PF_JPEG_IDCT_8(X)                                                                          \
    X(0, 8192, 8192, 10703, 4433, 11363, 9633, 6437, 2260)                                         \
    X(1, 8192, -8192, 4433, -10704, 9633, -2259, -11362, -6436)                                    \
    X(2, 8192, -8192, -4433, 10704, 6437, -11362, 2261, 9633)                                      \
    X(3, 8192, 8192, -10703, -4433, 2260, -6436, 9633, -11363)
#define PF_JPEG_IDCT_4(X)                                                                          \
    X(0, 16384, 0, 15137, -6270, 20995, 7373, -4926, -4176)                                        \
    X(1, 16384, 0, -15137, 6270, 8697, -17799, 11893, -1730)
#define PF_JPEG_IDCT_2(X) X(0, 32768, 0, 0, 0, 29692, -10426, 6967, -5906)

/* The smaller transforms have larger weights. */
static inline uint32_t pf_jpeg_extra_shift(uint32_t side) {
    return side == 4 ? 1 : side == 2 ? 2 : 0;
}

/* One pass: `side` outputs from eight inputs in their natural order. */
static inline void pf_jpeg_idct_line(const uint32_t in[8], uint32_t side, uint32_t shift,
                                     int32_t out[8]) {
    shift += pf_jpeg_extra_shift(side);
    uint32_t half_unit = 1u << (shift - 1);
#define PF_OUTPUTS(at, w0, w4, w2, w6, w1, w3, w5, w7)                                             \
    {                                                                                              \
        uint32_t even = in[0] * (w0) + in[4] * (w4) + in[2] * (w2) + in[6] * (w6) + half_unit;     \
        uint32_t odd = in[1] * (w1) + in[3] * (w3) + in[5] * (w5) + in[7] * (w7);                  \
        out[at] = (int32_t)(even + odd) >> shift;                                                  \
        out[side - 1 - (at)] = (int32_t)(even - odd) >> shift;                                     \
    }
    if (side == 8) {
        PF_JPEG_IDCT_8(PF_OUTPUTS)
    } else if (side == 4) {
        PF_JPEG_IDCT_4(PF_OUTPUTS)
    } else if (side == 2) {
        PF_JPEG_IDCT_2(PF_OUTPUTS)
    } else {
        out[0] = (int32_t)(in[0] * 8192 + half_unit) >> shift;
    }
#undef PF_OUTPUTS
}

static inline uint8_t pf_jpeg_level(int32_t value) {
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

/* Chroma is blended down first, into four times its level, and then across. Ties go up and down in
 * turn, with one pattern for 4:2:0 and another for 4:2:2. */
static inline int32_t pf_jpeg_blend_bias(uint32_t shift_y, uint32_t is_odd) {
    return is_odd ? (shift_y ? 7 : 8) : (shift_y ? 8 : 4);
}

/* With 16 bits of fraction. */
enum {
    PF_JPEG_RED_FROM_CR = 91881,
    PF_JPEG_GREEN_FROM_CB = -22554,
    PF_JPEG_GREEN_FROM_CR = -46802,
    PF_JPEG_BLUE_FROM_CB = 116130
};

static inline void pf_jpeg_colour(int32_t luma, int32_t cb, int32_t cr, uint8_t rgb[3]) {
    cb -= 128;
    cr -= 128;
    rgb[0] = pf_jpeg_level(luma + ((cr * PF_JPEG_RED_FROM_CR + 32768) >> 16));
    rgb[1] = pf_jpeg_level(
        luma + ((cb * PF_JPEG_GREEN_FROM_CB + cr * PF_JPEG_GREEN_FROM_CR + 32768) >> 16));
    rgb[2] = pf_jpeg_level(luma + ((cb * PF_JPEG_BLUE_FROM_CB + 32768) >> 16));
}

#endif
