/* The passes for AVX-512 without VBMI.
 *
 * The pass across makes a group of 16 values at a time, whatever pixels they belong to, from 64
 * bytes of the input. One permutation gives each 128-bit lane the 16 bytes that its four values
 * read, and a shuffle sets their first two taps side by side. Later taps lie a fixed distance on,
 * so the same two orders serve them. A filter whose taps lie too far apart goes to AVX2. */
#include "ops/resample/rows_x86.h"

#include "base/util.h"

/* A group's vectors in the table. The table ends with each group's first byte of the input. */
enum { PERMUTATION, SHUFFLE, WEIGHTS };
enum { GROUP = 16, GROUPS_AT_ONCE = 4 };

static size_t count_groups(const pf_filter *filter) {
    return pf_round_up(filter->count * filter->channels, sizeof(vector)) / GROUP;
}

static size_t count_pairs(const pf_filter *filter) {
    return (filter->max_taps + 1) / 2;
}

static vector least_in_lane(vector numbers) {
    numbers = _mm512_min_epi32(numbers, _mm512_shuffle_epi32(numbers, _MM_PERM_CDAB));
    return _mm512_min_epi32(numbers, _mm512_shuffle_epi32(numbers, _MM_PERM_BADC));
}

/* `first` is the group's first value. Those past the row's end repeat its last one. */
static bool arrange_group(const pf_filter *filter, size_t first, vector *group, uint32_t *base) {
    typedef int32_t numbers __attribute__((vector_size(sizeof(vector))));
    const numbers steps = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int32_t channels = (int32_t)filter->channels, last = (int32_t)filter->count * channels - 1;
    int32_t x = PF_MIN((int32_t)first, last) / channels;
    numbers value =
        (numbers)_mm512_min_epi32((vector)(steps + (int32_t)first), _mm512_set1_epi32(last)) -
        x * channels;
    numbers pixel = value * (256 / channels + 1) >> 8; /* a division, for such small numbers */
    numbers byte = (numbers)_mm512_i32gather_epi32((vector)pixel, filter->starts + x, 4);
    byte = (byte - pixel) * channels + value;
    *base = (uint32_t)_mm512_reduce_min_epi32((vector)byte);
    byte -= (int32_t)*base;
    numbers word = (numbers)least_in_lane((vector)byte) >> 2, in_lane = byte - 4 * word;
    group[PERMUTATION] = (vector)(word + (steps & 3));
    /* The high bits make the shuffle widen each byte. */
    group[SHUFFLE] = (vector)((in_lane + channels) << 16 | in_lane | (int32_t)0x80008000);
    const uint16_t *weights = filter->weights + (size_t)x * filter->stride;
    for (size_t pair = 0; pair < count_pairs(filter); pair++)
        group[WEIGHTS + pair] = _mm512_i32gather_epi32((vector)(pixel * (int32_t)filter->stride),
                                                       weights + 2 * pair, 2);
    return !_mm512_cmpge_epi32_mask((vector)(byte + channels), _mm512_set1_epi32(64)) &&
           !_mm512_cmpge_epi32_mask((vector)(in_lane + channels), _mm512_set1_epi32(16));
}

static bool arrange_columns(const pf_filter *filter, void *table) {
    size_t groups = count_groups(filter), size = WEIGHTS + count_pairs(filter);
    uint32_t *bases = (uint32_t *)((vector *)table + groups * size);
    for (size_t i = 0; i < groups; i++)
        if (!arrange_group(filter, i * GROUP, (vector *)table + i * size, &bases[i]))
            return false;
    return true;
}

SPECIALISED vector blend_group(const uint8_t *in, size_t pair_bytes, const vector *group,
                               size_t pairs) {
    vector sum = _mm512_setzero_si512();
    for (size_t pair = 0; pair < pairs; pair++) {
        vector lanes = _mm512_permutexvar_epi32(group[PERMUTATION], load(in + pair * pair_bytes));
        vector taps = _mm512_shuffle_epi8(lanes, group[SHUFFLE]);
        sum = _mm512_add_epi32(sum, _mm512_madd_epi16(taps, group[WEIGHTS + pair]));
    }
    return sum;
}

SPECIALISED vector blend_groups(const uint8_t *in, size_t pair_bytes, const vector *groups,
                                const uint32_t *bases, size_t pairs) {
    /* Packing works within lanes, and so leaves the groups interleaved. */
    const vector in_order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    vector sums[GROUPS_AT_ONCE];
    for (size_t i = 0; i < GROUPS_AT_ONCE; i++)
        sums[i] = blend_group(in + bases[i], pair_bytes, groups + i * (WEIGHTS + pairs), pairs);
    return _mm512_permutexvar_epi32(
        in_order, _mm512_packus_epi16(levels_of(sums[0], sums[1]), levels_of(sums[2], sums[3])));
}

SPECIALISED void blend_columns_with(uint8_t *const out[2], const uint8_t *const in[2],
                                    const pf_filter *filter, size_t pairs) {
    const uint8_t *upper = in[0], *lower = in[1];
    uint8_t *upper_out = out[0], *lower_out = out[1];
    size_t values = filter->count * filter->channels, pair_bytes = 2 * filter->channels;
    const vector *groups = filter->table;
    const uint32_t *bases = (const uint32_t *)(groups + count_groups(filter) * (WEIGHTS + pairs));
    for (size_t at = 0; at < values; at += sizeof(vector)) {
        __mmask64 wanted = UINT64_MAX >> (sizeof(vector) - PF_MIN(values - at, sizeof(vector)));
        vector above = blend_groups(upper, pair_bytes, groups, bases, pairs);
        vector below = blend_groups(lower, pair_bytes, groups, bases, pairs);
        _mm512_mask_storeu_epi8(upper_out + at, wanted, above);
        _mm512_mask_storeu_epi8(lower_out + at, wanted, below);
        groups += GROUPS_AT_ONCE * (WEIGHTS + pairs);
        bases += GROUPS_AT_ONCE;
    }
}

static void blend_columns(uint8_t *const out[2], const uint8_t *const in[2],
                          const pf_filter *filter) {
    switch (filter->table ? count_pairs(filter) : 0) {
    case 0: pf_resize_passes_avx2.blend_columns(out, in, filter); break;
    case 1: blend_columns_with(out, in, filter, 1); break;
    case 2: blend_columns_with(out, in, filter, 2); break;
    case 3: blend_columns_with(out, in, filter, 3); break;
    case 4: blend_columns_with(out, in, filter, 4); break;
    default: blend_columns_with(out, in, filter, count_pairs(filter)); break;
    }
}

const pf_resize_passes pf_resize_passes_avx512 = {.blend_rows = blend_rows,
                                                  .blend_signed_rows = blend_signed_rows,
                                                  .blend_columns = blend_columns,
                                                  .arrange_columns = arrange_columns,
                                                  .move_rows = pf_move_rows_avx2,
                                                  .pick_pixels = pf_pick_pixels_avx2};
