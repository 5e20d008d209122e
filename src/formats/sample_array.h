/* An .npy file that is one sample, in a folder, a list or a shard. The caller names the file. */
#ifndef PF_FORMATS_SAMPLE_ARRAY_H
#define PF_FORMATS_SAMPLE_ARRAY_H

#include "source/source.h"

/* Sets the field's type and shape. */
pinfeed_status pf_sample_array_describe(const pf_encoded *file, pinfeed_field *field,
                                        pinfeed_error *error);
/* Refuses an array that is unlike the field. With a NULL sink, that is all it does. */
pinfeed_status pf_sample_array_put(const pf_encoded *file, const pinfeed_field *field,
                                   pf_sink *sink, uint32_t row, pinfeed_error *error);

#endif
