/* From input strings to one source: each path is recognised and opened, the images get their
 * stages, and the results are concatenated and joined. */
#ifndef PF_API_OPEN_H
#define PF_API_OPEN_H

#include <pinfeed/options.h>
#include <pinfeed/source.h>

/* `settings` have been checked against their schema. */
pinfeed_status pf_open_inputs(const char *const *inputs, size_t count,
                              const pinfeed_settings *settings, pinfeed_source **out,
                              pinfeed_error *error);

#endif
