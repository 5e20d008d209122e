/* Decoding a packet on the host. */
#ifndef PF_CODEC_JPEG_UNPACK_H
#define PF_CODEC_JPEG_UNPACK_H

#include "codec/image_codec.h"
#include "codec/jpeg/runs.h"

/* The picture is `area`, in the scratch. The packet's region is that, or a band of its rows; paint
 * the bands from the top down. */
pinfeed_status pf_jpeg_unpack(pf_jpeg_tables *tables, const pf_jpeg_kernels *kernels,
                              pf_codec_scratch *scratch, const pf_jpeg_packet *packet, pf_rect area,
                              pf_picture *picture, pinfeed_error *error);

#endif
