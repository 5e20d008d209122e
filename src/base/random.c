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

uint64_t pf_permute(const pf_permutation *permutation, uint64_t position) {
    const uint64_t low_mask = ((uint64_t)1 << permutation->low_bits) - 1;
    const uint64_t high_mask = ((uint64_t)1 << permutation->high_bits) - 1;
    /* The network permutes a power of two; following its cycle leads back into the range. The
     * halves are added, since XOR would give only even permutations. */
    do {
        uint64_t low = position & low_mask;
        uint64_t high = position >> permutation->low_bits;
        for (unsigned round = 0; round < permutation->rounds; round += 2) {
            high = (high + scramble(low, permutation->keys[round])) & high_mask;
            low = (low + scramble(high, permutation->keys[round + 1])) & low_mask;
        }
        position = high << permutation->low_bits | low;
    } while (position >= permutation->length);
    return position;
}

uint64_t pf_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    hash = pf_derive(hash, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, PF_MIN(sizeof word, size - at));
        hash = pf_mix(hash ^ word) + PF_GOLDEN_GAMMA;
    }
    return hash;
}

uint64_t pf_hash_text(uint64_t hash, const char *text) {
    return pf_hash_bytes(hash, text, strlen(text));
}
