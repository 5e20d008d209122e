/* The workers' part in a source's tail. Both are for a layout that has one. */
#ifndef PF_LOADER_MIXING_H
#define PF_LOADER_MIXING_H

#include "loader/slot.h"

/* Once these rows are in staging: keeps their keys, checks their labels, and erases in the fields
 * that the host finishes. */
pinfeed_status pf_patch_rows(pf_slot *slot, const pf_sample *samples, uint32_t count,
                             pinfeed_error *error);
/* Once all rows are: does these rows' share of the host's mixing, and of the soft labels. */
void pf_patch_batch(pf_slot *slot, uint32_t first_row, uint32_t count);

#endif
