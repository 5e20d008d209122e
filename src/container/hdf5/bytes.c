#include "container/hdf5/bytes.h"

#include "base/memory.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BLOCK_BYTES (64 * PF_MIB)

static bool is_number_size(uint8_t size) {
    return size == 2 || size == 4 || size == 8;
}

pinfeed_status pf_h5_find_superblock(pf_file *bytes, pf_h5_file *file, pinfeed_error *error) {
    uint8_t head[16];
    for (uint64_t at = 0; at + sizeof head <= pf_file_size(bytes); at = at ? 2 * at : 512) {
        PF_TRY(pf_file_read(bytes, at, head, sizeof head, error));
        if (memcmp(head, PF_H5_SIGNATURE, 8) != 0)
            continue;
        const uint8_t *sizes = head + (head[8] < 2 ? 13 : 9);
        *file = (pf_h5_file){bytes, at, sizes[0], sizes[1]};
        if (!is_number_size(sizes[0]) || !is_number_size(sizes[1]))
            return PF_H5_DAMAGED(error, "HDF5 superblock");
        return PINFEED_OK;
    }
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it is not an HDF5 file");
}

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

pinfeed_status pf_h5_reserve(pf_h5_buffer *buffer, size_t size, pinfeed_error *error) {
    if (buffer->bytes && size <= buffer->capacity)
        return PINFEED_OK;
    free(buffer->bytes);
    buffer->capacity = size;
    buffer->bytes = pf_alloc_aligned(size);
    return buffer->bytes ? PINFEED_OK : PF_NO_MEMORY(error);
}

static uint32_t rotate(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

/* Bob Jenkins's lookup3, which the format prescribes. */
static uint32_t metadata_checksum(const uint8_t *bytes, size_t size) {
    static const uint8_t mix_bits[] = {4, 6, 8, 16, 19, 4};
    static const uint8_t final_bits[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xdeadbeef + (uint32_t)size, state[3] = {seed, seed, seed};
    while (size) {
        uint32_t words[3] = {0};
        size_t step = PF_MIN(size, sizeof words);
        memcpy(words, bytes, step);
        bytes += step;
        size -= step;
        for (size_t i = 0; i < 3; i++)
            state[i] += words[i];
        for (size_t i = 0; size && i < PF_COUNT(mix_bits); i++) {
            uint32_t *other = &state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - *other) ^ rotate(*other, mix_bits[i]);
            *other += state[(i + 1) % 3];
        }
        for (size_t i = 0; !size && i < PF_COUNT(final_bits); i++) {
            uint32_t other = state[(i + 1) % 3];
            state[(i + 2) % 3] = (state[(i + 2) % 3] ^ other) - rotate(other, final_bits[i]);
        }
    }
    return state[2];
}

pinfeed_status pf_h5_block(const pf_h5_file *file, uint64_t address, uint64_t size,
                           const char *signature, bool summed, pf_h5_buffer *buffer,
                           pf_h5_cursor *cursor, pinfeed_error *error) {
    uint64_t offset, whole = size + (summed ? 4 : 0);
    if (size > MAX_BLOCK_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a block of its metadata claims %s, past the limit of %s",
                       pf_size_text(size).text, pf_size_text(MAX_BLOCK_BYTES).text);
    PF_TRY(pf_h5_locate(file, address, whole, &offset, error));
    const uint8_t *bytes = pf_file_data(file->bytes);
    if (bytes) {
        bytes += offset;
    } else {
        PF_TRY(pf_h5_reserve(buffer, whole, error));
        PF_TRY(pf_file_read(file->bytes, offset, buffer->bytes, whole, error));
        bytes = buffer->bytes;
    }
    *cursor = (pf_h5_cursor){.at = bytes, .left = size};
    if (signature && (!pf_h5_skip(cursor, 4) || memcmp(bytes, signature, 4) != 0))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its metadata at byte %" PRIu64 " is damaged: it does not begin with %s",
                       offset, signature);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    summed = false; /* a fuzzer cannot guess checksums */
#endif
    if (summed) {
        uint32_t checksum = metadata_checksum(bytes, size);
        if (memcmp(&checksum, bytes + size, 4) != 0)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "its metadata at byte %" PRIu64 " is damaged: the checksum is wrong",
                           offset);
    }
    return PINFEED_OK;
}
