/* An array that is stored in chunks: its shape, where each chunk's bytes lie, and how they are
 * encoded. A container fills this in, and reader.h reads it. Nothing here knows the container.
 *
 * Chunks tile the array in C order. Each holds its elements in C order and has the full chunk
 * shape, even where it reaches past the array's edge. */
#ifndef PF_CONTAINER_CHUNKED_ARRAY_H
#define PF_CONTAINER_CHUNKED_ARRAY_H

#include "codec/bytes.h"
#include "storage/file.h"

#include <stdatomic.h>

enum { PF_CHUNKED_MAX_RANK = 8 };

typedef struct pf_chunk {
    pf_file *file; /* borrowed; NULL if the chunk was never written */
    uint64_t offset;
    uint32_t size;
    uint32_t steps; /* a bit for each step of the array's chain that it went through */
    /* The cache owns these. */
    _Atomic(struct pf_chunk_cache_segment *) segment;
    _Atomic(struct pf_chunk_cache_entry *) entry;
} pf_chunk;

/* It owns `fill`, `memory` and `chunks`, which come from malloc(). A zeroed one may be closed. */
typedef struct pf_chunked_array {
    size_t element_size;
    pinfeed_dtype dtype; /* AUTO unless each element is one number */
    bool big_endian;
    bool rises;    /* a hint for the cache: most values are just above the one before */
    uint8_t *fill; /* the element where nothing was written; NULL for zeros */

    size_t rank;
    uint64_t shape[PF_CHUNKED_MAX_RANK];
    uint64_t count;     /* of elements */
    uint64_t row_count; /* of elements for each index of the first axis */

    /* One of these three holds the values. Without any, every value is the fill. */
    uint8_t *memory;
    pf_file *file; /* borrowed; they lie in one plain piece, from `offset` */
    uint64_t offset;
    pf_chunk *chunks;

    pf_byte_chain chain;
    uint64_t chunk_shape[PF_CHUNKED_MAX_RANK];
    uint64_t grid[PF_CHUNKED_MAX_RANK]; /* chunks along each axis */
    size_t chunk_count, chunk_bytes;
    size_t written_chunks, encoded_chunks;
} pf_chunked_array;

/* Starts an array of elements that are not numbers, or with a `dtype` of numbers, which all have
 * the fill value so far. Its size in bytes must fit an int64_t. */
void pf_chunked_init(pf_chunked_array *array, pinfeed_dtype dtype, size_t element_size,
                     const uint64_t *shape, size_t rank);
/* Numbers that are already in memory. It takes over `bytes`. */
void pf_chunked_from_memory(pf_chunked_array *array, void *bytes, pinfeed_dtype dtype,
                            const uint64_t *shape, size_t rank);
void pf_chunked_close(pf_chunked_array *array);

/* Divides the array into chunks, with none written yet. Fails past the limits. */
pinfeed_status pf_chunked_divide(pf_chunked_array *array, const uint64_t *chunk_shape,
                                 pinfeed_error *error);
/* Says where the chunk at `place` in the grid lies. Each of its `steps` must have a codec that can
 * decode. Fails if there is no such place, if it is taken, or if the bytes cannot be the chunk. */
pinfeed_status pf_chunked_add(pf_chunked_array *array, const uint64_t *place, pf_file *file,
                              uint64_t offset, uint64_t size, uint32_t steps, pinfeed_error *error);
/* Turns the reason in `error` into a message about the chunk at that offset. */
pinfeed_status pf_chunk_is_damaged(uint64_t offset, pinfeed_error *error);

uint64_t pf_chunked_held_bytes(const pf_chunked_array *array);
/* Saved state depends on this. */
pinfeed_status pf_chunked_fingerprint(const pf_chunked_array *array, uint64_t *hash,
                                      pinfeed_error *error);

#endif
