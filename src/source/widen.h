/* Tokens that are stored in different types, as like fields. */
#ifndef PF_SOURCE_WIDEN_H
#define PF_SOURCE_WIDEN_H

#include "source/source.h"

/* Where parts store a field of tokens in different types, replaces some by sources that give
 * one type, which holds them all. The array holds a reference to each, before and after. */
pinfeed_status pf_agree_on_token_types(pinfeed_source **parts, size_t count, pinfeed_error *error);

#endif
