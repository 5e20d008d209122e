/* The checksum of zlib's wrapper. */
#include "codec/byte_codec.h"

#include <zlib.h>

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    return (uint32_t)adler32_z(1, bytes, size);
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    return pf_verify_checksum(job, "adler32", checksum, size, error);
}

const pf_byte_codec pf_adler32_codec = {.name = "adler32",
                                        .zarr_name = "adler32",
                                        .best_ratio = 1,
                                        .is_checksum = true,
                                        .decode = decode};
