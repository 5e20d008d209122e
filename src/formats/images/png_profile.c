#include "formats/images/png_profile.h"

#include "base/error.h"
#include "codec/inflate.h"

#include <string.h>

enum { TYPE_BYTES = 4, MAX_TEXT_BYTES = 1 << 20, LINES_BEFORE_DIGITS = 3 };

static const char keyword[] = "Raw profile type exif";

bool pf_is_png_exif_profile(const uint8_t *chunk, size_t size) {
    return (!memcmp(chunk, "tEXt", TYPE_BYTES) || !memcmp(chunk, "zTXt", TYPE_BYTES)) &&
           size > sizeof keyword && !memcmp(chunk + TYPE_BYTES, keyword, sizeof keyword);
}

/* False without memory. Damaged text comes out empty. */
static bool inflate_text(const uint8_t *packed, size_t size, pf_bytes *text) {
    if (!pf_bytes_reserve(text, MAX_TEXT_BYTES))
        return false;
    pf_inflater *inflater = NULL;
    size_t room = MAX_TEXT_BYTES;
    pinfeed_status status =
        pf_inflate(&inflater, (pf_deflated){PF_ZLIB, packed, size}, text->data, &room);
    pf_inflater_destroy(inflater);
    text->size = status == PINFEED_OK ? room : 0;
    return status != PINFEED_ERROR_MEMORY;
}

static int digit_value(uint8_t c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* A blank line, the profile's name and its length come first. */
static void decode_in_place(pf_bytes *text) {
    uint8_t *bytes = text->data;
    size_t at = 0, digits = 0;
    for (int lines = 0; lines < LINES_BEFORE_DIGITS && at < text->size; at++)
        lines += bytes[at] == '\n';
    for (; at < text->size; at++) {
        int value = digit_value(bytes[at]);
        if (value < 0)
            continue;
        bytes[digits / 2] = (uint8_t)(digits % 2 ? bytes[digits / 2] | value : value << 4);
        digits++;
    }
    text->size = digits / 2;
}

pinfeed_status pf_read_png_exif_profile(const uint8_t *chunk, size_t size, pf_bytes *exif,
                                        pinfeed_error *error) {
    const uint8_t *text = chunk + TYPE_BYTES + sizeof keyword;
    size -= sizeof keyword;
    bool packed = chunk[0] == 'z'; /* then a byte names the method */
    if (packed ? !inflate_text(text + 1, size - 1, exif) : !pf_bytes_append(exif, text, size))
        return PF_NO_MEMORY(error);
    decode_in_place(exif);
    return PINFEED_OK;
}
