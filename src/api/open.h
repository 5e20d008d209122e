/* From input strings to one source: each path is recognised and opened, the images get their
 * stages, and the results are concatenated and joined. */
#ifndef PF_API_OPEN_H
#define PF_API_OPEN_H

#include "formats/format.h"

/* `settings` have been checked against their schema. */
pinfeed_status pf_open_inputs(const char *const *inputs, size_t count,
                              const pinfeed_settings *settings, pinfeed_source **out,
                              pinfeed_error *error);

/* The same for one input that lies in no storage. The format gets the name for a path, and the
 * local storage for any files that the data names. */
pinfeed_status pf_open_unstored(const pf_format *format, const char *name,
                                const pinfeed_settings *settings, pinfeed_source **out,
                                pinfeed_error *error);

#endif
