/* A loader's options from a caller of any release, checked and with their defaults filled in. */
#ifndef PF_API_LOADER_DEFAULTS_H
#define PF_API_LOADER_DEFAULTS_H

#include <pinfeed/loader.h>

/* The pointers in `options` are still the caller's. */
pinfeed_status pf_complete_loader_options(const pinfeed_loader_options *given,
                                          pinfeed_loader_options *options, pinfeed_ranks *ranks,
                                          pinfeed_error *error);

#endif
