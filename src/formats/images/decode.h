/* From encoded bytes to RGB pixels, in their stored orientation. */
#ifndef PF_IMAGES_DECODE_H
#define PF_IMAGES_DECODE_H

#include "base/bytes.h"
#include "formats/images/header.h"

/* One thread's scratch. It starts zeroed. */
typedef struct pf_decoder {
    pf_bytes pixels;
    pf_arena arena;
    struct pf_jpeg *jpeg;
} pf_decoder;

typedef struct pf_decode_job {
    pf_encoded file;
    pf_image_header header;
    uint8_t reduction; /* 1; or 2, 4 or 8 for a lossy JPEG */
    pf_rect wanted;    /* in reduced pixels */
    bool known_sound;  /* this file has decoded before, so stop after the last wanted row */
} pf_decode_job;

/* The picture covers at least the wanted part, which has the same values as in a whole decode. It
 * lasts until the decoder's next use. A codec that was not built is PINFEED_ERROR_UNSUPPORTED. */
pinfeed_status pf_decode(pf_decoder *decoder, const pf_decode_job *job, pf_picture *picture,
                         pinfeed_error *error);
void pf_decoder_free(pf_decoder *decoder);

/* The codecs, each in the builds that have its library. */
pinfeed_status pf_decode_jpeg(pf_decoder *decoder, const pf_decode_job *job, pf_picture *picture,
                              pinfeed_error *error);
pinfeed_status pf_decode_png(pf_decoder *decoder, const pf_decode_job *job, pf_picture *picture,
                             pinfeed_error *error);
pinfeed_status pf_decode_webp(pf_decoder *decoder, const pf_decode_job *job, pf_picture *picture,
                              pinfeed_error *error);
void pf_jpeg_destroy(struct pf_jpeg *jpeg);

#endif
