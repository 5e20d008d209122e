#include "ops/resample/padding.h"

#include "base/util.h"

#include <string.h>

int64_t pf_padding_source(pf_padding_mode mode, int64_t at, int64_t length) {
    if (mode == PF_PAD_EDGE || length == 1)
        return PF_MIN(PF_MAX(at, 0), length - 1);
    int64_t repeated = mode == PF_PAD_SYMMETRIC, period = 2 * (length - 1 + repeated);
    if (at < 0)
        at = -at - repeated;
    if (at >= period)
        at %= period;
    return at < length ? at : period - at - repeated;
}

void pf_pad_with_fill(const pf_fill *fill, pf_extent size, pf_pixel_type type, uint8_t *out) {
    size_t bytes = pf_picture_bytes(size, type);
    if (pf_fill_is_zero(fill)) {
        memset(out, 0, bytes);
        return;
    }
    pf_fill_pixel(fill, type, out);
    for (size_t done = type.bytes; done < bytes; done *= 2)
        memcpy(out + done, out, PF_MIN(done, bytes - done));
}

static inline void pad_row(pf_padding_mode mode, const pf_picture *part, pf_rect whole, int64_t y,
                           int64_t width, size_t bytes, uint8_t *out) {
    int64_t begin = PF_MIN(PF_MAX(whole.x, 0), width);
    int64_t end = PF_MIN(PF_MAX(whole.x + whole.width, 0), width);
    const uint8_t *in = pf_picture_at(part, part->area.x, y);
    if (begin < end && pf_picture_at(part, begin, y) != out + (size_t)begin * bytes)
        memcpy(out + (size_t)begin * bytes, pf_picture_at(part, begin, y),
               (size_t)(end - begin) * bytes);
    for (int64_t x = begin ? 0 : end; x < width; x = x + 1 == begin ? end : x + 1) {
        int64_t source = whole.x + pf_padding_source(mode, x - whole.x, whole.width);
        memcpy(out + (size_t)x * bytes, in + (size_t)(source - part->area.x) * bytes, bytes);
    }
}

void pf_pad_with_pixels(pf_padding_mode mode, const pf_picture *part, pf_rect whole, pf_extent size,
                        uint8_t *out) {
    size_t bytes = part->type.bytes;
    for (int64_t y = 0; y < size.height; y++, out += (size_t)size.width * bytes) {
        int64_t source = whole.y + pf_padding_source(mode, y - whole.y, whole.height);
        if (bytes == PF_RGB)
            pad_row(mode, part, whole, source, size.width, PF_RGB, out);
        else if (bytes == 1)
            pad_row(mode, part, whole, source, size.width, 1, out);
        else
            pad_row(mode, part, whole, source, size.width, bytes, out);
    }
}
