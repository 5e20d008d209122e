/* Which OpenCL devices exist. */
#ifndef PF_OPENCL_DISCOVERY_H
#define PF_OPENCL_DISCOVERY_H

#include "traits.h"

/* Starts the drivers on its first success. The list lives as long as the process. */
pinfeed_status pf_cl_list_devices(const pf_cl_traits **devices, uint32_t *count,
                                  pinfeed_error *error);

/* Why that list lacks a device; NULL past the last reason. */
const char *pf_cl_problem(uint32_t index);

#endif
