/* Castagnoli's CRC, which guards the index of a zarr shard, and sometimes its chunks. */
#include "base/cpu.h"
#include "codec/byte_codec.h"

#include <pthread.h>
#include <string.h>

#define POLYNOMIAL 0x82f63b78u

/* Row n is for a byte that n more follow. */
static uint32_t table[8][256];

static void fill_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (size_t row = 0; row < 8; row++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            table[row][byte] = crc;
        }
    }
}

static uint32_t add_words(uint32_t crc, const uint8_t *bytes, size_t count) {
    for (uint64_t word; count--; bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        word ^= crc;
        crc = 0;
        for (size_t i = 0; i < sizeof word; i++)
            crc ^= table[7 - i][word >> 8 * i & 0xff];
    }
    return crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t add_words_x86(uint32_t crc, const uint8_t *bytes,
                                                                size_t count) {
    for (uint64_t word; count--; bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = (uint32_t)__builtin_ia32_crc32di(crc, word);
    }
    return crc;
}
#endif

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    __typeof__(add_words) *add = add_words;
#ifdef __x86_64__
    add = pf_cpu_has_avx2() ? add_words_x86 : add;
#endif
    uint32_t crc = add(UINT32_MAX, bytes, size / 8);
    for (size_t at = size - size % 8; at < size; at++)
        crc = crc >> 8 ^ table[0][(crc ^ bytes[at]) & 0xff];
    return ~crc;
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    return pf_verify_checksum(job, "crc32c", checksum, size, error);
}

const pf_byte_codec pf_crc32c_codec = {.name = "crc32c",
                                       .zarr_name = "crc32c",
                                       .best_ratio = 1,
                                       .is_checksum = true,
                                       .decode = decode};
