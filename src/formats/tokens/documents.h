/* The documents of Megatron's pair of files, as one sequence field. */
#ifndef PF_FORMATS_TOKENS_DOCUMENTS_H
#define PF_FORMATS_TOKENS_DOCUMENTS_H

#include "formats/tokens/megatron.h"
#include "source/source.h"

/* Goes through the whole index, to find the longest. The source retains both files. */
pinfeed_status pf_documents_create(const pf_megatron *pair, const char *name, pinfeed_source **out,
                                   pinfeed_error *error);

#endif
