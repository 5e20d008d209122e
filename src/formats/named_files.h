/* For the formats whose inputs are one sample each: an image, or a sound. */
#ifndef PF_FORMATS_NAMED_FILES_H
#define PF_FORMATS_NAMED_FILES_H

#include "formats/format.h"

pinfeed_status pf_named_files_open(const pf_input *inputs, size_t count, bool are_sound,
                                   pf_open_context *context, pinfeed_source **out,
                                   pinfeed_error *error);
/* A format's claimed_size(). */
pinfeed_status pf_named_files_refuse_gzip(const pf_input *input, uint64_t *size,
                                          pinfeed_error *error);

#endif
