/* Runs a plan on the host as a backend would, for a batch whose launch the device has refused. */
#ifndef PF_LOADER_FALLBACK_H
#define PF_LOADER_FALLBACK_H

#include "pipeline/plan/plan.h"

/* The run's input and output are host memory, and its offset is 0. `row_bytes` is the output's. */
pinfeed_status pf_fall_back(const pf_plan *plan, const pinfeed_plan_run *run, size_t row_bytes,
                            pinfeed_error *error);

#endif
