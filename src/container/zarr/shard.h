/* Shards: chunks in one object, with an index of where each lies. */
#ifndef PF_CONTAINER_ZARR_SHARD_H
#define PF_CONTAINER_ZARR_SHARD_H

#include "container/chunked/array.h"

typedef struct pf_shard_format {
    uint64_t lengths[PF_CHUNKED_MAX_RANK]; /* in chunks */
    size_t chunk_count;
    bool index_leads, index_is_big_endian;
    pf_byte_chain index_chain; /* only checksums */
} pf_shard_format;

/* Where a chunk lies in its shard. */
typedef struct pf_shard_range {
    uint64_t offset, size;
} pf_shard_range;

static inline bool pf_is_absent(pf_shard_range chunk) {
    return chunk.offset == UINT64_MAX && chunk.size == UINT64_MAX;
}

/* A range for each chunk, which is absent or lies within the file. Free it after a failure too. */
pinfeed_status pf_shard_read_index(const pf_shard_format *format, pf_file *shard,
                                   pf_shard_range **index, pinfeed_error *error);

/* A shard that lies within another, or that other codecs come before or after, is not read in
 * parts. It is one chunk, and pf_whole_shard_codec a step of that chunk's chain, with these
 * details. */
typedef struct pf_whole_shard {
    pf_shard_format format;
    size_t rank, element_size;
    const uint64_t *chunk_shape;
    const pf_byte_chain *chain; /* of each chunk in it */
    pf_byte_chain outer_chain;  /* of all its bytes */
    const uint8_t *fill;
} pf_whole_shard;

extern const pf_byte_codec pf_whole_shard_codec;

#endif
