/* WebP, through libwebp. */
#include "base/util.h"
#include "codec/image_codec.h"
#include "codec/orientation.h"

static bool recognises(const uint8_t *bytes, size_t size) {
    return size >= 12 && !memcmp(bytes, "RIFF", 4) && !memcmp(bytes + 8, "WEBP", 4);
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    enum { ANIMATED = 2, HAS_XMP = 4, HAS_EXIF = 8, SIDE_MASK = 0x3fff };
    const uint8_t *bytes = file->bytes;
    if (file->size < 30 || (file->whole && pf_load_little(bytes + 4, 4) > file->size - 8))
        return pf_header_ran_out(file, "WebP", error);
    uint8_t flags = 0;
    if (!memcmp(bytes + 12, "VP8 ", 4)) {
        header->stored = (pf_extent){pf_load_little(bytes + 26, 2) & SIDE_MASK,
                                     pf_load_little(bytes + 28, 2) & SIDE_MASK};
    } else if (!memcmp(bytes + 12, "VP8L", 4)) {
        uint32_t bits = pf_load_little(bytes + 21, 4);
        header->stored = (pf_extent){(bits & SIDE_MASK) + 1, (bits >> 14 & SIDE_MASK) + 1};
    } else if (!memcmp(bytes + 12, "VP8X", 4)) {
        flags = bytes[20];
        header->stored =
            (pf_extent){pf_load_little(bytes + 24, 3) + 1, pf_load_little(bytes + 27, 3) + 1};
    } else {
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the WebP is damaged: it holds no picture");
    }
    PF_TRY(pf_check_image_size(header->stored, "the image", error));
    if (flags & ANIMATED)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "an animated WebP cannot be decoded; save one frame of it");
    if (ignore_exif || !(flags & (HAS_EXIF | HAS_XMP)))
        return PINFEED_OK;
    for (size_t at = 12; at + 8 <= file->size;) {
        size_t size = pf_load_little(bytes + at + 4, 4);
        if (at + 8 + size > file->size)
            break;
        if (!memcmp(bytes + at, "EXIF", 4))
            header->exif = pf_exif_orientation(bytes + at + 8, size);
        else if (!memcmp(bytes + at, "XMP ", 4))
            header->xmp = pf_xmp_orientation(bytes + at + 8, size);
        at += 8 + size + size % 2;
    }
    return pf_header_needs_the_rest(file, header) ? PINFEED_END : PINFEED_OK;
}

#ifdef PF_HAVE_WEBP

#include <errno.h>
#include <webp/decode.h>

/* Chroma is interpolated from its neighbours, and a crop must begin on even coordinates. */
static pf_rect with_margin(pf_rect wanted, pf_extent image) {
    int64_t x = PF_MAX(wanted.x - 2, 0) & ~1, y = PF_MAX(wanted.y - 2, 0) & ~1;
    return (pf_rect){x, y, PF_MIN(wanted.x + wanted.width + 2, image.width) - x,
                     PF_MIN(wanted.y + wanted.height + 2, image.height) - y};
}

static pinfeed_status decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error) {
    pf_extent image = job->header.stored;
    pf_rect area = with_margin(job->wanted, image);
    if (!job->known_sound)
        area.height = image.height - area.y; /* the library stops after the crop's last row */
    size_t stride = (size_t)area.width * PF_RGB, size = stride * (size_t)area.height;

    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "libwebp is not the version that pinfeed was built with; build it again");
    VP8StatusCode status = WebPGetFeatures(job->file.bytes, job->file.size, &config.input);
    if (config.input.width != image.width || config.input.height != image.height)
        status = VP8_STATUS_BITSTREAM_ERROR;
    if (status == VP8_STATUS_OK) {
        if (!pf_bytes_reserve(&scratch->pixels, size))
            return PF_NO_MEMORY(error);
        config.options.use_cropping = 1;
        config.options.crop_left = (int)area.x;
        config.options.crop_top = (int)area.y;
        config.options.crop_width = (int)area.width;
        config.options.crop_height = (int)area.height;
        config.output.colorspace = MODE_RGB;
        config.output.is_external_memory = 1;
        config.output.u.RGBA = (WebPRGBABuffer){scratch->pixels.data, (int)stride, size};
        errno = 0;
        status = WebPDecode(job->file.bytes, job->file.size, &config);
        /* The library reports some failed allocations as damage. */
        if (status != VP8_STATUS_OK && errno == ENOMEM)
            status = VP8_STATUS_OUT_OF_MEMORY;
    }
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return PF_NO_MEMORY(error);
    if (status != VP8_STATUS_OK)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the WebP is %s; fetch it again",
                       status == VP8_STATUS_NOT_ENOUGH_DATA ? "truncated" : "damaged");
    *picture = (pf_picture){scratch->pixels.data, stride, area, PF_RGB_PIXELS};
    return PINFEED_OK;
}

#endif

const pf_image_codec pf_webp_codec = {
    .name = "WebP",
    .extensions = ".webp",
    .package = "libwebp (libwebp-dev)",
    .recognises = recognises,
    .read_header = read_header,
#ifdef PF_HAVE_WEBP
    .decode = decode,
#endif
};
