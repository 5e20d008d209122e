#include "formats/table/slices.h"

#include "base/error.h"

#include <stdlib.h>

enum { IS_PATH = 1, IS_LEFT_OUT = 2, FLAG_BITS = 2 };

/* The cells' bytes follow, end to end. */
struct pf_slice {
    size_t columns;
    uint64_t ends[]; /* of what comes before each cell, and of the last; shifted above its flags */
};

pinfeed_status pf_slice_cut(const pf_table_columns *columns, const pf_selection *selection,
                            const struct ArrowArray *group, int64_t first, int64_t count,
                            pf_slice **out, uint64_t *bytes, pinfeed_error *error) {
    size_t cells = (size_t)count * columns->count;
    size_t head = sizeof(pf_slice) + (cells + 1) * sizeof(uint64_t);
    pf_bytes copy = {0}, scratch = {0};
    bool has_memory = pf_bytes_reserve(&copy, head);
    if (has_memory) {
        *(pf_slice *)copy.data = (pf_slice){columns->count};
        ((pf_slice *)copy.data)->ends[0] = (copy.size = head) << FLAG_BITS;
    }
    for (size_t at = 0; at < cells && has_memory; at++) {
        size_t column = at % columns->count;
        pf_table_cell cell;
        pinfeed_status status =
            pf_read_cell(&columns->at[column], &selection->places[column], group,
                         first + (int64_t)(at / columns->count), &scratch, &cell, error);
        has_memory = status == PINFEED_OK ? pf_bytes_append(&copy, cell.bytes, cell.size)
                                          : status != PINFEED_ERROR_MEMORY;
        ((pf_slice *)copy.data)->ends[at + 1] =
            copy.size << FLAG_BITS | (status != PINFEED_OK ? IS_LEFT_OUT
                                      : cell.is_path       ? IS_PATH
                                                           : 0);
    }
    free(scratch.data);
    *bytes = copy.size;
    if (has_memory && (*out = realloc(copy.data, copy.size)))
        return PINFEED_OK;
    free(copy.data);
    return PF_NO_MEMORY(error);
}

bool pf_slice_read(const pf_slice *slice, int64_t row, size_t column, pf_table_cell *cell) {
    const uint64_t *ends = &slice->ends[(size_t)row * slice->columns + column];
    uint64_t start = ends[0] >> FLAG_BITS;
    *cell = (pf_table_cell){(const char *)slice + start, (ends[1] >> FLAG_BITS) - start,
                            ends[1] & IS_PATH};
    return !(ends[1] & IS_LEFT_OUT);
}
