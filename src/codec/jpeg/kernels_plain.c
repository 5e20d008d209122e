#include "codec/jpeg/kernels.h"

#include "base/util.h"

#include <string.h>

PF_INLINE void idct(int16_t *coefficients, int16_t dc, const uint16_t *quantisers, uint8_t *out,
                    size_t stride, uint32_t side) {
    uint32_t in[8];
    int32_t columns[8][8], samples[8];
    coefficients[0] = dc;
    for (uint32_t x = 0; x < 8; x++) {
        for (uint32_t y = 0; y < 8; y++)
            in[y] = (uint32_t)coefficients[pf_jpeg_place(y, x)] * quantisers[pf_jpeg_place(y, x)];
        pf_jpeg_idct_line(in, side, PF_JPEG_COLUMN_SHIFT, columns[x]);
    }
    for (uint32_t y = 0; y < side; y++) {
        for (uint32_t x = 0; x < 8; x++)
            in[x] = (uint32_t)columns[x][y];
        pf_jpeg_idct_line(in, side, PF_JPEG_ROW_SHIFT, samples);
        for (uint32_t x = 0; x < side; x++)
            out[y * stride + x] = pf_jpeg_level(samples[x] + 128);
    }
    memset(coefficients, 0, PF_JPEG_COEFFICIENTS * sizeof *coefficients);
}

PF_JPEG_DEFINE_IDCTS(idct)

static void blend_down(int16_t *out, const uint8_t *near, const uint8_t *far, size_t count) {
    for (size_t x = 0; x < count; x++)
        out[x] = (int16_t)(3 * near[x] + far[x]);
}

static void from_grey(uint8_t *out, const uint8_t *luma, size_t count) {
    for (size_t x = 0; x < count; x++)
        memset(out + 3 * x, luma[x], 3);
}

static void from_full(uint8_t *out, const uint8_t *luma, const uint8_t *cb, const uint8_t *cr,
                      size_t count) {
    for (size_t x = 0; x < count; x++)
        pf_jpeg_colour(luma[x], cb[x], cr[x], out + 3 * x);
}

static void from_half(uint8_t *out, const uint8_t *luma, const pf_jpeg_half_rows *chroma,
                      size_t count) {
    for (size_t x = 0; x < count; x++) {
        const int16_t *cb = chroma->cb + x / 2, *cr = chroma->cr + x / 2;
        ptrdiff_t side = x % 2 ? chroma->reach : -chroma->reach;
        pf_jpeg_colour(luma[x], (3 * *cb + cb[side] + chroma->biases[x % 2]) >> 4,
                       (3 * *cr + cr[side] + chroma->biases[x % 2]) >> 4, out + 3 * x);
    }
}

const pf_jpeg_kernels pf_jpeg_kernels_plain = {PF_JPEG_IDCTS, blend_down, from_grey, from_full,
                                               from_half};
