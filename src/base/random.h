/* Keyed random numbers, permutations and hashes.
 *
 * Saved state stands for the values that these give, so they can never change. */
#ifndef PF_BASE_RANDOM_H
#define PF_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

#define PF_GOLDEN_GAMMA 0x9e3779b97f4a7c15u

/* SplitMix64's finaliser: a bijection in which each input bit flips half of the output. */
static inline uint64_t pf_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

/* A new key from a key and a number. It also folds a number into a hash. */
static inline uint64_t pf_derive(uint64_t key, uint64_t number) {
    return pf_mix(pf_mix(key + PF_GOLDEN_GAMMA) + number * PF_GOLDEN_GAMMA);
}

/* A stream of numbers: start it with `pf_random random = {key};`. */
typedef struct pf_random {
    uint64_t state;
} pf_random;

static inline uint64_t pf_random_next(pf_random *random) {
    return pf_mix(random->state += PF_GOLDEN_GAMMA);
}

/* In [0, 1). */
static inline double pf_random_unit(pf_random *random) {
    return (double)(pf_random_next(random) >> 11) * 0x1p-53;
}

/* In [0, bound), with a bias of at most bound / 2^64. */
static inline uint64_t pf_random_below(pf_random *random, uint64_t bound) {
    return (uint64_t)((__uint128_t)pf_random_next(random) * bound >> 64);
}

/* A keyed permutation of [0, length), computed for each position. */
typedef struct pf_permutation {
    uint64_t length;
    uint64_t keys[16];
    unsigned rounds;
    unsigned low_bits;
    unsigned high_bits;
} pf_permutation;

void pf_permutation_init(pf_permutation *permutation, uint64_t length, uint64_t key);
uint64_t pf_permute(const pf_permutation *permutation, uint64_t position);
/* The same for up to PF_PERMUTE_RUN positions, in place and several times faster. */
enum { PF_PERMUTE_RUN = 64 };
void pf_permute_run(const pf_permutation *permutation, uint64_t *positions, size_t count);

/* Folds bytes into a hash. It notices accidents, not attacks. */
uint64_t pf_hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t pf_hash_text(uint64_t hash, const char *text);
/* pf_hash_bytes() is pf_derive() with the size, and then this for each word. */
static inline uint64_t pf_hash_word(uint64_t hash, uint64_t word) {
    return pf_mix(hash ^ word) + PF_GOLDEN_GAMMA;
}
/* Another hash, ten times as fast on a whole file. Saved state does not depend on it. */
uint64_t pf_digest(const void *bytes, size_t size);

#endif
