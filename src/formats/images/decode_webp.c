#include "formats/images/decode.h"

#include "base/error.h"
#include "base/util.h"

#include <errno.h>
#include <webp/decode.h>

/* Chroma is interpolated from its neighbours, and a crop must begin on even coordinates. */
static pf_rect with_margin(pf_rect wanted, pf_extent image) {
    int64_t x = PF_MAX(wanted.x - 2, 0) & ~1, y = PF_MAX(wanted.y - 2, 0) & ~1;
    return (pf_rect){x, y, PF_MIN(wanted.x + wanted.width + 2, image.width) - x,
                     PF_MIN(wanted.y + wanted.height + 2, image.height) - y};
}

pinfeed_status pf_decode_webp(pf_decoder *decoder, const pf_decode_job *job, pf_picture *picture,
                              pinfeed_error *error) {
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
        if (!pf_bytes_reserve(&decoder->pixels, size))
            return PF_NO_MEMORY(error);
        config.options.use_cropping = 1;
        config.options.crop_left = (int)area.x;
        config.options.crop_top = (int)area.y;
        config.options.crop_width = (int)area.width;
        config.options.crop_height = (int)area.height;
        config.output.colorspace = MODE_RGB;
        config.output.is_external_memory = 1;
        config.output.u.RGBA = (WebPRGBABuffer){decoder->pixels.data, (int)stride, size};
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
    *picture = (pf_picture){decoder->pixels.data, stride, area};
    return PINFEED_OK;
}
