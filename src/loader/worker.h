/* A worker fills runs of a slot's rows. It takes no lock: the ring hands out the runs. */
#ifndef PF_LOADER_WORKER_H
#define PF_LOADER_WORKER_H

#include "loader/sinks.h"

#include <pthread.h>

/* Nanoseconds of a worker's time. */
typedef struct pf_work_times {
    uint64_t read;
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
    pf_cursor ahead; /* this rank's rows from here are worth asking the kernel for */
    uint32_t ahead_count;

    pinfeed_status status; /* END from a stream, after `streamed` samples */
    uint32_t streamed;
    bool reached_disk;
    uint64_t started;
    uint64_t ended;
    pf_work_times times;
    pf_skip *skips;
} pf_job;

typedef struct pf_worker {
    pf_read_context context; /* first, so that skip() can find the rest */
    pinfeed_loader *loader;
    pinfeed_source *source;
    const pf_order *order;
    uint32_t number;
    pthread_t thread;
    void *reader;
    pf_slot_sink *sinks;
    pf_sink **sink_pointers;
    pf_sample *samples;
    uint32_t run_rows; /* the room in `samples` */
    uint64_t disk_reads;
    pf_job *job;
    bool lost_skip;
    pinfeed_error error;
} pf_worker;

/* The caller has set everything from `context` to `number`, and run_rows. Clear the worker even
 * after a failure. */
pinfeed_status pf_worker_init(pf_worker *worker, const pf_layout *layout, pinfeed_error *error);
void pf_worker_clear(pf_worker *worker);

/* A failure's message is in worker->error. */
void pf_worker_run(pf_worker *worker, pf_job *job);

#endif
