#include "codec/jpeg/kernels.h"

#include "base/util.h"

#include <immintrin.h>
#include <string.h>

PF_INLINE __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

/* The first of each pair of values times one weight, plus the second times another. */
PF_INLINE __m256i weigh(__m256i pairs, int first, int second) {
    if (first == 32768)
        return _mm256_srai_epi32(_mm256_slli_epi32(pairs, 16), 1);
    if (!first && !second)
        return _mm256_setzero_si256();
    return _mm256_madd_epi16(pairs,
                             _mm256_set1_epi32((int)((unsigned)second << 16 | (first & 0xffff))));
}

/* Eight lines at once. The inputs are the pairs 0 4, 2 6, 1 3 and 5 7. */
PF_INLINE void idct_pass(const __m256i in[4], uint32_t side, uint32_t shift, int offset,
                         __m256i out[8]) {
    shift += pf_jpeg_extra_shift(side);
    __m256i rounding = _mm256_set1_epi32((2 * offset + 1) << (shift - 1));
#define OUTPUTS(at, w0, w4, w2, w6, w1, w3, w5, w7)                                                \
    {                                                                                              \
        __m256i even = _mm256_add_epi32(weigh(in[0], w0, w4), rounding);                           \
        __m256i odd = _mm256_add_epi32(weigh(in[2], w1, w3), weigh(in[3], w5, w7));                \
        even = (w2) < 0 ? _mm256_sub_epi32(even, weigh(in[1], -(w2), -(w6)))                       \
                        : _mm256_add_epi32(even, weigh(in[1], w2, w6));                            \
        out[at] = _mm256_srai_epi32(_mm256_add_epi32(even, odd), (int)shift);                      \
        out[side - 1 - (at)] = _mm256_srai_epi32(_mm256_sub_epi32(even, odd), (int)shift);         \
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

/* From a vector for each row, to one for each pair of columns. */
PF_INLINE void pair_columns(const __m256i rows[8], __m256i pairs[4]) {
    __m256i firsts[2], seconds[2];
    for (size_t i = 0; i < 2; i++) {
        __m256 upper = _mm256_castsi256_ps(_mm256_packs_epi32(rows[4 * i], rows[4 * i + 1]));
        __m256 lower = _mm256_castsi256_ps(_mm256_packs_epi32(rows[4 * i + 2], rows[4 * i + 3]));
        firsts[i] = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, 0x88));
        seconds[i] = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, 0xdd));
    }
    pairs[0] = _mm256_permute2x128_si256(firsts[0], firsts[1], 0x20);
    pairs[1] = _mm256_permute2x128_si256(seconds[0], seconds[1], 0x20);
    pairs[2] = _mm256_permute2x128_si256(firsts[0], firsts[1], 0x31);
    pairs[3] = _mm256_permute2x128_si256(seconds[0], seconds[1], 0x31);
}

/* Four columns' bytes, as four for each row. */
PF_INLINE __m256i rows_of(const __m256i columns[4]) {
    const __m256i transpose = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    return _mm256_shuffle_epi8(_mm256_packus_epi16(_mm256_packs_epi32(columns[0], columns[1]),
                                                   _mm256_packs_epi32(columns[2], columns[3])),
                               transpose);
}

PF_INLINE void store_two_rows(uint8_t *out, size_t stride, __m128i rows) {
    _mm_storel_epi64((__m128i *)out, rows);
    _mm_storeh_pi((__m64 *)(out + stride), _mm_castsi128_ps(rows));
}

