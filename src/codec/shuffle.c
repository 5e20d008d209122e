/* The first byte of every element, then every second byte, and so on, which compresses better.
 * The parameter is an element's size. */
#include "codec/byte_codec.h"

#include <string.h>

static inline void interleave(const uint8_t *restrict in, uint8_t *restrict out, size_t count,
                              size_t width) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = in[byte * count + i];
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    size_t width = job->parameter;
    if (!width || job->in_size > job->capacity)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has the wrong size");
    size_t count = job->in_size / width, whole = count * width;
    /* A constant width lets the compiler vectorise. */
    switch (width) {
    case 2: interleave(job->in, job->out, count, 2); break;
    case 4: interleave(job->in, job->out, count, 4); break;
    case 8: interleave(job->in, job->out, count, 8); break;
    default: interleave(job->in, job->out, count, width);
    }
    memcpy(job->out + whole, job->in + whole, job->in_size - whole);
    *size = job->in_size;
    return PINFEED_OK;
}

const pf_byte_codec pf_shuffle_codec = {
    .name = "shuffle", .hdf5_filter = 2, .zarr_name = "shuffle", .best_ratio = 1, .decode = decode};
