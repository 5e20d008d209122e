/* What to say about an input that no format recognises. */
#ifndef PF_API_FOREIGN_H
#define PF_API_FOREIGN_H

#include "formats/format.h"

pinfeed_status pf_refuse_foreign(const pf_input *input, pinfeed_error *error);

#endif
