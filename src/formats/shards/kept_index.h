/* The finished index of some shards, as one blob of the disk cache. With it, opening them again
 * reads no header and groups no member. */
#ifndef PF_FORMATS_SHARDS_KEPT_INDEX_H
#define PF_FORMATS_SHARDS_KEPT_INDEX_H

#include "formats/shards/labels.h"

typedef struct pf_index_place {
    pf_disk_cache *cache; /* borrowed; NULL if a shard has no version, or there is none */
    pf_cache_key key;     /* of every shard's version, and of every option that shapes an index */
} pf_index_place;

pf_index_place pf_kept_index_place(const pf_input *inputs, size_t count,
                                   const pinfeed_settings *settings);

/* All that is known once every sample has been checked. */
typedef struct pf_kept_index {
    pf_shard_members *members; /* only their shards, folders and tally */
    pf_shard_index *index;
    pf_shard_labels *labels;
    pinfeed_field *fields; /* only the kind, type and shape of each column's */
} pf_kept_index;

/* `blob` starts zeroed. It stays empty if the index is not worth keeping, or memory runs out. */
void pf_kept_index_pack(const pf_index_place *place, const pf_kept_index *from, pf_bytes *blob);
/* The members have their shards, and the rest starts zeroed, and needs freeing after a miss too.
 * There is room for PF_MAX_SHARD_COLUMNS fields. */
bool pf_kept_index_load(const pf_index_place *place, const pf_kept_index *to);
/* Gives a column's field the shape that was loaded. False if it could have no such shape. */
bool pf_kept_index_shape(pf_shard_column_kind kind, const pinfeed_field *loaded,
                         pinfeed_field *field);

#endif
