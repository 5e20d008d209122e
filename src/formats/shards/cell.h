/* Reading one member of a shard. The caller names it in an error, with pf_shard_blame(). */
#ifndef PF_FORMATS_SHARDS_CELL_H
#define PF_FORMATS_SHARDS_CELL_H

#include "codec/inflate.h"
#include "formats/shards/index.h"

/* One thread's memory. It starts zeroed. */
typedef struct pf_cell_reader {
    pf_bytes stored;
    pf_bytes inflated;
    pf_inflater *inflater;
    const uint8_t *labels; /* the members', for reading labels while those last */
} pf_cell_reader;

void pf_cell_reader_clear(pf_cell_reader *reader);

/* Gives at least `enough` bytes, inflated. They last until the reader's next use. */
pinfeed_status pf_cell_load(const pf_shard_index *index, size_t sample, size_t column,
                            size_t enough, pf_cell_reader *reader, pf_encoded *content,
                            pinfeed_error *error);
pinfeed_status pf_cell_missing(pinfeed_error *error);

#endif
