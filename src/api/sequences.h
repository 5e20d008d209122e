/* The options that cut rows and pack sequences, which are the last step of opening. */
#ifndef PF_API_SEQUENCES_H
#define PF_API_SEQUENCES_H

#include "source/source.h"

/* NULL past the last. */
const pinfeed_option *pf_sequence_option(size_t index);

/* Replaces *source as the settings ask. Release it even after a failure. */
pinfeed_status pf_fit_sequences(pinfeed_source **source, const pinfeed_settings *settings,
                                pinfeed_error *error);

#endif
