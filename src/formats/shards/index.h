/* The samples of WebDataset shards. A member is named KEY.SUFFIX, where the key ends at the first
 * dot of the file's own name, and the members of one key are one sample. */
#ifndef PF_FORMATS_SHARDS_INDEX_H
#define PF_FORMATS_SHARDS_INDEX_H

#include "base/names.h"
#include "formats/format.h"

typedef enum pf_shard_column_kind {
    PF_COLUMN_NONE,
    PF_COLUMN_IMAGE,
    PF_COLUMN_LABEL,
    PF_COLUMN_ARRAY
} pf_shard_column_kind;

/* The members that give one field. */
typedef struct pf_shard_column {
    pf_shard_column_kind kind;
    char *name;
    size_t suffix; /* the first that it was seen with */
} pf_shard_column;

typedef struct pf_cell {
    uint64_t offset; /* 0 if the sample has no such member */
    uint64_t size;
    size_t suffix;
} pf_cell;

typedef struct pf_shard_sample {
    size_t shard;
    size_t key; /* in `keys` */
} pf_shard_sample;

typedef struct pf_shard_index {
    pf_file **shards; /* the caller retains those that have samples */
    size_t shard_count;
    pf_bytes samples; /* pf_shard_sample */
    size_t sample_count;
    pf_bytes keys;
    pf_names suffixes;
    pf_shard_column
        *columns; /* the image first, if there is one, then the label, then the arrays */
    size_t column_count;
    pf_cell *cells; /* column_count for each sample */
} pf_shard_index;

/* Takes every usable member, or those that the inputs' MEMBER names. `index` starts zeroed, and
 * needs freeing after a failure too. After success it has a sample and a column at least. */
pinfeed_status pf_shard_index_build(pf_shard_index *index, const pf_input *inputs, size_t count,
                                    pinfeed_error *error);
void pf_shard_index_free(pf_shard_index *index);

static inline const pf_cell *pf_shard_cell(const pf_shard_index *index, size_t sample,
                                           size_t column) {
    return &index->cells[sample * index->column_count + column];
}

pf_file *pf_shard_of(const pf_shard_index *index, size_t sample);
bool pf_shard_cell_is_gzipped(const pf_shard_index *index, const pf_cell *cell);
/* Prefixes an error with the shard and the member. */
void pf_shard_blame(const pf_shard_index *index, size_t sample, size_t column,
                    pinfeed_error *error);

#endif
