/* Erasing and mixing as a kernel. Each function is a slot of pinfeed_backend. */
#ifndef PF_OPENCL_PATCHES_H
#define PF_OPENCL_PATCHES_H

#include "api.h"

pinfeed_status pf_cl_prepare_patches(void *device, pinfeed_dtype dtype, void **prepared,
                                     pinfeed_error *error);
pinfeed_status pf_cl_run_patches(void *device, void *queue, void *prepared,
                                 const pinfeed_patch_target *target, const pinfeed_patch *patches,
                                 uint32_t count, void **done, pinfeed_error *error);
void pf_cl_destroy_patches(void *device, void *prepared);

#endif
