/* The CRC of zip and gzip. */
#include "codec/byte_codec.h"
#include "codec/inflate.h"

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    return pf_crc32(0, bytes, size);
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    return pf_verify_checksum(job, "crc32", checksum, size, error);
}

const pf_byte_codec pf_crc32_codec = {
    .name = "crc32", .zarr_name = "crc32", .best_ratio = 1, .is_checksum = true, .decode = decode};
