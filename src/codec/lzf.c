/* LZF, which h5py brings with it. */
#include "codec/byte_codec.h"

#ifdef PF_HAVE_LZF
#include <lzf.h>

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    /* liblzf reads a byte even of no input. */
    *size = job->in_size
                ? lzf_decompress(job->in, (unsigned)job->in_size, job->out, (unsigned)job->capacity)
                : 0;
    return *size ? PINFEED_OK : PF_FAIL(error, PINFEED_ERROR_DATA, "it does not decompress");
}
#endif

const pf_byte_codec pf_lzf_codec = {
    .name = "lzf",
    .hdf5_filter = 32000,
    .best_ratio = 88,
#ifdef PF_HAVE_LZF
    .decode = decode,
#endif
    .package = "liblzf-dev",
};
