/* A compact form for cached chunks, in which any range unpacks far faster than it inflates.
 *
 * It takes whole numbers from 0 to 65,535, whatever their type, as counts and gene numbers nearly
 * always are. Each block of 256 keeps the few low bits that most of its values need, and lists
 * the others. docs/cells.md compares it with LZ4. */
#ifndef PF_CONTAINER_CHUNKED_PACK_H
#define PF_CONTAINER_CHUNKED_PACK_H

#include <pinfeed/core.h>

/* `values` is aligned. With `rises`, the differences of neighbours are kept. Returns the packed
 * size, or 0 if a value does not come back bit for bit or `capacity` is too little. */
size_t pf_pack_values(const void *values, size_t count, pinfeed_dtype dtype, bool rises,
                      uint8_t *packed, size_t capacity);
/* `out` is aligned. */
void pf_unpack_values(const uint8_t *packed, pinfeed_dtype dtype, bool rises, size_t first,
                      size_t count, void *out);

#endif
