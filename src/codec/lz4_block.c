/* LZ4 as numcodecs frames it: the decoded size, little-endian, and then one block. */
#include "base/bytes.h"
#include "codec/byte_codec.h"

#ifdef PF_HAVE_LZ4
#include <lz4.h>

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    enum { HEADER_BYTES = 4 };
    if (job->in_size >= HEADER_BYTES && job->in_size <= INT32_MAX &&
        (*size = pf_load_little(job->in, HEADER_BYTES)) <= job->capacity && *size <= INT32_MAX &&
        LZ4_decompress_safe((const char *)job->in + HEADER_BYTES, (char *)job->out,
                            (int)job->in_size - HEADER_BYTES, (int)*size) == (int)*size)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "it does not decompress");
}
#endif

const pf_byte_codec pf_lz4_block_codec = {
    .name = "LZ4",
    .zarr_name = "lz4",
    .best_ratio = 255,
#ifdef PF_HAVE_LZ4
    .decode = decode,
#endif
    .package = "liblz4-dev",
};
