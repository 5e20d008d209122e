/* Shields the process from drivers while they start or compile. Those built on LLVM replace signal
 * handlers and the alternate stack, crash if the process exits meanwhile, and hang after fork(). */
#ifndef PF_OPENCL_GUARD_H
#define PF_OPENCL_GUARD_H

#include "api.h"

/* One thread at a time is inside the guard, which does not nest. Leave only after entering OK. */
pinfeed_status pf_cl_guard_enter(pinfeed_error *error);
void pf_cl_guard_leave(void);

/* Says that a driver is about to start, so that children may no longer use one. */
void pf_cl_note_driver_start(void);
/* Whether this is a child of a process that had started a driver. */
bool pf_cl_forked(void);
/* PINFEED_ERROR_USAGE if so. */
pinfeed_status pf_cl_check_process(pinfeed_error *error);

#endif
