/* Images of any kind, through the table of codecs. The content decides which one is used. */
#ifndef PF_CODEC_IMAGE_H
#define PF_CODEC_IMAGE_H

#include "codec/image_codec.h"

/* NULL past the last. */
const pf_image_codec *pf_image_codec_at(size_t index);

/* "JPEG", "AVIF" and so on, decodable or not; NULL if it is no known image. */
const char *pf_image_type_name(const uint8_t *bytes, size_t size);
/* Whether a name has an extension that torchvision's ImageFolder counts. */
bool pf_has_image_extension(const char *name, size_t length);
/* Whether it has another that can be decoded, such as .gif. Release 1.0 passed over such files, so
 * they count only on request, or where there is no other image. */
bool pf_has_rare_image_extension(const char *name, size_t length);

/* Also checks the limits. PINFEED_END asks for more of a file that is not whole. From part of a
 * file the upright size is right, but the orientation of a square image may not be. */
pinfeed_status pf_image_read_header(const pf_encoded *file, bool ignore_exif,
                                    pf_image_header *header, pinfeed_error *error);
/* Fails where Pillow's convert("RGB") may differ from a decode that ignores the orientation. */
pinfeed_status pf_check_as_pillow(const pf_image_header *header, pinfeed_error *error);

/* One thread's memory. It starts as NULL. */
typedef struct pf_decoder pf_decoder;
void pf_decoder_destroy(pf_decoder *decoder);

/* The picture lasts until the decoder's next use, and no longer than the file's bytes. A codec
 * whose library was not built in gives PINFEED_ERROR_UNSUPPORTED. */
pinfeed_status pf_image_decode(pf_decoder **decoder, const pf_decode_job *job, pf_picture *picture,
                               pinfeed_error *error);

/* The codec's optional calls. Without them, the index and the packet are empty. Each result lasts
 * until the decoder's next use, but a picture outlasts an index or a packet. */
pinfeed_status pf_image_index(pf_decoder **decoder, const pf_decode_job *job, size_t room,
                              pf_encoded *index, pinfeed_error *error);
pinfeed_status pf_image_pack(pf_decoder **decoder, const pf_decode_job *job, pf_packet *packet,
                             pinfeed_error *error);
pinfeed_status pf_image_unpack(pf_decoder **decoder, size_t codec, const void *packet,
                               pf_picture *picture, pinfeed_error *error);

#endif
