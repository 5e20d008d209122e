/* The pass down, for vectors as wide as the including file's flags allow. */
#ifndef PF_OPS_RESAMPLE_ROWS_X86_H
#define PF_OPS_RESAMPLE_ROWS_X86_H

#include "ops/resample/passes.h"

#include <immintrin.h>
#include <string.h>

/* Inlining with a constant number of taps unrolls the loops over them. */
#define SPECIALISED static inline __attribute__((always_inline))

#ifdef __AVX512BW__
typedef __m512i vector;
#define V(operation) _mm512_##operation
#define SHORT_ROW_PASSES pf_resize_passes_avx2
#else
typedef __m256i vector;
#define V(operation) _mm256_##operation
#define SHORT_ROW_PASSES pf_resize_passes_c
#endif

SPECIALISED vector load(const uint8_t *from) {
    vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

SPECIALISED void store(uint8_t *to, vector bytes) {
    memcpy(to, &bytes, sizeof bytes);
}

/* Even and odd bytes are summed apart, each in the top of a 16-bit lane, so nothing is shuffled. */
SPECIALISED vector blend_bytes(const uint8_t *rows, size_t stride, const vector *weights,
                               size_t taps) {
    const vector top = V(set1_epi16)(-256);
    vector even = V(set1_epi16)(128), odd = even;
    for (size_t tap = 0; tap < taps; tap++) {
        vector bytes = load(rows + tap * stride);
        even = V(add_epi16)(even, V(mulhi_epu16)(V(slli_epi16)(bytes, 8), weights[tap]));
        odd = V(add_epi16)(odd, V(mulhi_epu16)(bytes & top, weights[tap]));
    }
    return V(srli_epi16)(even, 8) | (odd & top);
}

SPECIALISED void blend_rows_with(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                                 const uint16_t *weights, size_t taps) {
    vector wide[PF_MAX_NARROW_TAPS];
    for (size_t tap = 0; tap < taps; tap++)
        wide[tap] = V(set1_epi16)((short)weights[tap]);
    size_t last = bytes - sizeof(vector);
    for (size_t at = 0; at < last; at += sizeof(vector))
        store(out + at, blend_bytes(rows + at, stride, wide, taps));
    store(out + last, blend_bytes(rows + last, stride, wide, taps));
}

static void blend_rows(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                       const uint16_t *weights, size_t taps) {
    if (bytes < sizeof(vector) || taps > PF_MAX_NARROW_TAPS) {
        SHORT_ROW_PASSES.blend_rows(out, rows, stride, bytes, weights, taps);
        return;
    }
    switch (taps) {
    case 2: blend_rows_with(out, rows, stride, bytes, weights, 2); break;
    case 3: blend_rows_with(out, rows, stride, bytes, weights, 3); break;
    case 4: blend_rows_with(out, rows, stride, bytes, weights, 4); break;
    default: blend_rows_with(out, rows, stride, bytes, weights, taps); break;
    }
}

/* From sums of signed weights to 16-bit levels. It saturates above 256. */
SPECIALISED vector levels_of(vector first, vector second) {
    vector with_7_bits = V(packs_epi32)(V(srai_epi32)(first, PF_SIGNED_WEIGHT_BITS - 7),
                                        V(srai_epi32)(second, PF_SIGNED_WEIGHT_BITS - 7));
    return V(mulhrs_epi16)(with_7_bits, V(set1_epi16)(1 << 8));
}

/* Two rows at a time, side by side. An odd last one is paired with itself, at no weight. */
SPECIALISED vector blend_signed(const uint8_t *rows, size_t stride, const int16_t *weights,
                                size_t taps) {
    const vector zero = {0};
    vector sums[4] = {zero, zero, zero, zero};
    for (size_t tap = 0; tap < taps; tap += 2, rows += 2 * stride) {
        int32_t pair;
        memcpy(&pair, weights + tap, sizeof pair);
        vector both = V(set1_epi32)(pair);
        vector upper = load(rows), lower = load(tap + 1 < taps ? rows + stride : rows);
        vector halves[2] = {V(unpacklo_epi8)(upper, lower), V(unpackhi_epi8)(upper, lower)};
        for (size_t i = 0; i < 2; i++) {
            sums[2 * i] =
                V(add_epi32)(sums[2 * i], V(madd_epi16)(V(unpacklo_epi8)(halves[i], zero), both));
            sums[2 * i + 1] = V(add_epi32)(sums[2 * i + 1],
                                           V(madd_epi16)(V(unpackhi_epi8)(halves[i], zero), both));
        }
    }
    return V(packus_epi16)(levels_of(sums[0], sums[1]), levels_of(sums[2], sums[3]));
}

SPECIALISED void blend_signed_rows_with(uint8_t *restrict out, const uint8_t *rows, size_t stride,
                                        size_t bytes, const int16_t *weights, size_t taps) {
    size_t last = bytes - sizeof(vector);
    for (size_t at = 0; at < last; at += sizeof(vector))
        store(out + at, blend_signed(rows + at, stride, weights, taps));
    store(out + last, blend_signed(rows + last, stride, weights, taps));
}

static void blend_signed_rows(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                              const int16_t *weights, size_t taps) {
    if (bytes < sizeof(vector)) {
        SHORT_ROW_PASSES.blend_signed_rows(out, rows, stride, bytes, weights, taps);
        return;
    }
    switch (taps) {
    case 4: blend_signed_rows_with(out, rows, stride, bytes, weights, 4); break;
    case 5: blend_signed_rows_with(out, rows, stride, bytes, weights, 5); break;
    case 6: blend_signed_rows_with(out, rows, stride, bytes, weights, 6); break;
    default: blend_signed_rows_with(out, rows, stride, bytes, weights, taps); break;
    }
}

#endif
