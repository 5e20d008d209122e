/* What one byte codec provides. Its users see bytes.h. */
#ifndef PF_CODEC_BYTE_CODEC_H
#define PF_CODEC_BYTE_CODEC_H

#include "base/error.h"

#include <string.h>

/* The arguments of one codec's work. */
typedef struct pf_byte_job {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t capacity;
    uint32_t parameter;
    const void *details; /* see array_steps.h */
    bool checksum_leads; /* the data, and does not follow it */
    void **state;        /* this thread's, for a codec with free_state() to keep; NULL at first */
} pf_byte_job;

typedef struct pf_byte_codec {
    const char *name;
    uint16_t hdf5_filter;  /* or 0 */
    const char *zarr_name; /* without "numcodecs."; or NULL */
    uint32_t best_ratio;   /* the most bytes that one byte can decode to; 0 for no limit */
    bool is_checksum;      /* it writes nothing: its result is its input without the checksum */
    /* Sets *size to that of the result. Damage is PINFEED_ERROR_DATA, with a message that begins
     * with "it" or "its". NULL if the build lacks `package`. */
    pinfeed_status (*decode)(const pf_byte_job *job, size_t *size, pinfeed_error *error);
    void (*free_state)(void *state);
    const char *package;
} pf_byte_codec;

/* All of decode() for a checksum of four bytes. */
static inline pinfeed_status pf_verify_checksum(const pf_byte_job *job, const char *name,
                                                uint32_t (*checksum)(const uint8_t *, size_t),
                                                size_t *size, pinfeed_error *error) {
    if (job->in_size < sizeof(uint32_t))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is too short");
    *size = job->in_size - sizeof(uint32_t);
    uint32_t right = checksum(job->in + (job->checksum_leads ? sizeof right : 0), *size);
    if (memcmp(&right, job->in + (job->checksum_leads ? 0 : *size), sizeof right) != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its %s checksum is wrong", name);
    return PINFEED_OK;
}

#endif
