/* Stands in for api/registry.h and api/open.h until opening reads settings itself. Then delete this
 * file and bridge.c, and include those two in options.c. */
#ifndef PF_API_BRIDGE_H
#define PF_API_BRIDGE_H

#include <pinfeed/source.h>

const pinfeed_option *pf_seam_option(size_t index);
pinfeed_status pf_open_inputs(const char *const *inputs, size_t count,
                              const pinfeed_settings *settings, pinfeed_source **out,
                              pinfeed_error *error);

#endif
