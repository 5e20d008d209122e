#include "formats/images/header.h"

#include "base/error.h"
#include "base/util.h"
#include "formats/images/png_profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define STARTS_WITH(bytes, size, literal)                                                          \
    ((size) >= sizeof(literal) - 1 && memcmp(bytes, literal, sizeof(literal) - 1) == 0)

static uint32_t load_big(const uint8_t *bytes, size_t count) {
    uint32_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

static uint32_t load_little(const uint8_t *bytes, size_t count) {
    uint32_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

const char *pf_image_type_name(const uint8_t *bytes, size_t size) {
    if (STARTS_WITH(bytes, size, "\xff\xd8\xff"))
        return "JPEG";
    if (STARTS_WITH(bytes, size, "\x89PNG\r\n\x1a\n"))
        return "PNG";
    if (size >= 12 && !memcmp(bytes, "RIFF", 4) && !memcmp(bytes + 8, "WEBP", 4))
        return "WebP";
    if (size >= 18 && !memcmp(bytes, "BM", 2) && load_little(bytes + 14, 4) <= 124)
        return "BMP";
    if (size >= 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
        (bytes[2] == '\n' || bytes[2] == '\r' || bytes[2] == ' '))
        return bytes[1] == '2' || bytes[1] == '5' ? "PGM" : "PPM";
    if (STARTS_WITH(bytes, size, "II*\0") || STARTS_WITH(bytes, size, "MM\0*"))
        return "TIFF";
    if (STARTS_WITH(bytes, size, "GIF87a") || STARTS_WITH(bytes, size, "GIF89a"))
        return "GIF";
    if (size >= 12 && !memcmp(bytes + 4, "ftypavif", 8))
        return "AVIF";
    if (size >= 12 && !memcmp(bytes + 4, "ftypheic", 8))
        return "HEIC";
    return NULL;
}

bool pf_has_image_extension(const char *name, size_t length) {
    static const char *const extensions[] = {".jpg", ".jpeg", ".png", ".webp", ".bmp",
                                             ".ppm", ".pgm",  ".tif", ".tiff"};
    for (size_t i = 0; i < PF_COUNT(extensions); i++) {
        size_t tail = strlen(extensions[i]);
        if (length >= tail && !strncasecmp(name + length - tail, extensions[i], tail))
            return true;
    }
    return false;
}

/* An orientation from each kind of metadata, or -1. Damaged metadata counts as none. */
typedef struct orientations {
    int64_t exif;
    int64_t xmp;
} orientations;

static int64_t exif_orientation(const uint8_t *tiff, size_t size) {
    enum { ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112, SHORT = 3, LONG = 4 };
    while (STARTS_WITH(tiff, size, "Exif\0\0")) {
        tiff += 6;
        size -= 6;
    }
    if (size < 8 || (memcmp(tiff, "II", 2) != 0 && memcmp(tiff, "MM", 2) != 0))
        return -1;
    uint32_t (*load)(const uint8_t *, size_t) = tiff[0] == 'I' ? load_little : load_big;
    size_t at = load(tiff + 4, 4);
    if (at + 2 > size)
        return -1;
    size_t entries = load(tiff + at, 2);
    for (at += 2; entries-- && at + ENTRY_BYTES <= size; at += ENTRY_BYTES) {
        uint32_t type = load(tiff + at + 2, 2);
        if (load(tiff + at, 2) == ORIENTATION_TAG && (type == SHORT || type == LONG))
            return load(tiff + at + 8, type == SHORT ? 2 : 4);
    }
    return -1;
}

static int64_t xmp_orientation(const uint8_t *text, size_t size) {
    static const char name[] = "tiff:Orientation";
    const uint8_t *at = memmem(text, size, name, sizeof name - 1);
    if (!at)
        return -1;
    at += sizeof name - 1;
    size_t left = size - (size_t)(at - text);
    size_t skip = STARTS_WITH(at, left, "=\"") ? 2 : STARTS_WITH(at, left, ">") ? 1 : left;
    return skip < left && at[skip] >= '0' && at[skip] <= '9' ? at[skip] - '0' : -1;
}

static pinfeed_status ran_out(const pf_encoded *file, const char *type, pinfeed_error *error) {
    if (!file->whole)
        return PINFEED_END;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the %s is truncated; fetch it again", type);
}

static pinfeed_status read_jpeg_frame(uint8_t marker, const uint8_t *body, size_t size,
                                      pf_image_header *header, pinfeed_error *error) {
    if (size < 6 || header->stored.width)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the JPEG's frame header is damaged");
    if (body[0] != 8)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a JPEG with %d-bit samples cannot be decoded; convert it to 8 bits",
                       body[0]);
    header->stored = (pf_extent){load_big(body + 3, 2), load_big(body + 1, 2)};
    header->lossy_jpeg = (marker & 3) != 3;
    if (!header->stored.height)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a JPEG that gives its height after the pixels (DNL) cannot be decoded; "
                       "save it again");
    return pf_image_check_size(header->stored, "the image", error);
}

