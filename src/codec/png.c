/* PNG. Its headers are read here, and png_decode.c decodes it. */
#include "codec/inflate.h"
#include "codec/orientation.h"
#include "codec/png_decode.h"

#include <stdlib.h>

enum { TYPE_BYTES = 4, MAX_TEXT_BYTES = 1 << 20, LINES_BEFORE_DIGITS = 3 };

static const char keyword[] = "Raw profile type exif";

/* EXIF as ImageMagick, GIMP and exiv2 put it in a PNG: hexadecimal, in a text chunk. `chunk`
 * points at the chunk's type, which `size` bytes of content follow. */
static bool is_exif_profile(const uint8_t *chunk, size_t size) {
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

static pinfeed_status read_profile(const uint8_t *chunk, size_t size, pf_image_header *header,
                                   pinfeed_error *error) {
    const uint8_t *text = chunk + TYPE_BYTES + sizeof keyword;
    size -= sizeof keyword;
    pf_bytes exif = {0};
    bool packed = chunk[0] == 'z'; /* then a byte names the method */
    bool read =
        packed ? inflate_text(text + 1, size - 1, &exif) : pf_bytes_append(&exif, text, size);
    decode_in_place(&exif);
    header->exif = pf_exif_orientation(exif.data, exif.size);
    free(exif.data);
    return read ? PINFEED_OK : PF_NO_MEMORY(error);
}

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "\x89PNG\r\n\x1a\n");
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    const uint8_t *bytes = file->bytes;
    if (file->size < 33)
        return pf_header_ran_out(file, "PNG", error);
    if (memcmp(bytes + 12, "IHDR", 4) != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the PNG is damaged: it has no IHDR chunk");
    header->stored = (pf_extent){pf_load_big(bytes + 16, 4), pf_load_big(bytes + 20, 4)};
    PF_TRY(pf_check_image_size(header->stored, "the image", error));
    header->traits = bytes[24] == 16 ? PF_IMAGE_IS_DEEP : 0;
    header->traits |= bytes[25] == 3 ? PF_IMAGE_HAS_PALETTE : bytes[25] & 2 ? 0 : PF_IMAGE_IS_GREY;
    if (ignore_exif)
        return PINFEED_OK;
    const uint8_t *profile = NULL;
    size_t profile_size = 0;
    bool has_exif_chunk = false;
    for (size_t at = 8; at + 12 <= file->size;) {
        size_t size = pf_load_big(bytes + at, 4);
        const uint8_t *type = bytes + at + 4, *body = type + 4;
        at += 12 + size;
        if (at > file->size || !memcmp(type, "IEND", 4))
            break;
        if (!memcmp(type, "eXIf", 4)) {
            header->exif = pf_exif_orientation(body, size);
            has_exif_chunk = true;
        } else if (!memcmp(type, "iTXt", 4) &&
                   PF_STARTS_WITH(body, size, "XML:com.adobe.xmp\0\0")) {
            header->xmp = pf_xmp_orientation(body, size);
        } else if (is_exif_profile(type, size)) {
            profile = type;
            profile_size = size;
        }
    }
    if (pf_header_needs_the_rest(file, header))
        return PINFEED_END;
    return profile && !has_exif_chunk ? read_profile(profile, profile_size, header, error)
                                      : PINFEED_OK;
}

const pf_image_codec pf_png_codec = {
    .name = "PNG",
    .extensions = ".png",
    .package = "libpng (libpng-dev)",
    .recognises = recognises,
    .read_header = read_header,
#ifdef PF_HAVE_PNG
    .decode = pf_png_decode,
#endif
};
