/* The headers of the JPEGs that pinfeed decodes itself: one Huffman-coded scan of 8-bit grey, or of
 * YCbCr at 4:4:4, 4:2:2 or 4:2:0.
 *
 * It accepts only what libjpeg takes with no warning, and never says what is wrong: libjpeg gets
 * every other file, and does. */
#ifndef PF_CODEC_JPEG_BASELINE_H
#define PF_CODEC_JPEG_BASELINE_H

#include "base/bytes.h"
#include "base/picture.h"
#include "codec/jpeg/packet.h"

typedef struct pf_jpeg_baseline {
    pf_jpeg_coding coding;
    pf_extent size;
    size_t scan; /* the offset of its first coded byte */
} pf_jpeg_baseline;

bool pf_jpeg_read_baseline(const pf_encoded *file, pf_jpeg_baseline *out);

static inline uint32_t pf_jpeg_mcu_count(const pf_jpeg_coding *coding) {
    return coding->mcus_across * coding->mcus_down;
}

static inline uint32_t pf_jpeg_luma_blocks(const pf_jpeg_coding *coding) {
    return coding->luma_across * coding->luma_down;
}

extern const uint8_t pf_jpeg_zigzag[PF_JPEG_COEFFICIENTS];

#endif
