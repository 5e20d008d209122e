/* A sweep on a device. The host works out which pixels each output takes, and with what weights, as
 * it does for itself; the kernel only follows those tables. */
#ifndef PF_OPS_RESAMPLE_SWEEP_H
#define PF_OPS_RESAMPLE_SWEEP_H

#include "ops/pass.h"

/* The passes' image so far is `area` of its input, which covers
 * pf_view_input(). */
void pf_add_sweep_passes(const pf_view *view, pf_rect area, pf_passes *passes);

#endif
