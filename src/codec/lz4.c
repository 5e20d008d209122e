/* LZ4 as HDF5's filter frames it: the whole size, the size of a block, and then each block after
 * its stored size. All are big-endian, and a block that would not shrink is stored plain. */
#include "base/bytes.h"
#include "base/util.h"
#include "codec/byte_codec.h"

#ifdef PF_HAVE_LZ4
#include <lz4.h>

#define DAMAGED(error) PF_FAIL(error, PINFEED_ERROR_DATA, "it does not decompress")

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    enum { HEADER_BYTES = 12, SIZE_BYTES = 4 };
    const uint8_t *in = job->in, *end = in + job->in_size;
    if (job->in_size < HEADER_BYTES || pf_load_big(in, 4))
        return DAMAGED(error);
    *size = pf_load_big(in + 4, 4);
    size_t block = PF_MIN(pf_load_big(in + 8, 4), *size);
    if (*size > job->capacity || !block || block > LZ4_MAX_INPUT_SIZE)
        return DAMAGED(error);
    in += HEADER_BYTES;
    for (size_t done = 0; done < *size; done += block) {
        block = PF_MIN(block, *size - done);
        if (end - in < SIZE_BYTES)
            return DAMAGED(error);
        size_t stored = pf_load_big(in, SIZE_BYTES);
        in += SIZE_BYTES;
        if (stored > (size_t)(end - in) || stored > INT32_MAX)
            return DAMAGED(error);
        if (stored == block)
            memcpy(job->out + done, in, block);
        else if (LZ4_decompress_safe((const char *)in, (char *)job->out + done, (int)stored,
                                     (int)block) != (int)block)
            return DAMAGED(error);
        in += stored;
    }
    return PINFEED_OK;
}
#endif

const pf_byte_codec pf_lz4_codec = {
    .name = "LZ4",
    .hdf5_filter = 32004,
    .best_ratio = 255,
#ifdef PF_HAVE_LZ4
    .decode = decode,
#endif
    .package = "liblz4-dev",
};