static pinfeed_status read_jpeg(const pf_encoded *file, pf_image_header *header,
                                orientations *found, pinfeed_error *error) {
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
        size_t size = PF_MAX(load_big(bytes + at + 2, 2), 2) - 2;
        const uint8_t *body = bytes + at + 4;
        at += 4 + size;
        if (at > file->size)
            break;
        if (marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
            PF_TRY(read_jpeg_frame(marker, body, size, header, error));
        else if (marker == APP1 && found->exif < 0 && STARTS_WITH(body, size, "Exif\0\0"))
            found->exif = exif_orientation(body, size);
        else if (marker == APP1 && STARTS_WITH(body, size, "http://ns.adobe.com/xap/1.0/\0"))
            found->xmp = xmp_orientation(body, size);
    }
    return ran_out(file, "JPEG", error);
}

/* PNG and WebP may keep their metadata after the pixels. */
static bool needs_the_rest(const pf_encoded *file, const pf_image_header *header) {
    return !file->whole && header->stored.width != header->stored.height;
}

static pinfeed_status read_png_profile(const uint8_t *chunk, size_t size, orientations *found,
                                       pinfeed_error *error) {
    pf_bytes exif = {0};
    pinfeed_status status = pf_read_png_exif_profile(chunk, size, &exif, error);
    if (exif.size)
        found->exif = exif_orientation(exif.data, exif.size);
    free(exif.data);
    return status;
}

