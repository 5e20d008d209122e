#include "container/hdf5/bytes.h"

#include "base/util.h"
#include "codec/lookup3.h"

#include <inttypes.h>
#include <string.h>

#define MAX_BLOCK_BYTES (64 * PF_MIB)

pinfeed_status pf_h5_locate(const pf_h5_file *file, uint64_t address, uint64_t size,
                            uint64_t *offset, pinfeed_error *error) {
    uint64_t end = pf_file_size(file->bytes) - file->base;
    if (address > end || size > end - address)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it refers to %" PRIu64 " bytes at %" PRIu64
                       ", past the end of the file, which is truncated or damaged",
                       size, address);
    *offset = file->base + address;
    return PINFEED_OK;
}

const uint8_t *pf_h5_skip(pf_h5_cursor *cursor, size_t size) {
    if (cursor->overrun || size > cursor->left) {
        cursor->overrun = true;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return bytes;
}

pf_h5_cursor pf_h5_part(pf_h5_cursor *cursor, size_t size) {
    const uint8_t *bytes = pf_h5_skip(cursor, size);
    return (pf_h5_cursor){bytes, cursor->overrun ? 0 : size, cursor->overrun};
}

uint64_t pf_h5_number(pf_h5_cursor *cursor, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = pf_h5_skip(cursor, size <= sizeof value ? size : SIZE_MAX);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

uint64_t pf_h5_address(pf_h5_cursor *cursor, size_t size) {
    uint64_t value = pf_h5_number(cursor, size);
    return size < 8 && value == ((uint64_t)1 << 8 * size) - 1 ? PF_H5_UNDEFINED : value;
}

bool pf_h5_has_checksum(const uint8_t *bytes, size_t size, const uint8_t *checksum) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* A fuzzer cannot guess checksums. The tests share its build, but lack this function. */
    extern int LLVMFuzzerTestOneInput(const uint8_t *, size_t) __attribute__((weak));
    if (LLVMFuzzerTestOneInput)
        return true;
#endif
    uint32_t right = pf_lookup3(bytes, size);
    return memcmp(&right, checksum, sizeof right) == 0;
}

pinfeed_status pf_h5_block(const pf_h5_file *file, uint64_t address, uint64_t size,
                           const char *signature, bool summed, pf_bytes *buffer,
                           pf_h5_cursor *cursor, pinfeed_error *error) {
    uint64_t offset, whole = size + (summed ? PF_H5_CHECKSUM : 0);
    if (size > MAX_BLOCK_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a block of its metadata claims %s, past the limit of %s",
                       pf_size_text(size).text, pf_size_text(MAX_BLOCK_BYTES).text);
    PF_TRY(pf_h5_locate(file, address, whole, &offset, error));
    const uint8_t *bytes = pf_file_data(file->bytes);
    if (bytes) {
        pf_file_expect(file->bytes, offset, whole);
        bytes += offset;
    } else {
        if (!pf_bytes_reserve(buffer, whole))
            return PF_NO_MEMORY(error);
        PF_TRY(pf_file_read(file->bytes, offset, buffer->data, whole, error));
        bytes = buffer->data;
    }
    *cursor = (pf_h5_cursor){.at = bytes, .left = size};
    if (signature && (!pf_h5_skip(cursor, 4) || memcmp(bytes, signature, 4) != 0))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its metadata at byte %" PRIu64 " is damaged: it does not begin with %s",
                       offset, signature);
    if (summed && !pf_h5_has_checksum(bytes, size, bytes + size))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its metadata at byte %" PRIu64 " is damaged: the checksum is wrong",
                       offset);
    return PINFEED_OK;
}
