/* The columns that an Arrow schema has, and the way to each one's values. A struct's members are
 * columns of their own, called PARENT.MEMBER. */
#ifndef PF_FORMATS_TABLE_SCHEMA_H
#define PF_FORMATS_TABLE_SCHEMA_H

#include "base/bytes.h"
#include "base/names.h"

#include <pinfeed/table.h>

enum { PF_MOST_HOPS = 10, PF_MOST_LEVELS = 8 };

typedef enum pf_hop_kind {
    PF_HOP_MEMBER,
    PF_HOP_FIXED_LIST,
    PF_HOP_LIST,
    PF_HOP_LIST_VIEW,
    PF_HOP_DICTIONARY,
    /* These end a route. */
    PF_HOP_VALUES,
    PF_HOP_BITS,
    PF_HOP_BYTES,
    PF_HOP_BYTE_VIEWS
} pf_hop_kind;

typedef struct pf_hop {
    pf_hop_kind kind;
    /* The member's number, a fixed list's length, a value's bytes, or else the pinfeed_dtype of the
     * offsets or indices. */
    uint32_t detail;
} pf_hop;

/* From a column of a group down to the values. It has no padding, so memcmp() can compare two. */
typedef struct pf_route {
    uint32_t top; /* the number of that column */
    uint32_t length;
    pf_hop hops[PF_MOST_HOPS];
} pf_route;

typedef enum pf_content {
    PF_CONTENT_NUMBERS,
    PF_CONTENT_TIMES, /* whole numbers, in a unit that a field cannot tell */
    PF_CONTENT_CATEGORIES,
    PF_CONTENT_TEXT,
    PF_CONTENT_BYTES,
    PF_CONTENT_FILES, /* a struct of `bytes` and `path` */
    /* The schema's metadata or the first value turns the two before into these. */
    PF_CONTENT_IMAGES,
    PF_CONTENT_SOUNDS
} pf_content;

#define PF_VARIES (-1)

/* What a row of a column is, whichever way it is stored. It has no padding. */
typedef struct pf_column_type {
    pf_content content;
    pinfeed_dtype dtype;
    uint32_t levels;                 /* of lists */
    uint32_t value_width;            /* of a fixed-size binary, which is one more axis; else 0 */
    int64_t lengths[PF_MOST_LEVELS]; /* of each level's lists, or PF_VARIES */
} pf_column_type;

typedef struct pf_schema_column {
    const char *refusal; /* static: why it can be no field; or NULL */
    pf_column_type type;
    pf_route route;
    pf_route path_route; /* of files; else its length is 0 */
} pf_schema_column;

/* End it after a failure too. */
typedef struct pf_schema {
    const struct ArrowSchema *arrow;
    pf_names names;
    pf_bytes columns; /* a pf_schema_column for each name */
} pf_schema;

pinfeed_status pf_schema_read(pf_schema *schema, const struct ArrowSchema *arrow,
                              pinfeed_error *error);
void pf_schema_end(pf_schema *schema);

static inline const pf_schema_column *pf_schema_at(const pf_schema *schema, size_t at) {
    return (const pf_schema_column *)schema->columns.data + at;
}

/* The value of the metadata "pinfeed.TOPIC:COLUMN". Its bytes are NULL if there is none. */
pf_encoded pf_schema_note(const struct ArrowSchema *arrow, const char *topic, const char *column);

#endif
