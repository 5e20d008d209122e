/* The scheduler: which rows each worker fills next, what the source is told to expect, and what the
 * consumer does while it waits.
 *
 * It owns the workers and the place in the order that reading has reached. Slots begin in the
 * consumer's order, and each row goes to exactly one job. It works under the ring's lock. */
#ifndef PF_LOADER_SCHEDULER_H
#define PF_LOADER_SCHEDULER_H

#include "loader/statistics.h"

typedef struct pf_scheduler pf_scheduler;

/* It borrows all of these but the tuning, which it copies. */
typedef struct pf_scheduler_parts {
    pinfeed_source *source;
    const pf_order *order; /* may change between a discard and a resume */
    const pf_layout *layout;
    const pf_tuning *tuning;
    pf_ring *ring;
    pf_statistics *statistics;
    uint64_t cache_bytes; /* that the source's caches may take */
    pf_index_tally indexes;
} pf_scheduler_parts;

/* Reading will begin at `start`. Destroy the scheduler even after a failure. */
pinfeed_status pf_scheduler_create(const pf_scheduler_parts *parts, pf_cursor start,
                                   pf_scheduler **out, pinfeed_error *error);
/* No worker may be running. */
void pf_scheduler_destroy(pf_scheduler *scheduler);

/* A worker thread's life, until the scheduler is stopped. */
void pf_scheduler_run_worker(pf_scheduler *scheduler, uint32_t worker);

/* Waits for the batch at `at`, the consumer's place; END if the epoch has no more. */
pinfeed_status pf_scheduler_next(pf_scheduler *scheduler, pf_cursor at, int64_t timeout_ms,
                                 pf_slot **out, pinfeed_error *error);

/* The rest need the ring's lock. */

/* Waits for the workers to drop their jobs, and empties the queue. Resume before unlocking. */
void pf_scheduler_discard(pf_scheduler *scheduler);
void pf_scheduler_resume(pf_scheduler *scheduler, pf_cursor at);
/* Whether a read has failed for any batch in the queue. */
bool pf_scheduler_has_failure(const pf_scheduler *scheduler);
/* Cuts the jobs under way short, and closes the ring. */
void pf_scheduler_stop(pf_scheduler *scheduler);

#endif
