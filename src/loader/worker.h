/* A worker fills runs of a slot's rows from the source.
 *
 * It owns its reader and its sinks, and takes no lock: no two jobs under way share a row. */
#ifndef PF_LOADER_WORKER_H
#define PF_LOADER_WORKER_H

#include "loader/slot.h"
#include "storage/fetch_pool.h"

/* Nanoseconds of a worker's time. */
typedef struct pf_work_times {
    uint64_t read;
    uint64_t storage; /* the part of `read` that is put down to storage */
    uint64_t network; /* and the part of that in which it waited for a fetch */
    uint64_t decode;
    uint64_t inflate;
    uint64_t transform;
} pf_work_times;

/* A run of rows to fill, and how it went. */
typedef struct pf_job {
    pf_slot *slot;
    bool pads; /* the second pass over ragged rows */
    uint32_t first_row;
    uint32_t count;
    uint32_t hint_row; /* first tell the source of these rows, which go on into later steps */
    uint32_t hint_count;

    pinfeed_status status;      /* END from a stream, after `streamed` samples */
    const pinfeed_error *error; /* the worker's own, until its next job */
    uint32_t streamed;
    bool reached_disk;
    pf_cache_state image_cache;
    uint64_t started;
    uint64_t ended;
    pf_work_times times;
    pf_skip *skips;
} pf_job;

/* What a loader's workers share. It outlives them. */
typedef struct pf_work {
    pinfeed_source *source;
    const pf_order *order; /* changes only while no job runs */
    const pf_layout *layout;
    uint32_t run_rows; /* the most in a job */
    atomic_bool stop;  /* while it is set, jobs end early and their slots are discarded */
    pf_budget *cache_budget;
    pf_hinter hinter;
} pf_work;

typedef struct pf_worker pf_worker;

/* Destroy the worker even after a failure. */
pinfeed_status pf_worker_create(const pf_work *work, pf_worker **out, pinfeed_error *error);
void pf_worker_destroy(pf_worker *worker);

void pf_worker_run(pf_worker *worker, pf_job *job);

#endif
