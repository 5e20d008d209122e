#include "formats/images/decode.h"

#include "base/error.h"

#include <stdlib.h>

typedef pinfeed_status decode_function(pf_decoder *, const pf_decode_job *, pf_picture *,
                                       pinfeed_error *);

static decode_function *const codecs[PF_IMAGE_WEBP + 1] = {
#ifdef PF_HAVE_JPEG
    pf_decode_jpeg,
#else
    NULL,
#endif
#ifdef PF_HAVE_PNG
    pf_decode_png,
#else
    NULL,
#endif
#ifdef PF_HAVE_WEBP
    pf_decode_webp,
#else
    NULL,
#endif
};

pinfeed_status pf_decode(pf_decoder *decoder, const pf_decode_job *job, pf_picture *picture,
                         pinfeed_error *error) {
    static const char *const packages[] = {[PF_IMAGE_JPEG] = "libjpeg-turbo (libjpeg-dev)",
                                           [PF_IMAGE_PNG] = "libpng (libpng-dev)",
                                           [PF_IMAGE_WEBP] = "libwebp (libwebp-dev)"};
    if (!codecs[job->header.type])
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "this build cannot decode %s; install %s and build pinfeed again",
                       pf_image_type_name(job->file.bytes, job->file.size),
                       packages[job->header.type]);
    pf_arena_reset(&decoder->arena);
    return codecs[job->header.type](decoder, job, picture, error);
}

void pf_decoder_free(pf_decoder *decoder) {
#ifdef PF_HAVE_JPEG
    pf_jpeg_destroy(decoder->jpeg);
#endif
    pf_arena_free(&decoder->arena);
    free(decoder->pixels.data);
    *decoder = (pf_decoder){0};
}
