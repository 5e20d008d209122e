/* A source whose rows are random patches of another's, at one place in every field that has the
 * patch's axes. */
#ifndef PF_SOURCE_PATCH_H
#define PF_SOURCE_PATCH_H

#include "source/source.h"

/* `first_axis` is of the main field's rows, or -1 to work it out. The fingerprint stays. */
pinfeed_status pf_source_patch(pinfeed_source *source, const int64_t *size, uint32_t rank,
                               int first_axis, pinfeed_source **out, pinfeed_error *error);

#endif
