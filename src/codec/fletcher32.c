/* Fletcher's checksum, in the four bytes after the data. */
#include "base/util.h"
#include "codec/byte_codec.h"

/* Over big-endian words, in ones' complement arithmetic. */
static uint32_t fletcher32(const uint8_t *bytes, size_t size) {
    uint64_t low = 0, high = 0;
    for (size_t at = 0; at < size;) {
        for (size_t end = PF_MIN(size, at + PF_MIB); at < end; at += 2) {
            low += (uint32_t)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
            high += low;
        }
        low = low ? (low - 1) % 0xffff + 1 : 0;
        high = high ? (high - 1) % 0xffff + 1 : 0;
    }
    return (uint32_t)(high << 16 | low);
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    return pf_verify_checksum(job, "fletcher32", fletcher32, size, error);
}

const pf_byte_codec pf_fletcher32_codec = {.name = "fletcher32",
                                           .hdf5_filter = 3,
                                           .zarr_name = "fletcher32",
                                           .best_ratio = 1,
                                           .is_checksum = true,
                                           .decode = decode};
