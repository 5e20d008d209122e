/* The schema of the loader, its sampler, its ranks and its transforms. */
#ifndef PF_API_LOADER_OPTIONS_H
#define PF_API_LOADER_OPTIONS_H

#include <pinfeed/options.h>

/* NULL past the last row. */
const pinfeed_option *pf_loader_option(size_t index);

#endif
