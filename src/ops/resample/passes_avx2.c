#include "ops/resample/rows_x86.h"

#include "base/util.h"

enum { SHORT_ROW_BYTES = 96, MOST_LOADS = 6, STRIP_ROWS = 128 };

SPECIALISED __m256i weigh_pair(__m256i pixels, __m256i pick, const uint16_t *weights) {
    int32_t pair;
    memcpy(&pair, weights, sizeof pair);
    return _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, pick), _mm256_set1_epi32(pair));
}

/* One output pixel of both rows, a row in each half: the sums for R, G and B, and 0. */
SPECIALISED __m256i blend_pixel(const uint8_t *upper, const uint8_t *lower, size_t start,
                                const uint16_t *weights, size_t pairs) {
    const __m256i first_pair = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i second_pair = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
    __m256i sum = _mm256_setzero_si256();
    for (size_t pair = 0; pair < pairs; pair += 2) {
        size_t at = (start + 2 * pair) * PF_RGB;
        __m256i pixels =
            _mm256_loadu2_m128i((const __m128i *)(lower + at), (const __m128i *)(upper + at));
        sum = _mm256_add_epi32(sum, weigh_pair(pixels, first_pair, weights + 2 * pair));
        if (pair + 1 < pairs)
            sum = _mm256_add_epi32(sum, weigh_pair(pixels, second_pair, weights + 2 * pair + 2));
    }
    return sum;
}

/* Four output pixels of both rows, in the first 12 bytes of each half. */
SPECIALISED __m256i blend_4_pixels(const uint8_t *upper, const uint8_t *lower,
                                   const uint32_t *starts, const uint16_t *weights, size_t stride,
                                   size_t pairs) {
    const __m256i close_gaps = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    __m256i left = levels_of(blend_pixel(upper, lower, starts[0], weights, pairs),
                             blend_pixel(upper, lower, starts[1], weights + stride, pairs));
    __m256i right = levels_of(blend_pixel(upper, lower, starts[2], weights + 2 * stride, pairs),
                              blend_pixel(upper, lower, starts[3], weights + 3 * stride, pairs));
    return _mm256_shuffle_epi8(_mm256_packus_epi16(left, right), close_gaps);
}

SPECIALISED void blend_columns_with(uint8_t *const out[2], const uint8_t *const in[2],
                                    const pf_filter *filter, size_t pairs) {
    const uint8_t *upper = in[0], *lower = in[1];
    uint8_t *upper_out = out[0], *lower_out = out[1];
    const uint32_t *starts = filter->starts;
    const uint16_t *weights = filter->weights;
    size_t count = filter->count, stride = filter->stride, x = 0;

    /* These stores spill 4 bytes into the next two pixels. */
    for (; x + 6 <= count; x += 4)
        _mm256_storeu2_m128i(
            (__m128i *)(lower_out + x * PF_RGB), (__m128i *)(upper_out + x * PF_RGB),
            blend_4_pixels(upper, lower, starts + x, weights + x * stride, stride, pairs));
    for (; x < count; x += 4) {
        x = x + 4 > count ? count - 4 : x;
        uint8_t both[32];
        _mm256_storeu_si256((__m256i *)both, blend_4_pixels(upper, lower, starts + x,
                                                            weights + x * stride, stride, pairs));
        memcpy(upper_out + x * PF_RGB, both, 4 * PF_RGB);
        memcpy(lower_out + x * PF_RGB, both + 16, 4 * PF_RGB);
    }
}

/* Four taps of four grey outputs, or two taps, as a sum for each pair of them. */
SPECIALISED __m256i weigh_grey(const uint8_t *in, const uint32_t *starts, __m256i weights) {
    int32_t taps[4];
    for (size_t i = 0; i < 4; i++)
        memcpy(&taps[i], in + starts[i], sizeof *taps);
    return _mm256_madd_epi16(
        _mm256_cvtepu8_epi16(_mm_setr_epi32(taps[0], taps[1], taps[2], taps[3])), weights);
}

