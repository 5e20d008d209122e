/* A sequence field whose rows lie end to end in memory. */
#ifndef PF_SOURCE_SEQUENCES_H
#define PF_SOURCE_SEQUENCES_H

#include "source/source.h"

/* Borrows the array's items and row pointers, and checks every pointer. The caller has checked its
 * name and its number of axes. `label` stands for it in messages. */
pinfeed_status pf_sequences_create(const pinfeed_array *array, const char *label,
                                   pinfeed_source **out, pinfeed_error *error);

#endif
