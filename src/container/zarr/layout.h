/* What an array's metadata says, in the same terms for both versions of zarr. */
#ifndef PF_CONTAINER_ZARR_LAYOUT_H
#define PF_CONTAINER_ZARR_LAYOUT_H

#include "codec/array_steps.h"
#include "container/chunked/array.h"
#include "container/zarr/element.h"

/* Its chain points into it, so it must stay in place. */
typedef struct pf_zarr_layout {
    pf_zarr_element element;
    size_t rank;
    uint64_t shape[PF_CHUNKED_MAX_RANK];
    uint64_t chunk_shape[PF_CHUNKED_MAX_RANK]; /* in a shard, of the inner chunks */
    pf_byte_chain chain;
    union {
        pf_transposition transposition;
        pf_conversion conversion;
    } details[PF_MOST_BYTE_STEPS];

    /* A key is "c/0/1" or "c.0.1", and without the prefix "0/1" or "0.1". */
    bool has_prefix;
    char separator;

    /* An object holds one chunk, or is a shard. */
    uint64_t chunks_per_object[PF_CHUNKED_MAX_RANK];
    bool is_sharded, index_leads, index_is_big_endian;
    pf_byte_chain index_chain; /* only checksums */
} pf_zarr_layout;

/* `layout` starts zeroed. A codec that this build cannot decode is refused by name. */
pinfeed_status pf_zarr_parse_layout(pf_json metadata, pf_zarr_layout *layout, pinfeed_error *error);

#endif
