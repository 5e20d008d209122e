/* Rows that the program brings to each call, in place of a dataset. */
#ifndef PF_SOURCE_GIVEN_H
#define PF_SOURCE_GIVEN_H

#include "source/source.h"

/* Checks the arrays against a source of pinfeed_source_for_rows(), and counts their rows. Until
 * pf_given_end(), reads on this thread give those. */
pinfeed_status pf_given_begin(const pinfeed_source *source, const pinfeed_array *arrays,
                              size_t count, uint32_t *rows, pinfeed_error *error);
void pf_given_end(void);

#endif
