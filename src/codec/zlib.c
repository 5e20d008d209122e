/* DEFLATE in zlib's wrapper, which HDF5 calls gzip. libdeflate is the faster way. */
#include "codec/byte_codec.h"

#define DAMAGED(error)                                                                             \
    PF_FAIL(error, PINFEED_ERROR_DATA, "it does not decompress, or fails its checksum")

#ifdef PF_HAVE_DEFLATE
#include <libdeflate.h>

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    if (!*job->state && !(*job->state = libdeflate_alloc_decompressor()))
        return PF_NO_MEMORY(error);
    enum libdeflate_result result = libdeflate_zlib_decompress(*job->state, job->in, job->in_size,
                                                               job->out, job->capacity, size);
    return result == LIBDEFLATE_SUCCESS ? PINFEED_OK : DAMAGED(error);
}

static void free_state(void *state) {
    libdeflate_free_decompressor(state);
}
#else
#include <zlib.h>

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    *size = job->capacity;
    int result = uncompress(job->out, size, job->in, job->in_size);
    return result == Z_OK          ? PINFEED_OK
           : result == Z_MEM_ERROR ? PF_NO_MEMORY(error)
                                   : DAMAGED(error);
}
#endif

const pf_byte_codec pf_zlib_codec = {
    .name = "zlib",
    .hdf5_filter = 1,
    .zarr_name = "zlib",
    .best_ratio = 1032,
    .decode = decode,
#ifdef PF_HAVE_DEFLATE
    .free_state = free_state,
#endif
};
