#include "codec/pixels.h"

uint8_t *pf_make_picture(pf_bytes *room, pf_rect area, pf_pixel_type type, pf_picture *picture) {
    if (!pf_bytes_reserve(room, pf_picture_bytes(pf_extent_of(area), type) + 1))
        return NULL;
    *picture = (pf_picture){room->data, (size_t)area.width * type.bytes, area, type};
    return room->data;
}

void pf_paint_row(const pf_palette *palette, const uint8_t *row, unsigned bits, size_t first,
                  size_t count, uint8_t *out) {
    for (size_t x = first; x < first + count; x++, out += PF_RGB)
        memcpy(out, palette->colours[bits == 8 ? row[x] : pf_packed_sample(row, bits, x)], PF_RGB);
}
