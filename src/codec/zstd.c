/* Zstandard frames, one after the other. */
#include "codec/byte_codec.h"

#ifdef PF_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    if (!*job->state && !(*job->state = ZSTD_createDCtx()))
        return PF_NO_MEMORY(error);
    *size = ZSTD_decompressDCtx(*job->state, job->out, job->capacity, job->in, job->in_size);
    if (ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation)
        return PF_NO_MEMORY(error);
    if (ZSTD_isError(*size))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it does not decompress (zstd: %s)",
                       ZSTD_getErrorName(*size));
    return PINFEED_OK;
}

static void free_state(void *state) {
    ZSTD_freeDCtx(state);
}
#endif

const pf_byte_codec pf_zstd_codec = {
    .name = "zstd",
    .hdf5_filter = 32015,
    .zarr_name = "zstd",
    .best_ratio = 32768, /* four bytes can stand for a block of 128 KiB */
#ifdef PF_HAVE_ZSTD
    .decode = decode,
    .free_state = free_state,
#endif
    .package = "libzstd-dev",
};
