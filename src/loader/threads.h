/* A started loader's worker threads and pin thread.
 *
 * They are halted, and the commands in flight awaited, before anything that they use is freed, and
 * at exit() before the drivers are torn down. */
#ifndef PF_LOADER_THREADS_H
#define PF_LOADER_THREADS_H

#include "loader/scheduler.h"
#include "topology/placement.h"

typedef struct pf_threads pf_threads;

/* With no workers there is no pin thread either. `placement` binds them, unless it is NULL. A
 * failure leaves nothing read. It sets *out under the ring's lock. */
pinfeed_status pf_threads_start(pf_scheduler *scheduler, pf_ring *ring, uint32_t workers,
                                const pf_placement *placement, pf_threads **out,
                                pinfeed_error *error);
/* Needs the ring's lock. 0 for NULL. */
uint64_t pf_threads_worker_cpu_ns(const pf_threads *threads);
/* Ends the threads and frees them. False if the pin thread or a command never ended: the ring,
 * its trace and the placement must then stay for good. */
bool pf_threads_stop(pf_threads *threads);

#endif
