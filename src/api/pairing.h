/* Pairing the files of two folders, patterns or tars that are joined row by row. */
#ifndef PF_API_PAIRING_H
#define PF_API_PAIRING_H

#include "source/source.h"

typedef struct pf_named {
    pinfeed_source *source; /* it has name_sample() */
    const char *path;
} pf_named;

/* Names are alike if they agree but for what all of one side's names begin and end with, as 7.jpg
 * and 7_mask.png may. If they are alike only in another order, *second_source, which has the
 * samples of `second`, is replaced by one in that order. If in none, there is a warning. */
pinfeed_status pf_pair_by_name(pf_named first, pf_named second, pinfeed_source **second_source,
                               pf_warnings *warnings, pinfeed_error *error);

#endif
