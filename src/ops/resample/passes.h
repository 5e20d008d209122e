/* The two passes of a resize. Every SIMD variant gives the same bits as plain C. */
#ifndef PF_OPS_RESAMPLE_PASSES_H
#define PF_OPS_RESAMPLE_PASSES_H

#include "base/picture.h"
#include "base/util.h"
#include "ops/resample/filter.h"

enum {
    PF_ROW_WEIGHT_BITS = 16,    /* of a bilinear filter */
    PF_SIGNED_WEIGHT_BITS = 14, /* of a bicubic one, and of any across a row */
    /* Up to this many rows are summed in 16 bits, which loses at most an eighth of a level. */
    PF_MAX_NARROW_TAPS = 32,
    /* Beyond these, neighbours' taps do not fit in a vector, or a table in the cache. */
    PF_MAX_TABLE_CHANNELS = 4,
    PF_MAX_TABLE_STEP = 3,
    PF_MAX_TABLE_OUTPUTS = 4096
};

typedef struct pf_resize_passes {
    /* out = the weighted sum of `taps` rows of `count` values. Types that are wider than a byte
     * become floats, until the second pass. */
    void (*blend_rows)(uint8_t *out, const uint8_t *rows, size_t stride, size_t count,
                       const uint16_t *weights, size_t taps);
    /* The same with signed weights. It saturates. */
    void (*blend_signed_rows)(uint8_t *out, const uint8_t *rows, size_t stride, size_t count,
                              const int16_t *weights, size_t taps);
    /* Resizes two rows of pixels, which may be the same one. Each input is followed by
     * pf_column_slack() bytes that can be read. */
    void (*blend_columns)(uint8_t *const out[2], const uint8_t *const in[2],
                          const pf_filter *filter);
    /* Optional, and each may decline by returning false. One copies a picture, perhaps with each
     * row mirrored; the other resizes it by nearest filters. */
    bool (*move_rows)(const pf_picture *input, bool mirrors, uint8_t *out, ptrdiff_t out_stride);
    bool (*pick_pixels)(const pf_picture *input, const pf_filter *columns, const pf_filter *rows,
                        uint8_t *out, size_t out_stride);
    /* Optional too. Lays out a filter for blend_columns() in pf_column_table_bytes(), aligned
     * to 64. */
    bool (*arrange_columns)(const pf_filter *filter, void *table);
} pf_resize_passes;

static inline size_t pf_column_slack(size_t max_taps) {
    return max_taps * PF_MAX_TABLE_CHANNELS + 64;
}

/* A multiple of 64, or 0 for an axis that gets no table. Every 16 values take a vector for each
 * pair of taps, two more, and an offset. */
static inline size_t pf_column_table_bytes(const pf_axis *axis, pf_pixel_type type) {
    if (!pf_blends(axis->filter) || type.dtype != PINFEED_UINT8 ||
        type.channels > PF_MAX_TABLE_CHANNELS || axis->step > PF_MAX_TABLE_STEP ||
        axis->count > PF_MAX_TABLE_OUTPUTS)
        return 0;
    size_t groups = pf_round_up((size_t)axis->count * type.channels, 64) / 16;
    return pf_round_up(groups * (64 * (pf_filter_stride(axis) / 2 + 2) + sizeof(uint32_t)), 64);
}

void pf_blend_rows_c(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                     const uint16_t *weights, size_t taps);
void pf_blend_signed_rows_c(uint8_t *out, const uint8_t *rows, size_t stride, size_t bytes,
                            const int16_t *weights, size_t taps);
void pf_blend_columns_c(uint8_t *const out[2], const uint8_t *const in[2], const pf_filter *filter);

extern const pf_resize_passes pf_resize_passes_c; /* for uint8 */
extern const pf_resize_passes pf_resize_passes_uint16_t, pf_resize_passes_float;
/* These are for uint8, and each exists only on its own architecture. */
extern const pf_resize_passes pf_resize_passes_avx2, pf_resize_passes_avx512, pf_resize_passes_neon;
bool pf_move_rows_avx2(const pf_picture *input, bool mirrors, uint8_t *out, ptrdiff_t out_stride);
bool pf_pick_pixels_avx2(const pf_picture *input, const pf_filter *columns, const pf_filter *rows,
                         uint8_t *out, size_t out_stride);

#endif
