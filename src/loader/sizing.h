/* How long the ring is, and how many rows a worker takes at a time. */
#ifndef PF_LOADER_SIZING_H
#define PF_LOADER_SIZING_H

#include "loader/loader.h"

/* Sets run_rows, ahead_rows, the cache's budget and the sizes in `info`, for an attached layout
 * and info.workers. */
pinfeed_status pf_size_ring(pinfeed_loader *loader, pinfeed_error *error);

#endif
