/* DEFLATE in gzip's wrapper. */
#include "codec/byte_codec.h"
#include "codec/inflate.h"

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    pf_inflater *inflater = *job->state;
    *size = job->capacity;
    pinfeed_status status =
        pf_inflate(&inflater, (pf_deflated){PF_GZIP, job->in, job->in_size}, job->out, size);
    *job->state = inflater;
    if (status == PINFEED_OK)
        return PINFEED_OK;
    return status == PINFEED_ERROR_MEMORY
               ? PF_NO_MEMORY(error)
               : PF_FAIL(error, PINFEED_ERROR_DATA,
                         "it does not decompress, or fails its checksum");
}

static void free_state(void *state) {
    pf_inflater_destroy(state);
}

const pf_byte_codec pf_gzip_codec = {.name = "gzip",
                                     .zarr_name = "gzip",
                                     .best_ratio = PF_DEFLATE_BEST_RATIO,
                                     .decode = decode,
                                     .free_state = free_state};
