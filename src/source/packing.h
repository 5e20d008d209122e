/* Which pieces of which documents make each packed row: a pure function of their lengths.
 *
 * Documents share rows only within a window, and only each window's number of rows is kept. A row
 * is found by placing its window again. Saved state stands for all of it, so it can never change.
 */
#ifndef PF_SOURCE_PACKING_H
#define PF_SOURCE_PACKING_H

#include "source/best_fit.h"
#include "source/measure.h"

typedef struct pf_packing pf_packing;

/* Measures every document of the measurer's source, on this thread. Destroy the packing even after
 * a failure. From then on it never changes, so any thread may use it. */
pinfeed_status pf_packing_create(pf_measurer *measurer, size_t field, uint32_t row_length,
                                 pf_packing **out, pinfeed_error *error);
void pf_packing_destroy(pf_packing *packing);

uint64_t pf_packing_rows(const pf_packing *packing);
/* The share of those rows' places that hold a token. */
double pf_packing_fill(const pf_packing *packing);
uint64_t pf_packing_held_bytes(const pf_packing *packing);

/* Sets *unequal to the first document whose length in `field` is another, or to -1. */
pinfeed_status pf_packing_compare(const pf_packing *packing, pf_measurer *measurer, size_t field,
                                  int64_t *unequal, pinfeed_error *error);

/* One thread's latest row. It starts zeroed. */
typedef struct pf_packed_row {
    size_t count;
    const pf_piece *pieces;
    const pf_sample *documents; /* one for each piece, whose number is its `row` */
    const uint32_t *lengths;    /* of whole documents, by a piece's `document` */

    /* The rest is packing.c's. */
    bool has_window;
    uint64_t window;
    pf_best_fit fit;
    pf_bytes piece_room, document_room, length_room;
} pf_packed_row;

pinfeed_status pf_packing_find_row(const pf_packing *packing, pf_measurer *measurer,
                                   const pf_sample *sample, pf_packed_row *row,
                                   pinfeed_error *error);
void pf_packed_row_clear(pf_packed_row *row);

#endif
