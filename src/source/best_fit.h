/* Which documents share a row: best fit, with the longest first.
 *
 * A document is cut only if it is longer than a row. It then fills whole rows, and its rest is
 * placed as a document is. Saved state stands for the result, so that can never change. */
#ifndef PF_SOURCE_BEST_FIT_H
#define PF_SOURCE_BEST_FIT_H

#include "base/bytes.h"

/* It starts zeroed, and ends with free(fit.room.data). Only `rows` is for others to read. */
typedef struct pf_best_fit {
    uint64_t rows;
    uint64_t whole_rows; /* these come first */
    uint32_t row_length;
    const uint32_t *lengths;
    uint32_t *last_in_row, *earlier, *long_ones;
    pf_bytes room;
} pf_best_fit;

/* Borrows `lengths` until the next call. Its time is linear in `count` and in `row_length`. False
 * when out of memory. */
bool pf_best_fit_place(pf_best_fit *fit, const uint32_t *lengths, uint32_t count,
                       uint32_t row_length);

typedef struct pf_piece {
    uint32_t document;
    uint32_t start; /* in the document */
    uint32_t length;
    uint32_t offset; /* in the row */
} pf_piece;

/* Replaces the content of `pieces` with a row's, of which there is at least one. False when out of
 * memory. */
bool pf_best_fit_list(const pf_best_fit *fit, uint64_t row, pf_bytes *pieces);

#endif
