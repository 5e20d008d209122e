/* What one byte codec provides. Its users see bytes.h. */
#ifndef PF_CODEC_BYTE_CODEC_H
#define PF_CODEC_BYTE_CODEC_H

#include "base/error.h"

/* The arguments of one codec's work. */
typedef struct pf_byte_job {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t capacity;
    uint32_t parameter;
    void **state; /* this thread's, for the codec to keep between jobs; NULL at first */
} pf_byte_job;

typedef struct pf_byte_codec {
    const char *name;
    uint16_t hdf5_filter;
    uint32_t best_ratio; /* the most bytes that one byte can decode to; 0 for no limit */
    bool is_checksum;    /* it writes nothing: its result is the start of its input */
    /* Sets *size to that of the result. Damage is PINFEED_ERROR_DATA, with a message that begins
     * with "it" or "its". NULL if the build lacks `package`. */
    pinfeed_status (*decode)(const pf_byte_job *job, size_t *size, pinfeed_error *error);
    void (*free_state)(void *state);
    const char *package;
} pf_byte_codec;

#endif