SPECIALISED void blend_grey_columns(uint8_t *const out[2], const uint8_t *const in[2],
                                    const pf_filter *filter, size_t pairs) {
    const uint8_t *upper = in[0], *lower = in[1];
    uint8_t *upper_out = out[0], *lower_out = out[1];
    const pf_filter own = *filter;
    for (size_t x = 0; x < own.count; x += 4) {
        x = PF_MIN(x, own.count - 4);
        __m256i above = _mm256_setzero_si256(), below = above;
        for (size_t pair = 0; pair < pairs; pair += 2) {
            int64_t each[4] = {0};
            for (size_t i = 0; i < 4; i++)
                if (pair + 1 < pairs)
                    memcpy(&each[i], own.weights + (x + i) * own.stride + 2 * pair, 8);
                else
                    memcpy(&each[i], own.weights + (x + i) * own.stride + 2 * pair, 4);
            __m256i weights = _mm256_setr_epi64x(each[0], each[1], each[2], each[3]);
            above = _mm256_add_epi32(above, weigh_grey(upper + 2 * pair, own.starts + x, weights));
            below = _mm256_add_epi32(below, weigh_grey(lower + 2 * pair, own.starts + x, weights));
        }
        __m256i sums = _mm256_permute4x64_epi64(_mm256_hadd_epi32(above, below), 0xd8);
        __m256i levels = levels_of(sums, sums);
        levels = _mm256_packus_epi16(levels, levels);
        _mm_storeu_si32(upper_out + x, _mm256_castsi256_si128(levels));
        _mm_storeu_si32(lower_out + x, _mm256_extracti128_si256(levels, 1));
    }
}

static void blend_columns(uint8_t *const out[2], const uint8_t *const in[2],
                          const pf_filter *filter) {
    if (filter->count < 4 || (filter->channels != PF_RGB && filter->channels != 1)) {
        pf_blend_columns_c(out, in, filter);
        return;
    }
    size_t pairs = (filter->max_taps + 1) / 2;
    if (filter->channels == 1) {
        if (pairs <= 2) /* no stride is less */
            blend_grey_columns(out, in, filter, 2);
        else
            blend_grey_columns(out, in, filter, pairs);
        return;
    }
    switch (pairs) {
    case 1: blend_columns_with(out, in, filter, 1); break;
    case 2: blend_columns_with(out, in, filter, 2); break;
    case 3: blend_columns_with(out, in, filter, 3); break;
    case 4: blend_columns_with(out, in, filter, 4); break;
    default: blend_columns_with(out, in, filter, pairs); break;
    }
}

SPECIALISED void shuffle_16(uint8_t *out, const uint8_t *in, __m128i order) {
    _mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)in), order));
}

/* Five pixels a step. The sixteenth byte is wrong, until the next step or the last line. */
SPECIALISED void mirror_rgb(uint8_t *out, const uint8_t *in, size_t bytes) {
    for (size_t at = 0; at + 15 < bytes; at += 15)
        shuffle_16(out + at, in + bytes - 16 - at,
                   _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, 0));
    shuffle_16(out + bytes - 16, in,
               _mm_setr_epi8(0, 12, 13, 14, 9, 10, 11, 6, 7, 8, 3, 4, 5, 0, 1, 2));
    out[bytes - 16] = in[17];
}

SPECIALISED void mirror_grey(uint8_t *out, const uint8_t *in, size_t bytes) {
    const __m128i order = _mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    for (size_t at = 0; at + 16 < bytes; at += 16)
        shuffle_16(out + at, in + bytes - 16 - at, order);
    shuffle_16(out + bytes - 16, in, order);
}

/* For a short row, a call to memcpy() costs more than the copy. */
SPECIALISED void copy_short(uint8_t *out, const uint8_t *in, size_t bytes) {
    if (bytes < 32) {
        memcpy(out, in, 16);
        memcpy(out + bytes - 16, in + bytes - 16, 16);
        return;
    }
    for (size_t at = 0; at < SHORT_ROW_BYTES; at += 32) {
        size_t from = PF_MIN(at, bytes - 32);
        _mm256_storeu_si256((__m256i *)(out + from),
                            _mm256_loadu_si256((const __m256i *)(in + from)));
    }
}

