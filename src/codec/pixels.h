/* What the codecs that unpack their own samples share. */
#ifndef PF_CODEC_PIXELS_H
#define PF_CODEC_PIXELS_H

#include "base/bytes.h"
#include "base/picture.h"

/* Makes `picture` the area, in `room` and with no gaps, and returns its pixels for writing. NULL
 * when out of memory. */
uint8_t *pf_make_picture(pf_bytes *room, pf_rect area, pf_pixel_type type, pf_picture *picture);

/* Sample `at` of a row whose samples have up to 16 bits each, packed from the highest bit. */
static inline unsigned pf_packed_sample(const uint8_t *row, unsigned bits, size_t at) {
    size_t first = at * bits, end = first + bits, bytes = (end + 7) / 8 - first / 8;
    return pf_load_big(row + first / 8, bytes) >> (-end % 8) & ((1u << bits) - 1);
}

typedef struct pf_palette {
    uint8_t colours[256][PF_RGB];
} pf_palette;

/* Makes each index its own grey, for a job that wants classes. */
static inline void pf_show_indices(pf_palette *palette) {
    for (int i = 0; i < 256; i++)
        memset(palette->colours[i], i, PF_RGB);
}

/* Writes as RGB `count` of a row's packed indices, of up to 8 bits each, from the `first`. */
void pf_paint_row(const pf_palette *palette, const uint8_t *row, unsigned bits, size_t first,
                  size_t count, uint8_t *out);

#endif
