/* Decoding TIFF with libtiff, in the builds that have it. */
#ifndef PF_CODEC_TIFF_DECODE_H
#define PF_CODEC_TIFF_DECODE_H

#include "codec/image_codec.h"

pinfeed_status pf_tiff_decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                              pf_picture *picture, pinfeed_error *error);

#endif
