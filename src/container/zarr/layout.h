/* What an array's metadata says, in the same terms for both versions of zarr. */
#ifndef PF_CONTAINER_ZARR_LAYOUT_H
#define PF_CONTAINER_ZARR_LAYOUT_H

#include "codec/array_steps.h"
#include "container/zarr/element.h"
#include "container/zarr/shard.h"

/* Its chain points into it, so it must stay in place. */
typedef struct pf_zarr_layout {
    pf_zarr_element element;
    uint8_t fill[2 * sizeof(double)]; /* of numbers */
    size_t rank;
    uint64_t shape[PF_CHUNKED_MAX_RANK];
    uint64_t chunk_shape[PF_CHUNKED_MAX_RANK]; /* in a shard, of the inner chunks */
    pf_byte_chain chain;
    union {
        pf_transposition transposition;
        pf_conversion conversion;
        pf_whole_shard shard;
    } details[PF_MOST_BYTE_STEPS];
    struct pf_zarr_layout *inner; /* of a whole shard in the chain; or NULL */

    /* A key is "c/0/1" or "c.0.1", and without the prefix "0/1" or "0.1". */
    bool has_prefix;
    char separator;

    bool is_sharded;
    pf_shard_format shard; /* without shards, of one chunk */
} pf_zarr_layout;

/* `layout` starts zeroed, and is ended after a failure too. A codec that this build cannot decode
 * is refused by name. */
pinfeed_status pf_zarr_parse_layout(pf_json metadata, pf_zarr_layout *layout, pinfeed_error *error);
void pf_zarr_layout_end(pf_zarr_layout *layout);

#endif
