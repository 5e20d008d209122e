/* Kernels whose source pinfeed supplies: the backend table's slots of the same names. */
#ifndef PF_OPENCL_KERNEL_H
#define PF_OPENCL_KERNEL_H

#include "api.h"

pinfeed_status pf_cl_prepare_kernel(void *device, const pinfeed_kernel *kernel, void **prepared,
                                    pinfeed_error *error);
pinfeed_status pf_cl_run_kernel(void *device, void *queue, void *prepared,
                                const pinfeed_kernel_run *run, void **done, pinfeed_error *error);
void pf_cl_destroy_kernel(void *device, void *prepared);

#endif
