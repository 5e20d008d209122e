/* The samples of some tar files. A member is named KEY.SUFFIX, and the members of one key are one
 * sample. In WebDataset, the key ends at the first dot of the file's own name. */
#ifndef PF_FORMATS_SHARDS_INDEX_H
#define PF_FORMATS_SHARDS_INDEX_H

#include "formats/shards/members.h"

/* Every sample has a cell in each column, so their product must stay in bounds. */
enum { PF_MAX_SHARD_COLUMNS = 64 };

/* In the order of the option's choices. */
typedef enum pf_shard_keys {
    PF_KEYS_AUTO, /* the first dot, unless only the last makes sense */
    PF_KEYS_FIRST_DOT,
    PF_KEYS_LAST_DOT,
    PF_KEYS_WHOLE /* each member is a sample */
} pf_shard_keys;

/* Which members to take, and how to group them. */
typedef struct pf_shard_choice {
    const char *member; /* a suffix, a stem or "json/KEY"; NULL for every usable one */
    pf_shard_keys keys;
    bool guesses;      /* at what members with unusual suffixes hold */
    bool lacks_labels; /* no other input has them, so that they are worth a guess */
    bool takes_rare_images;
    bool takes_sound;         /* in place of images */
    bool member_is_text;      /* if it ends as text does */
    const char *const *texts; /* the suffixes to take as text, where there is no `member` */
    size_t text_count;
} pf_shard_choice;

typedef enum pf_shard_column_kind {
    PF_COLUMN_NONE,
    PF_COLUMN_IMAGE, /* or sound, if the choice takes that */
    PF_COLUMN_LABEL,
    PF_COLUMN_ARRAY,
    PF_COLUMN_TEXT
} pf_shard_column_kind;

/* The members that give one field. */
typedef struct pf_shard_column {
    pf_shard_column_kind kind;
    char *name;
    size_t suffix; /* the first that it was seen with */
    bool is_guessed;
    bool is_unusual; /* each of its suffixes is guessed at, or is a rare image's or a sound's */
} pf_shard_column;

/* These two are most of an index, so they are packed. */
enum { PF_SMALL_BITS = 24, PF_LARGE_BITS = 40 };

typedef struct pf_cell {
    uint64_t offset : 63; /* 0 if the sample has no such member */
    uint64_t is_held : 1; /* it is a label, and `offset` is its member's `label` */
    uint64_t size : PF_LARGE_BITS;
    uint64_t suffix : PF_SMALL_BITS;
} pf_cell;

typedef struct pf_shard_sample {
    uint64_t key : PF_LARGE_BITS; /* in `keys` */
    uint64_t shard : PF_SMALL_BITS;
} pf_shard_sample;

typedef struct pf_shard_index {
    pf_file **shards; /* the caller retains those that have samples */
    size_t shard_count;
    pf_bytes samples; /* pf_shard_sample */
    size_t sample_count;
    pf_bytes keys;
    pf_names suffixes;
    pf_shard_column *columns; /* the image first, if there is one, then the label, then the rest */
    size_t column_count;
    pf_cell *cells; /* column_count for each sample */
    bool has_guessed;
    bool has_sound; /* in place of images */
    /* The members that give no field, and of the text among them, how much has a sample's key. */
    pf_tally rest[PF_FILE_ROLES];
    size_t rest_suffixes[PF_FILE_ROLES]; /* of the examples */
    size_t text_companions;
    void *kept; /* if not NULL, `samples`, `keys` and `cells` lie in this block */
} pf_shard_index;

/* `index` starts zeroed, and
 * needs freeing after a failure too. After success it has a sample and a column at least. */
pinfeed_status pf_shard_index_build(pf_shard_index *index, const pf_shard_members *members,
                                    pf_shard_choice choice, pinfeed_error *error);
void pf_shard_index_free(pf_shard_index *index);

static inline const pf_cell *pf_shard_cell(const pf_shard_index *index, size_t sample,
                                           size_t column) {
    return &index->cells[sample * index->column_count + column];
}

/* What follows "json/" in a MEMBER, or NULL. */
const char *pf_shard_json_key(const char *member);
/* Of the members that give no field. Text matters only where it may be the missing labels. */
pinfeed_status pf_shard_warn_of_rest(const pf_shard_index *index, const char *path, bool has_labels,
                                     pf_warnings *warnings, pinfeed_error *error);

const char *pf_shard_key(const pf_shard_index *index, size_t sample);
pf_file *pf_shard_of(const pf_shard_index *index, size_t sample);
bool pf_shard_cell_is_gzipped(const pf_shard_index *index, const pf_cell *cell);
/* Prefixes an error with the shard and the member. */
void pf_shard_blame(const pf_shard_index *index, size_t sample, size_t column,
                    pinfeed_error *error);

#endif