PF_INLINE void idct(int16_t *coefficients, int16_t dc, const uint16_t *quantisers, uint8_t *out,
                    size_t stride, uint32_t side) {
    __m256i pairs[4], lines[8];
    for (size_t i = 0; i < 4; i++) {
        __m256i *stored = (__m256i *)coefficients + i;
        pairs[i] = _mm256_mullo_epi16(i ? *stored : _mm256_insert_epi16(*stored, dc, 0),
                                      load(quantisers + 16 * i));
        *stored = _mm256_setzero_si256();
    }
    idct_pass(pairs, side, PF_JPEG_COLUMN_SHIFT, 0, lines);
    pair_columns(lines, pairs);
    idct_pass(pairs, side, PF_JPEG_ROW_SHIFT, 128, lines);
    __m256i left = rows_of(lines);
    if (side < 8) {
        uint8_t rows[4][4];
        _mm_storeu_si128((__m128i *)rows, _mm256_castsi256_si128(left));
        for (size_t y = 0; y < side; y++)
            memcpy(out + y * stride, rows[y], side);
        return;
    }
    __m256i right = rows_of(lines + 4);
    __m256i both[2] = {_mm256_unpacklo_epi32(left, right), _mm256_unpackhi_epi32(left, right)};
    for (size_t i = 0; i < 2; i++) {
        store_two_rows(out + 2 * i * stride, stride, _mm256_castsi256_si128(both[i]));
        store_two_rows(out + (2 * i + 4) * stride, stride, _mm256_extracti128_si256(both[i], 1));
    }
}

PF_JPEG_DEFINE_IDCTS(idct)

static void blend_down(int16_t *out, const uint8_t *near, const uint8_t *far, size_t count) {
    for (size_t x = 0; x < count; x += 16) {
        __m256i own = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(near + x)));
        __m256i other = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(far + x)));
        _mm256_storeu_si256((__m256i *)(out + x), _mm256_add_epi16(_mm256_add_epi16(own, own),
                                                                   _mm256_add_epi16(own, other)));
    }
}

/* Colours are worked out for 16 even pixels and then 16 odd ones, which needs no shuffle. */

PF_INLINE __m256i every_other(const uint8_t *samples, size_t is_odd) {
    return is_odd ? _mm256_srli_epi16(load(samples), 8)
                  : _mm256_and_si256(load(samples), _mm256_set1_epi16(0xff));
}

/* Chroma is less 128. Whole multiples are taken off the weights, so that they fit. */
PF_INLINE void colours_of(__m256i luma, __m256i cb, __m256i cr, __m256i rgb[3]) {
    const __m256i half_unit = _mm256_set1_epi32(32768);
    __m256i green[2] = {_mm256_unpacklo_epi16(cb, cr), _mm256_unpackhi_epi16(cb, cr)};
    for (size_t i = 0; i < 2; i++)
        green[i] = _mm256_srai_epi32(
            _mm256_add_epi32(weigh(green[i], PF_JPEG_GREEN_FROM_CB, PF_JPEG_GREEN_FROM_CR + 65536),
                             half_unit),
            16);
    __m256i red = _mm256_mulhrs_epi16(cr, _mm256_set1_epi16((PF_JPEG_RED_FROM_CR - 65536) / 2));
    __m256i blue = _mm256_mulhrs_epi16(cb, _mm256_set1_epi16((PF_JPEG_BLUE_FROM_CB - 131072) / 2));
    rgb[0] = _mm256_add_epi16(_mm256_add_epi16(luma, cr), red);
    rgb[1] = _mm256_add_epi16(_mm256_sub_epi16(luma, cr), _mm256_packs_epi32(green[0], green[1]));
    rgb[2] = _mm256_add_epi16(_mm256_add_epi16(luma, cb), _mm256_add_epi16(cb, blue));
}

/* Where byte `at` of 16 RGB pixels lies among a channel's even pixels and then its odd ones. */
#define SOURCE(at, channel) (char)((at) % 3 == (channel) ? (at) / 6 + (at) / 3 % 2 * 8 : -1)
#define GREY_SOURCE(at, unused) (char)((at) / 3)
#define FOUR(X, at, channel)                                                                       \
    X(at, channel), X((at) + 1, channel), X((at) + 2, channel), X((at) + 3, channel)
