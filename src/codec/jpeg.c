/* JPEG. Its headers are read here, and jpeg_turbo.c decodes it. */
#include "base/util.h"
#include "codec/jpeg_turbo.h"
#include "codec/orientation.h"

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "\xff\xd8\xff");
}

static pinfeed_status read_frame(uint8_t marker, const uint8_t *body, size_t size,
                                 pf_image_header *header, pinfeed_error *error) {
    if (size < 6 || header->stored.width)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the JPEG's frame header is damaged");
    if (body[0] != 8)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a JPEG with %d-bit samples cannot be decoded; convert it to 8 bits",
                       body[0]);
    header->stored = (pf_extent){pf_load_big(body + 3, 2), pf_load_big(body + 1, 2)};
    header->traits |= PF_IMAGE_IS_LOSSY;
    header->reducible = (marker & 3) != 3;
    if (!header->stored.height)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a JPEG that gives its height after the pixels (DNL) cannot be decoded; "
                       "save it again");
    return pf_check_image_size(header->stored, "the image", error);
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    (void)ignore_exif;
    enum { RST0 = 0xd0, SOI = 0xd8, EOI = 0xd9, SOS = 0xda, APP1 = 0xe1 };
    const uint8_t *bytes = file->bytes;
    for (size_t at = 2; at + 4 <= file->size;) {
        uint8_t marker = bytes[at + 1];
        if (bytes[at] != 0xff || marker == 0xff || marker <= 1 ||
            (marker >= RST0 && marker <= SOI)) {
            at++; /* decoders pass over stray bytes between segments */
            continue;
        }
        if (marker == SOS && header->stored.width)
            return PINFEED_OK;
        if (marker == SOS || marker == EOI)
            return PF_FAIL(error, PINFEED_ERROR_DATA, "the JPEG is damaged: it holds no picture");
        size_t size = PF_MAX(pf_load_big(bytes + at + 2, 2), 2) - 2;
        const uint8_t *body = bytes + at + 4;
        at += 4 + size;
        if (at > file->size)
            break;
        if (marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
            PF_TRY(read_frame(marker, body, size, header, error));
        else if (marker == APP1 && header->exif < 0 && PF_STARTS_WITH(body, size, "Exif\0\0"))
            header->exif = pf_exif_orientation(body, size);
        else if (marker == APP1 && PF_STARTS_WITH(body, size, "http://ns.adobe.com/xap/1.0/\0"))
            header->xmp = pf_xmp_orientation(body, size);
    }
    return pf_header_ran_out(file, "JPEG", error);
}

const pf_image_codec pf_jpeg_codec = {
    .name = "JPEG",
    .extensions = ".jpg.jpeg",
    .rare_extensions = ".jfif.jpe",
    .package = "libjpeg-turbo (libjpeg-dev)",
    .recognises = recognises,
    .read_header = read_header,
#ifdef PF_HAVE_JPEG
    .decode = pf_jpeg_turbo_decode,
    .free_state = pf_jpeg_turbo_free,
#endif
};
