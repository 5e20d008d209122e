/* Copies of a few rows of a group, so that they can outlive it. */
#ifndef PF_FORMATS_TABLE_SLICES_H
#define PF_FORMATS_TABLE_SLICES_H

#include "formats/table/parts.h"

/* End it with free(). */
typedef struct pf_slice pf_slice;

/* Sets *bytes to its size. A cell that cannot be read is left out. */
pinfeed_status pf_slice_cut(const pf_table_columns *columns, const pf_selection *selection,
                            const struct ArrowArray *group, int64_t first, int64_t count,
                            pf_slice **out, uint64_t *bytes, pinfeed_error *error);
/* `row` counts from its first. False for a cell that was left out. */
bool pf_slice_read(const pf_slice *slice, int64_t row, size_t column, pf_table_cell *cell);

#endif