#define ORDER(X, part, channel)                                                                    \
    _mm256_broadcastsi128_si256(                                                                   \
        _mm_setr_epi8(FOUR(X, 16 * (part), channel), FOUR(X, 16 * (part) + 4, channel),            \
                      FOUR(X, 16 * (part) + 8, channel), FOUR(X, 16 * (part) + 12, channel)))

PF_INLINE void store_parts(uint8_t *out, const __m256i parts[3]) {
    _mm256_storeu_si256((__m256i *)out, _mm256_permute2x128_si256(parts[0], parts[1], 0x20));
    _mm256_storeu_si256((__m256i *)out + 1, _mm256_blend_epi32(parts[2], parts[0], 0xf0));
    _mm256_storeu_si256((__m256i *)out + 2, _mm256_permute2x128_si256(parts[1], parts[2], 0x31));
}

PF_INLINE void store_pixels(uint8_t *out, const __m256i even[3], const __m256i odd[3]) {
    __m256i red = _mm256_packus_epi16(even[0], odd[0]);
    __m256i green = _mm256_packus_epi16(even[1], odd[1]);
    __m256i blue = _mm256_packus_epi16(even[2], odd[2]);
#define PART(part)                                                                                 \
    _mm256_or_si256(_mm256_or_si256(_mm256_shuffle_epi8(red, ORDER(SOURCE, part, 0)),              \
                                    _mm256_shuffle_epi8(green, ORDER(SOURCE, part, 1))),           \
                    _mm256_shuffle_epi8(blue, ORDER(SOURCE, part, 2)))
    store_parts(out, (__m256i[]){PART(0), PART(1), PART(2)});
#undef PART
}

static void from_grey(uint8_t *out, const uint8_t *luma, size_t count) {
#define PART(part) _mm256_shuffle_epi8(load(luma + x), ORDER(GREY_SOURCE, part, 0))
    for (size_t x = 0; x < count; x += 32)
        store_parts(out + 3 * x, (__m256i[]){PART(0), PART(1), PART(2)});
#undef PART
}

static void from_full(uint8_t *out, const uint8_t *luma, const uint8_t *cb, const uint8_t *cr,
                      size_t count) {
    const __m256i middle = _mm256_set1_epi16(128);
    for (size_t x = 0; x < count; x += 32) {
        __m256i rgb[2][3];
        for (size_t i = 0; i < 2; i++)
            colours_of(every_other(luma + x, i), _mm256_sub_epi16(every_other(cb + x, i), middle),
                       _mm256_sub_epi16(every_other(cr + x, i), middle), rgb[i]);
        store_pixels(out + 3 * x, rgb[0], rgb[1]);
    }
}

PF_INLINE __m256i blend_across(const int16_t *row, ptrdiff_t side, __m256i bias) {
    __m256i own = load(row), thrice = _mm256_add_epi16(_mm256_add_epi16(own, own), own);
    return _mm256_srai_epi16(_mm256_add_epi16(thrice, _mm256_add_epi16(load(row + side), bias)), 4);
}

static void from_half(uint8_t *out, const uint8_t *luma, const pf_jpeg_half_rows *chroma,
                      size_t count) {
    const pf_jpeg_half_rows own = *chroma;
    for (size_t x = 0; x < count; x += 32) {
        __m256i rgb[2][3];
        for (size_t i = 0; i < 2; i++) {
            __m256i bias = _mm256_set1_epi16((short)(own.biases[i] - 16 * 128));
            ptrdiff_t side = i ? own.reach : -own.reach;
            colours_of(every_other(luma + x, i), blend_across(own.cb + x / 2, side, bias),
                       blend_across(own.cr + x / 2, side, bias), rgb[i]);
        }
        store_pixels(out + 3 * x, rgb[0], rgb[1]);
    }
}

const pf_jpeg_kernels pf_jpeg_kernels_avx2 = {PF_JPEG_IDCTS, blend_down, from_grey, from_full,
                                              from_half};