static pinfeed_status read_png(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                               orientations *found, pinfeed_error *error) {
    const uint8_t *bytes = file->bytes;
    if (file->size < 33)
        return ran_out(file, "PNG", error);
    if (memcmp(bytes + 12, "IHDR", 4) != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the PNG is damaged: it has no IHDR chunk");
    header->stored = (pf_extent){load_big(bytes + 16, 4), load_big(bytes + 20, 4)};
    PF_TRY(pf_image_check_size(header->stored, "the image", error));
    if (ignore_exif)
        return PINFEED_OK;
    const uint8_t *profile = NULL;
    size_t profile_size = 0;
    bool has_exif_chunk = false;
    for (size_t at = 8; at + 12 <= file->size;) {
        size_t size = load_big(bytes + at, 4);
        const uint8_t *type = bytes + at + 4, *body = type + 4;
        at += 12 + size;
        if (at > file->size || !memcmp(type, "IEND", 4))
            break;
        if (!memcmp(type, "eXIf", 4)) {
            found->exif = exif_orientation(body, size);
            has_exif_chunk = true;
        } else if (!memcmp(type, "iTXt", 4) && STARTS_WITH(body, size, "XML:com.adobe.xmp\0\0")) {
            found->xmp = xmp_orientation(body, size);
        } else if (pf_is_png_exif_profile(type, size)) {
            profile = type;
            profile_size = size;
        }
    }
    if (needs_the_rest(file, header))
        return PINFEED_END;
    return profile && !has_exif_chunk ? read_png_profile(profile, profile_size, found, error)
                                      : PINFEED_OK;
}

static pinfeed_status read_webp(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                orientations *found, pinfeed_error *error) {
    enum { ANIMATED = 2, HAS_XMP = 4, HAS_EXIF = 8, SIDE_MASK = 0x3fff };
    const uint8_t *bytes = file->bytes;
    if (file->size < 30 || (file->whole && load_little(bytes + 4, 4) > file->size - 8))
        return ran_out(file, "WebP", error);
    uint8_t flags = 0;
    if (!memcmp(bytes + 12, "VP8 ", 4)) {
        header->stored = (pf_extent){load_little(bytes + 26, 2) & SIDE_MASK,
                                     load_little(bytes + 28, 2) & SIDE_MASK};
    } else if (!memcmp(bytes + 12, "VP8L", 4)) {
        uint32_t bits = load_little(bytes + 21, 4);
        header->stored = (pf_extent){(bits & SIDE_MASK) + 1, (bits >> 14 & SIDE_MASK) + 1};
    } else if (!memcmp(bytes + 12, "VP8X", 4)) {
        flags = bytes[20];
        header->stored =
            (pf_extent){load_little(bytes + 24, 3) + 1, load_little(bytes + 27, 3) + 1};
    } else {
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the WebP is damaged: it holds no picture");
    }
    PF_TRY(pf_image_check_size(header->stored, "the image", error));
    if (flags & ANIMATED)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "an animated WebP cannot be decoded; save one frame of it");
    if (ignore_exif || !(flags & (HAS_EXIF | HAS_XMP)))
        return PINFEED_OK;
    for (size_t at = 12; at + 8 <= file->size;) {
        size_t size = load_little(bytes + at + 4, 4);
        if (at + 8 + size > file->size)
            break;
        if (!memcmp(bytes + at, "EXIF", 4))
            found->exif = exif_orientation(bytes + at + 8, size);
        else if (!memcmp(bytes + at, "XMP ", 4))
            found->xmp = xmp_orientation(bytes + at + 8, size);
        at += 8 + size + size % 2;
    }
    return needs_the_rest(file, header) ? PINFEED_END : PINFEED_OK;
}

pinfeed_status pf_image_check_size(pf_extent size, const char *what, pinfeed_error *error) {
    if (size.width < 1 || size.height < 1)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s has no pixels", what);
    if (size.width > PF_MAX_IMAGE_SIDE || size.height > PF_MAX_IMAGE_SIDE ||
        size.width * size.height > PF_MAX_IMAGE_PIXELS)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is %" PRId64 "x%" PRId64 " pixels, past the limit of %" PRId64
                       " pixels and %" PRId64 " a side; make it smaller",
                       what, size.height, size.width, PF_MAX_IMAGE_PIXELS, PF_MAX_IMAGE_SIDE);
    return PINFEED_OK;
}

pinfeed_status pf_image_read_header(const pf_encoded *file, bool ignore_exif,
                                    pf_image_header *header, pinfeed_error *error) {
    *header = (pf_image_header){.orientation = 1};
    orientations found = {-1, -1};
    const char *name = pf_image_type_name(file->bytes, file->size);
    if (!name)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s; replace or remove it",
                       file->size ? "the content is not a JPEG, PNG or WebP image"
                                  : "the file is empty");
    if (!strcmp(name, "JPEG")) {
        header->type = PF_IMAGE_JPEG;
        PF_TRY(read_jpeg(file, header, &found, error));
    } else if (!strcmp(name, "PNG")) {
        header->type = PF_IMAGE_PNG;
        PF_TRY(read_png(file, ignore_exif, header, &found, error));
    } else if (!strcmp(name, "WebP")) {
        header->type = PF_IMAGE_WEBP;
        PF_TRY(read_webp(file, ignore_exif, header, &found, error));
    } else {
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s images cannot be decoded; convert it to JPEG, PNG or WebP", name);
    }
    int64_t orientation = found.exif >= 0 ? found.exif : found.xmp;
    if (!ignore_exif && orientation >= 1 && orientation <= 8)
        header->orientation = (uint8_t)orientation;
    return PINFEED_OK;
}
