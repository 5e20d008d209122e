#include "codec/jpeg/baseline.h"

#include "base/util.h"
#include "codec/jpeg/huffman.h"
#include "codec/jpeg/markers.h"

enum { TABLE_SLOTS = 4, LONGEST_SIDE = 65500 /* libjpeg's limit */ };

const uint8_t pf_jpeg_zigzag[PF_JPEG_COEFFICIENTS] = PF_JPEG_ZIGZAG;

/* The latest of each that the file has given, or NULL. */
typedef struct segments {
    const uint8_t *frame;
    const uint8_t *quantisers[TABLE_SLOTS]; /* from the byte that gives their width */
    const uint8_t *codes[2][TABLE_SLOTS];   /* DC and AC */
    const uint8_t *adobe;
    bool has_jfif;
    uint32_t restart_interval;
} segments;

static size_t quantiser_bytes(const uint8_t *table) {
    return table[0] >> 4 ? 2 : 1;
}

static bool note_quantisers(segments *seen, const uint8_t *body, size_t size) {
    for (size_t length; size; body += length, size -= length) {
        length = 1 + PF_JPEG_COEFFICIENTS * quantiser_bytes(body);
        if (length > size || (body[0] & 15) >= TABLE_SLOTS)
            return false;
        seen->quantisers[body[0] & 15] = body;
    }
    return true;
}

static bool note_codes(segments *seen, const uint8_t *body, size_t size) {
    for (size_t length; size; body += length, size -= length) {
        size_t symbols = 0;
        for (size_t i = 1; i <= PF_JPEG_LONGEST_CODE && i < size; i++)
            symbols += body[i];
        length = 1 + PF_JPEG_LONGEST_CODE + symbols;
        if (length > size || symbols > 256 || body[0] >> 4 > 1 || (body[0] & 15) >= TABLE_SLOTS)
            return false;
        seen->codes[body[0] >> 4][body[0] & 15] = body + 1;
    }
    return true;
}

static bool note_segment(segments *seen, uint8_t marker, const uint8_t *body, size_t size) {
    switch (marker) {
    case PF_JPEG_SOF0:
    case PF_JPEG_SOF1:
        if (seen->frame || size < 6 || size != 6 + 3 * (size_t)body[5])
            return false;
        seen->frame = body;
        return true;
    case PF_JPEG_DQT: return note_quantisers(seen, body, size);
    case PF_JPEG_DHT: return note_codes(seen, body, size);
    case PF_JPEG_DRI:
        seen->restart_interval = size == 2 ? pf_load_big(body, 2) : 0;
        return size == 2;
    case PF_JPEG_APP0: seen->has_jfif |= size >= 14 && !memcmp(body, "JFIF", 5); return true;
    case PF_JPEG_APP14:
        if (size >= 12 && PF_STARTS_WITH(body, size, "Adobe"))
            seen->adobe = body;
        return true;
    default: return marker >> 4 == PF_JPEG_APP0 >> 4 || marker == PF_JPEG_COM;
    }
}

/* Three bytes: its name, its sampling factors, and its quantisers' slot. */
static const uint8_t *component_of(const segments *seen, size_t index) {
    return seen->frame + 6 + 3 * index;
}

/* JFIF implies it; else Adobe's segment tells; else the components' names do. */
static bool is_ycbcr(const segments *seen) {
    if (seen->has_jfif || seen->adobe)
        return seen->has_jfif || seen->adobe[11] == 1;
    return *component_of(seen, 0) != 'R';
}

static bool read_frame(const segments *seen, pf_jpeg_baseline *out) {
    const uint8_t *frame = seen->frame, *luma = component_of(seen, 0);
    pf_jpeg_coding *coding = &out->coding;
    out->size = (pf_extent){pf_load_big(frame + 3, 2), pf_load_big(frame + 1, 2)};
    coding->components = frame[5];
    if (frame[0] != 8 || (coding->components != 1 && coding->components != 3) ||
        PF_MIN(out->size.width, out->size.height) < 1 ||
        PF_MAX(out->size.width, out->size.height) > LONGEST_SIDE ||
        (luma[1] != 0x11 && luma[1] != 0x21 && luma[1] != 0x22))
        return false;
    if (coding->components == 3) {
        const uint8_t *cb = component_of(seen, 1), *cr = component_of(seen, 2);
        if (cb[1] != 0x11 || cr[1] != 0x11 || *cb == *luma || *cr == *luma || *cb == *cr ||
            !is_ycbcr(seen))
            return false;
    }
    /* A scan of one component has one block in each MCU, whatever its factors. */
    coding->luma_across = coding->components == 3 ? luma[1] >> 4 : 1;
    coding->luma_down = coding->components == 3 ? luma[1] & 15 : 1;
    coding->mcus_across = (uint32_t)pf_divide_up(out->size.width, 8ul * coding->luma_across);
    coding->mcus_down = (uint32_t)pf_divide_up(out->size.height, 8ul * coding->luma_down);
    coding->restart_interval = seen->restart_interval;
    return true;
}

static bool read_quantisers(const segments *seen, size_t component, uint16_t *out) {
    uint8_t slot = component_of(seen, component)[2];
    const uint8_t *table = slot < TABLE_SLOTS ? seen->quantisers[slot] : NULL;
    if (!table)
        return false;
    for (size_t i = 0; i < PF_JPEG_COEFFICIENTS; i++)
        out[pf_jpeg_zigzag[i]] =
            (uint16_t)(quantiser_bytes(table) == 2 ? pf_load_big(table + 1 + 2 * i, 2)
                                                   : table[1 + i]);
    return true;
}

static bool read_codes(const segments *seen, uint8_t slots, pf_jpeg_code out[2]) {
    for (size_t is_ac = 0; is_ac < 2; is_ac++) {
        size_t slot = is_ac ? slots & 15 : slots >> 4;
        if (slot >= TABLE_SLOTS || !seen->codes[is_ac][slot] ||
            !pf_jpeg_make_code(seen->codes[is_ac][slot], is_ac, &out[is_ac]))
            return false;
    }
    return true;
}

/* The scan's header: a count, each component's name and codes' slots, and the coefficients. */
static bool read_scan(const segments *seen, const uint8_t *body, size_t size,
                      pf_jpeg_coding *coding) {
    size_t count = coding->components;
    if (size != 4 + 2 * count || body[0] != count || memcmp(body + size - 3, "\0\x3f", 3) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (body[1 + 2 * i] != *component_of(seen, i) ||
            !read_quantisers(seen, i, coding->quantisers[i]))
            return false;
    return read_codes(seen, body[2], &coding->codes[PF_JPEG_LUMA_DC]) &&
           (count == 1 ||
            (body[4] == body[6] && read_codes(seen, body[4], &coding->codes[PF_JPEG_CHROMA_DC])));
}

bool pf_jpeg_read_baseline(const pf_encoded *file, pf_jpeg_baseline *out) {
    segments seen = {0};
    *out = (pf_jpeg_baseline){0};
    for (size_t at = 2; at + 4 <= file->size && file->bytes[at] == 0xff;) {
        uint8_t marker = file->bytes[at + 1];
        const uint8_t *body = file->bytes + at + 4;
        size_t length = pf_load_big(body - 2, 2);
        out->scan = at += 2 + length;
        if (length < 2 || at > file->size)
            return false;
        if (marker == PF_JPEG_SOS)
            return seen.frame && read_frame(&seen, out) &&
                   read_scan(&seen, body, length - 2, &out->coding);
        if (!note_segment(&seen, marker, body, length - 2))
            return false;
    }
    return false;
}
