/* What the formats that hold plain arrays share. */
#ifndef PF_FORMATS_ARRAY_H
#define PF_FORMATS_ARRAY_H

#include "formats/format.h"
#include "source/stored.h"

/* A dense source from an array of `bytes` packed bytes, after checking that they are there. */
pinfeed_status pf_array_open(const pf_stored *array, size_t bytes, const char *name,
                             const char *format, pf_open_context *context, pinfeed_source **out,
                             pinfeed_error *error);

/* The same for a file that is one array: it has no members, and its field is "x" by default. */
pinfeed_status pf_array_open_file(const pf_input *input, pf_stored *array, size_t bytes,
                                  const char *format, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error);

#endif
