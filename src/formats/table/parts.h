/* The tables that make up a source, one for each file, with their groups numbered through. */
#ifndef PF_FORMATS_TABLE_PARTS_H
#define PF_FORMATS_TABLE_PARTS_H

#include "formats/table/cells.h"
#include "storage/file.h"

/* Where some columns lie in the groups of one table. Tables with one schema share it. */
typedef struct pf_selection {
    size_t *tops; /* the table's columns to load */
    size_t top_count;
    size_t count;
    pf_column_place places[]; /* for each chosen column; zeroed for one that is not wanted */
} pf_selection;

typedef struct pf_table_part {
    pinfeed_table table;
    char *name;
    pf_storage *storage; /* of the files that its rows name */
    pf_file *file;       /* or NULL */
    size_t first_group;
    pf_selection *selection;
} pf_table_part;

/* It starts zeroed. */
typedef struct pf_table_parts {
    pf_bytes parts;
    pf_bytes starts; /* the first row of each group, and then the number of rows */
    size_t group_count;
    int64_t rows;
} pf_table_parts;

/* Takes over the table, even on failure, and retains the rest. */
pinfeed_status pf_parts_add(pf_table_parts *parts, const pinfeed_table *table, const char *name,
                            pf_storage *storage, pf_file *file, pinfeed_error *error);
void pf_parts_end(pf_table_parts *parts);

static inline size_t pf_part_count(const pf_table_parts *parts) {
    return parts->parts.size / sizeof(pf_table_part);
}

static inline pf_table_part *pf_part_at(const pf_table_parts *parts, size_t at) {
    return (pf_table_part *)parts->parts.data + at;
}

/* `group` may be one past the last. */
static inline int64_t pf_group_start(const pf_table_parts *parts, size_t group) {
    return ((const int64_t *)parts->starts.data)[group];
}

static inline int64_t pf_group_rows(const pf_table_parts *parts, size_t group) {
    return pf_group_start(parts, group + 1) - pf_group_start(parts, group);
}

size_t pf_group_of_row(const pf_table_parts *parts, int64_t row);
const pf_table_part *pf_part_of_group(const pf_table_parts *parts, size_t group);

/* Makes loads give the columns that are `wanted`, or all for NULL. It fails if a table lacks one,
 * or has it in another type. */
typedef bool pf_column_test(const pf_table_column *column);
pinfeed_status pf_parts_select(pf_table_parts *parts, const pf_table_columns *columns,
                               pf_column_test *wanted, pinfeed_error *error);

/* Loads a group, and checks it. Release the array with pf_release_group(), after a success. */
pinfeed_status pf_load_group(const pf_table_parts *parts, size_t group, bool brief,
                             pinfeed_group_load *load, pinfeed_error *error);
void pf_release_group(struct ArrowArray *array);

/* Puts the file, the column and the row's number in that file before a failure. */
pinfeed_status pf_blame_cell(const pf_table_parts *parts, const pf_table_column *column,
                             int64_t row, pinfeed_status status, pinfeed_error *error);

/* Replaces a cell's path by up to `most` bytes of that file, in `room`. */
pinfeed_status pf_load_named_file(const pf_table_part *part, pf_table_cell cell, size_t most,
                                  pf_bytes *room, pf_encoded *content, pinfeed_error *error);

#endif
