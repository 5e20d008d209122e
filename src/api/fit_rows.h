/* The last step of opening, which fits rows to a size: patches, a longest length, and packing. */
#ifndef PF_API_FIT_ROWS_H
#define PF_API_FIT_ROWS_H

#include "source/source.h"

/* NULL past the last. */
const pinfeed_option *pf_fit_rows_option(size_t index);

/* Replaces *source as the settings ask. Release it even after a failure. */
pinfeed_status pf_fit_rows(pinfeed_source **source, const pinfeed_settings *settings,
                           pinfeed_error *error);

#endif
