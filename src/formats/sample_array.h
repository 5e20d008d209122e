/* An .npy file that is one sample, in a folder, a list or a shard. The caller names the file. */
#ifndef PF_FORMATS_SAMPLE_ARRAY_H
#define PF_FORMATS_SAMPLE_ARRAY_H

#include "source/source.h"

/* Sets the field's type and shape. */
pinfeed_status pf_sample_array_describe(const pf_encoded *file, pinfeed_field *field,
                                        pinfeed_error *error);
/* Whether the options say that arrays may differ in shape, so that each must be surveyed. */
bool pf_sample_arrays_may_vary(const pinfeed_settings *settings);
/* In place of describing the first: makes the field ragged or a sequence, if it must be in order to
 * hold this array too. */
pinfeed_status pf_sample_array_survey(const pf_encoded *file, bool is_first,
                                      const pinfeed_settings *settings, pinfeed_field *field,
                                      pinfeed_error *error);
/* Refuses an array that is unlike the field. With a NULL sink, that is all it does. */
pinfeed_status pf_sample_array_put(const pf_encoded *file, const pinfeed_field *field,
                                   pf_sink *sink, uint32_t row, pinfeed_error *error);

#endif
