/* libsndfile, for the codecs that it decodes. */
#ifndef PF_CODEC_SOUND_SNDFILE_CALLS_H
#define PF_CODEC_SOUND_SNDFILE_CALLS_H

#include "codec/sound/codec.h"

extern const pf_sound_library pf_sndfile;

/* A read_header() that asks libsndfile, and decodes the file if that does not know its length. */
pinfeed_status pf_sndfile_read_header(const pf_encoded *file, pf_sound_header *header,
                                      pinfeed_error *error);

#endif
