/* Loaded groups of rows, shared by every worker.
 *
 * A group that costs nothing stays, and is found with no lock. The others come from the budget
 * while it lasts, and then the least recently used go. Where a shuffle in blocks needs more groups
 * at once than fit, the rows around each block are kept in place of its group. No lock is held
 * while a group is loaded or released, since either may wait for an interpreter. */
#ifndef PF_FORMATS_TABLE_GROUPS_H
#define PF_FORMATS_TABLE_GROUPS_H

#include "base/read.h"
#include "formats/table/slices.h"

typedef struct pf_groups pf_groups;

/* Rows that stay until they are dropped: a whole group, or else a slice of one. */
typedef struct pf_rows {
    int64_t first, count; /* in the whole table */
    const pf_table_part *part;
    struct ArrowArray array;
    pf_slice *slice;
} pf_rows;

/* It borrows both, which no longer change. The groups of resident tables are loaded at once.
 * Destroy it after a failure too. */
pinfeed_status pf_groups_create(const pf_table_parts *parts, const pf_table_columns *columns,
                                pf_groups **out, pinfeed_error *error);
void pf_groups_destroy(pf_groups *groups);
uint64_t pf_groups_held_bytes(pf_groups *groups);
/* By this it tells an order that wastes its loads. */
void pf_groups_count_reads(pf_groups *groups, size_t rows);

/* The group of that row if it costs nothing and is loaded, else NULL. It needs no dropping. */
const pf_rows *pf_groups_find_kept(const pf_groups *groups, int64_t row);
/* That row, whose group is not kept, will be held soon. */
void pf_groups_hint(pf_groups *groups, int64_t row);
/* Holds rows that include that one. With `needs_group`, they are no slice. */
pinfeed_status pf_groups_hold(pf_groups *groups, int64_t row, bool needs_group,
                              pf_read_context *context, const pf_rows **out, pinfeed_error *error);
/* `rows` may be NULL. */
void pf_groups_drop(const pf_rows *rows);

#endif
