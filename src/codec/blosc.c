/* Blosc 1, whose header names its own compressor and shuffle. Only the library's context calls are
 * used: they take no lock and start no thread. */
#include "codec/byte_codec.h"

#ifdef PF_HAVE_BLOSC
#include <blosc.h>

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    enum { LACKS_COMPRESSOR = -5 };
    int result = -1;
    if (blosc_cbuffer_validate(job->in, job->in_size, size) == 0 && *size <= job->capacity)
        result = blosc_decompress_ctx(job->in, job->out, *size, 1);
    if (result == LACKS_COMPRESSOR)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its compressor is none of this libblosc's (%s)",
                       blosc_list_compressors());
    if (result < 0 || (size_t)result != *size)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it does not decompress");
    return PINFEED_OK;
}
#endif

const pf_byte_codec pf_blosc_codec = {
    .name = "Blosc",
    .hdf5_filter = 32001,
    .zarr_name = "blosc",
    .best_ratio = 32768, /* that of zstd, the best of its compressors */
#ifdef PF_HAVE_BLOSC
    .decode = decode,
#endif
    .package = "libblosc-dev",
};
