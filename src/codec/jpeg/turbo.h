/* Decoding any JPEG with libjpeg-turbo, in the builds that have it. */
#ifndef PF_CODEC_JPEG_TURBO_H
#define PF_CODEC_JPEG_TURBO_H

#include "codec/image_codec.h"

/* One thread's. It starts as NULL. */
typedef struct pf_jpeg_turbo pf_jpeg_turbo;

pinfeed_status pf_jpeg_turbo_decode(pf_jpeg_turbo **turbo, pf_codec_scratch *scratch,
                                    const pf_decode_job *job, pf_picture *picture,
                                    pinfeed_error *error);
void pf_jpeg_turbo_free(pf_jpeg_turbo *turbo);

#endif
