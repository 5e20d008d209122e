/* The size of gzipped data, found by decoding its lengths and keeping no output. libdeflate cannot
 * do this: it needs room for all that it inflates. */
#ifndef PF_CONTAINER_GZIP_SIZE_H
#define PF_CONTAINER_GZIP_SIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A claimed size may be false, so it gets its room without a count only if that costs little, or is
 * in proportion to the data. One that is smaller than the data is surely not the whole. */
static inline bool pf_gzip_claim_is_cheap(uint64_t claimed, size_t size) {
    return claimed <= 64 << 20 || (claimed >= size - size / 64 && claimed / 4 <= size);
}

/* Adds every member's inflated size to *total, and stops early once that is past `limit`. Zeros may
 * follow a member. False if the data is damaged; true does not mean that it is sound. */
bool pf_gzip_add_size(const uint8_t *bytes, size_t size, uint64_t limit, uint64_t *total);

#endif
