/* Sound of any kind, through the table of codecs. The content decides which one is used. */
#ifndef PF_CODEC_SOUND_SOUND_H
#define PF_CODEC_SOUND_SOUND_H

#include "codec/sound/codec.h"

/* Whether these first bytes could be nothing else. */
bool pf_is_sound(const uint8_t *bytes, size_t size);
bool pf_has_sound_extension(const char *name, size_t length);
/* Whether this build has the library for files of that extension. */
bool pf_has_sound_decoder(const char *name, size_t length);

/* Also checks the limits. PINFEED_END asks for more of a file that is not whole. Part of a file
 * does not show that it is truncated. */
pinfeed_status pf_sound_read_header(const pf_encoded *file, pf_sound_header *header,
                                    pinfeed_error *error);

typedef struct pf_sound_job {
    pf_encoded file; /* whole */
    pf_sound_header header;
    uint64_t first, count; /* the wanted frames, which the header must have */
    bool as_mono;          /* give the mean of the channels */
    bool has_decoded;      /* this file has, to its end, so the unwanted frames need no check */
} pf_sound_job;

/* Replaces `values` by the wanted frames, as interleaved floats. */
pinfeed_status pf_sound_decode(const pf_sound_job *job, pf_bytes *values, pinfeed_error *error);

#endif
