#include "codec/lookup3.h"

#include "base/util.h"
#include "codec/byte_codec.h"

static uint32_t rotate(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

uint32_t pf_lookup3(const uint8_t *bytes, size_t size) {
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

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    return pf_verify_checksum(job, "jenkins_lookup3", pf_lookup3, size, error);
}

const pf_byte_codec pf_lookup3_codec = {.name = "jenkins_lookup3",
                                        .zarr_name = "jenkins_lookup3",
                                        .best_ratio = 1,
                                        .is_checksum = true,
                                        .decode = decode};
