/* One row of one column, from Arrow's arrays. No offset or index is trusted. An error gives only
 * the cause. */
#ifndef PF_FORMATS_TABLE_CELLS_H
#define PF_FORMATS_TABLE_CELLS_H

#include "formats/table/columns.h"

/* Where a column lies among the children of a loaded group. */
typedef struct pf_column_place {
    pf_route route, path_route; /* `top` counts those children */
} pf_column_place;

typedef struct pf_table_cell {
    const void *bytes; /* as a sink takes them; in the arrays wherever they lie so */
    size_t size;
    bool is_path; /* of a file, in place of its content */
} pf_table_cell;

/* Checks that the group's arrays are those of the schema. The rest of this file needs that. */
pinfeed_status pf_check_arrays(const struct ArrowArray *group, const pf_column_place *place,
                               pinfeed_error *error);

/* The cell lasts as long as the group, and until `scratch` is used again. */
pinfeed_status pf_read_cell(const pf_table_column *column, const pf_column_place *place,
                            const struct ArrowArray *group, int64_t row, pf_bytes *scratch,
                            pf_table_cell *cell, pinfeed_error *error);

/* Sets *length to that of a sequence's row, or to PF_NULL_LENGTH, and touches no value. With
 * `lengths`, it also notes those of the inner lists there, in place of PF_VARIES; one that differs
 * then gives PINFEED_END. */
pinfeed_status pf_measure_cell(const pf_table_column *column, const pf_column_place *place,
                               const struct ArrowArray *group, int64_t row, int64_t *lengths,
                               uint32_t *length, pinfeed_error *error);

/* Adds the names in the group's dictionary to the column's classes. */
pinfeed_status pf_gather_classes(pf_table_column *column, const pf_column_place *place,
                                 const struct ArrowArray *group, pinfeed_error *error);

#endif
