#include "base/random.h"

#include "base/util.h"

#include <string.h>

/* A Feistel network mixes slowly on few bits, so small domains are widened and get more rounds. */
enum { FEWEST_BITS = 8, SMALL_DOMAIN_BITS = 14, SMALL_ROUNDS = 16, LARGE_ROUNDS = 6 };

void pf_permutation_init(pf_permutation *permutation, uint64_t length, uint64_t key) {
    unsigned bits = FEWEST_BITS;
    while (bits < 64 && (uint64_t)1 << bits < length)
        bits++;
    permutation->length = length;
    permutation->low_bits = bits / 2;
    permutation->high_bits = bits - bits / 2;
    permutation->rounds = bits < SMALL_DOMAIN_BITS ? SMALL_ROUNDS : LARGE_ROUNDS;
    pf_random random = {pf_derive(key, length)};
    for (unsigned round = 0; round < permutation->rounds; round++)
        permutation->keys[round] = pf_random_next(&random);
}

static inline uint64_t scramble(uint64_t half, uint64_t key) {
    uint64_t x = (half + key) * 0xbf58476d1ce4e5b9u;
    return (x ^ (x >> 32)) * 0x94d049bb133111ebu >> 32;
}

/* The network permutes a power of two, and following its cycle leads back into the range. The
 * halves are added, since XOR would give only even permutations. Each round goes over all of the
 * positions, so that their multiplications overlap. */
void pf_permute_run(const pf_permutation *permutation, uint64_t *positions, size_t count) {
    const uint64_t low_mask = ((uint64_t)1 << permutation->low_bits) - 1;
    const uint64_t high_mask = ((uint64_t)1 << permutation->high_bits) - 1;
    uint64_t low[PF_PERMUTE_RUN], high[PF_PERMUTE_RUN];
    size_t place[PF_PERMUTE_RUN];
    for (size_t i = 0; i < count; i++) {
        low[i] = positions[i] & low_mask;
        high[i] = positions[i] >> permutation->low_bits;
        place[i] = i;
    }
    while (count) {
        for (unsigned round = 0; round < permutation->rounds; round += 2) {
            for (size_t i = 0; i < count; i++) {
                high[i] = (high[i] + scramble(low[i], permutation->keys[round])) & high_mask;
                low[i] = (low[i] + scramble(high[i], permutation->keys[round + 1])) & low_mask;
            }
        }
        size_t outside = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = positions[place[i]] = high[i] << permutation->low_bits | low[i];
            low[outside] = low[i];
            high[outside] = high[i];
            place[outside] = place[i];
            outside += value >= permutation->length;
        }
        count = outside;
    }
}

uint64_t pf_permute(const pf_permutation *permutation, uint64_t position) {
    pf_permute_run(permutation, &position, 1);
    return position;
}

uint64_t pf_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    hash = pf_derive(hash, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, PF_MIN(sizeof word, size - at));
        hash = pf_hash_word(hash, word);
    }
    return hash;
}

uint64_t pf_hash_text(uint64_t hash, const char *text) {
    return pf_hash_bytes(hash, text, strlen(text));
}

/* Four lanes each fold a full product of two words. A factor is zero only by a 1 in 2^64 chance. */
uint64_t pf_digest(const void *bytes, size_t size) {
    uint64_t lanes[4], keys[4];
    const char *at = bytes;
    for (size_t i = 0; i < 4; i++)
        lanes[i] = pf_mix(keys[i] = pf_derive(size, i));
    for (; size >= 64; size -= 64, at += 64)
        for (size_t i = 0; i < 4; i++) {
            uint64_t first, second;
            memcpy(&first, at + 16 * i, sizeof first);
            memcpy(&second, at + 16 * i + 8, sizeof second);
            __uint128_t product = (__uint128_t)(first ^ keys[i]) * (second ^ lanes[i]);
            lanes[i] = (uint64_t)product ^ (uint64_t)(product >> 64);
        }
    return pf_hash_bytes(pf_hash_bytes(0, lanes, sizeof lanes), at, size);
}
