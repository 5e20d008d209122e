#include "ops/resample/passes.h"

#include "base/cpu.h"
#include "base/util.h"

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

static void blend_columns_of_row(uint8_t *out, const uint8_t *in, const pf_filter *filter) {
    const uint32_t half = 1u << (PF_COLUMN_WEIGHT_BITS - 1);
    for (size_t x = 0; x < filter->count; x++, out += PF_RGB) {
        const uint8_t *pixel = in + filter->starts[x] * PF_RGB;
        const uint16_t *weights = filter->weights + x * filter->stride;
        uint32_t red = half, green = half, blue = half;
        for (size_t tap = 0; tap < filter->taps[x]; tap++, pixel += PF_RGB) {
            red += (uint32_t)pixel[0] * weights[tap];
            green += (uint32_t)pixel[1] * weights[tap];
            blue += (uint32_t)pixel[2] * weights[tap];
        }
        out[0] = (uint8_t)(red >> PF_COLUMN_WEIGHT_BITS);
        out[1] = (uint8_t)(green >> PF_COLUMN_WEIGHT_BITS);
        out[2] = (uint8_t)(blue >> PF_COLUMN_WEIGHT_BITS);
    }
}

void pf_blend_columns_c(uint8_t *const out[2], const uint8_t *const in[2],
                        const pf_filter *filter) {
    blend_columns_of_row(out[0], in[0], filter);
    blend_columns_of_row(out[1], in[1], filter);
}

const pf_resize_passes pf_resize_passes_c = {pf_blend_rows_c, pf_blend_columns_c};

const pf_resize_passes *pf_best_resize_passes(void) {
#ifdef __x86_64__
    if (pf_cpu_has_avx2())
        return &pf_resize_passes_avx2;
#endif
    return &pf_resize_passes_c;
}
