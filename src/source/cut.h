/* A source whose sequences end at a maximum length. */
#ifndef PF_SOURCE_CUT_H
#define PF_SOURCE_CUT_H

#include "source/source.h"

/* Text stays whole, since a cut could split a character. The fingerprint stays too. */
pinfeed_status pf_source_cut(pinfeed_source *source, uint32_t max_length, pinfeed_source **out,
                             pinfeed_error *error);

#endif
