/* Plans as kernels. Each function is a slot of pinfeed_backend. */
#ifndef PF_OPENCL_PLAN_H
#define PF_OPENCL_PLAN_H

#include "api.h"

/* Returns once the driver has compiled everything that run_plan() will need. */
pinfeed_status pf_cl_prepare_plan(void *device, const pinfeed_plan *plan, void **prepared,
                                  pinfeed_error *error);
pinfeed_status pf_cl_run_plan(void *device, void *queue, void *prepared,
                              const pinfeed_plan_run *run, void **done, pinfeed_error *error);
void pf_cl_destroy_plan(void *device, void *prepared);

#endif
