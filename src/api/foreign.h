/* What to say about an input that no format recognises. */
#ifndef PF_API_FOREIGN_H
#define PF_API_FOREIGN_H

#include "formats/format.h"

void pf_describe_foreign(const pf_input *input, pinfeed_error *error);

#endif
