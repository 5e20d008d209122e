/* Cutting the packet of a region out of a file. */
#ifndef PF_CODEC_JPEG_PACK_H
#define PF_CODEC_JPEG_PACK_H

#include "codec/image_codec.h"

/* As pf_image_codec's pack(). An index of another file gives wrong pixels, but a sound packet. */
pinfeed_status pf_jpeg_pack(pf_codec_scratch *scratch, const pf_decode_job *job, pf_packet *out,
                            pinfeed_error *error);

#endif