bool pf_move_rows_avx2(const pf_picture *input, bool mirrors, uint8_t *out, ptrdiff_t out_stride) {
    const pf_picture own = *input;
    size_t pixel = own.type.bytes, bytes = (size_t)own.area.width * pixel;
    if (bytes < 16 || (mirrors ? pixel != 1 && pixel != PF_RGB : bytes > SHORT_ROW_BYTES))
        return false;
    for (ptrdiff_t y = 0; y < own.area.height; y++) {
        const uint8_t *in = own.pixels + (size_t)y * own.stride;
        if (!mirrors)
            copy_short(out + y * out_stride, in, bytes);
        else if (pixel == 1)
            mirror_grey(out + y * out_stride, in, bytes);
        else
            mirror_rgb(out + y * out_stride, in, bytes);
    }
    return true;
}

/* How 16 bytes of each output row come from a few loads of 16 bytes, side by side from `base`. */
typedef struct picker {
    size_t base;
    size_t loads;
    uint8_t orders[MOST_LOADS][16];
} picker;

static bool make_picker(picker *self, const pf_picture *input, const uint32_t *starts, size_t at) {
    size_t pixel = input->type.bytes, bytes = (size_t)input->area.width * pixel;
    size_t sources[16], low = SIZE_MAX, high = 0, x = at / pixel, part = at % pixel;
    for (size_t i = 0; i < 16; i++) {
        sources[i] = starts[x] * pixel + part;
        low = PF_MIN(low, sources[i]);
        high = PF_MAX(high, sources[i]);
        if (++part == pixel)
            part = 0, x++;
    }
    self->loads = (high - low) / 16 + 1;
    if (self->loads > MOST_LOADS || 16 * self->loads > bytes)
        return false;
    self->base = PF_MIN(low, bytes - 16 * self->loads);
    memset(self->orders, 0x80, sizeof self->orders); /* which gives a zero */
    for (size_t i = 0; i < 16; i++)
        self->orders[(sources[i] - self->base) / 16][i] = (uint8_t)((sources[i] - self->base) % 16);
    return true;
}

SPECIALISED void pick_strip(const picker *how, size_t loads, const uint8_t *in, size_t stride,
                            const uint32_t *rows, size_t count, uint8_t *restrict out,
                            size_t out_stride) {
    for (size_t y = 0; y < count; y++) {
        const __m128i *from = (const __m128i *)(in + rows[y] * stride + how->base);
        __m128i picked = _mm_setzero_si128();
        for (size_t i = 0; i < loads; i++)
            picked = _mm_or_si128(
                picked, _mm_shuffle_epi8(_mm_loadu_si128(from + i),
                                         _mm_loadu_si128((const __m128i *)how->orders[i])));
        _mm_storeu_si128((__m128i *)(out + y * out_stride), picked);
    }
}

/* It goes down in strips, so that one picker serves many rows. */
bool pf_pick_pixels_avx2(const pf_picture *input, const pf_filter *columns, const pf_filter *rows,
                         uint8_t *out, size_t out_stride) {
    size_t bytes = columns->count * input->type.bytes;
    if (bytes < 16)
        return false;
    for (size_t top = 0; top < rows->count; top += STRIP_ROWS)
        for (size_t at = 0; at < bytes; at += 16) {
            picker how;
            at = PF_MIN(at, bytes - 16);
            if (!make_picker(&how, input, columns->starts, at))
                return false;
            size_t count = PF_MIN(rows->count - top, STRIP_ROWS);
            uint8_t *to = out + top * out_stride + at;
            if (how.loads == 2)
                pick_strip(&how, 2, input->pixels, input->stride, rows->starts + top, count, to,
                           out_stride);
            else
                pick_strip(&how, how.loads, input->pixels, input->stride, rows->starts + top, count,
                           to, out_stride);
        }
    return true;
}

const pf_resize_passes pf_resize_passes_avx2 = {.blend_rows = blend_rows,
                                                .blend_signed_rows = blend_signed_rows,
                                                .blend_columns = blend_columns,
                                                .move_rows = pf_move_rows_avx2,
                                                .pick_pixels = pf_pick_pixels_avx2};
