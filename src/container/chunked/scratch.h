/* The buffers in which one thread at a time decodes chunks. */
#ifndef PF_CONTAINER_CHUNKED_SCRATCH_H
#define PF_CONTAINER_CHUNKED_SCRATCH_H

#include "container/chunked/array.h"

typedef struct pf_decoded_chunk {
    const pf_chunk *chunk; /* what `bytes` holds, or NULL */
    pf_bytes bytes;
} pf_decoded_chunk;

typedef struct pf_chunk_scratch {
    struct pf_chunk_scratch *next; /* for whoever keeps a list of them */
    pf_byte_decoder decoder;
    pf_bytes stored, packed;
    size_t lane_count;
    pf_decoded_chunk lanes[];
} pf_chunk_scratch;

/* NULL when out of memory. The buffers start empty. */
pf_chunk_scratch *pf_chunk_scratch_create(size_t lane_count);
void pf_chunk_scratch_destroy(pf_chunk_scratch *scratch);

/* The most that each buffer of a scratch grows to. It starts zeroed; free `lanes.data`. */
typedef struct pf_scratch_needs {
    size_t stored, spare, packed;
    pf_bytes lanes; /* a size_t for each */
    uint64_t all_lanes;
} pf_scratch_needs;

/* Allows for an array that is read through this lane. False when out of memory. */
bool pf_scratch_needs_add(pf_scratch_needs *needs, const pf_chunked_array *array, size_t lane);
/* For decoding straight into a cache or, if `into_lanes`, for packing or having no cache. */
uint64_t pf_scratch_bytes(const pf_scratch_needs *needs, bool into_lanes);

/* Packing a chunk is given up once it passes this. */
static inline size_t pf_worthwhile_packing(size_t chunk_bytes) {
    return chunk_bytes - chunk_bytes / 4;
}

#endif
