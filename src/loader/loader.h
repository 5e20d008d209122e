/* The loader's shared state.
 *
 * A slot goes round: free, then the queue (reading, padding, filled, submitted), then held, then
 * free again, by way of draining if commands must end first. Workers claim runs of rows
 * (schedule.c), the pin thread submits (pin.c), and the consumer takes the queue's head once its
 * commands have completed (next.c). With no workers the consumer plays all three parts. */
#ifndef PF_LOADER_LOADER_H
#define PF_LOADER_LOADER_H

#include "base/thread.h"
#include "loader/trace.h"
#include "loader/worker.h"
#include "topology/placement.h"

#include <pinfeed/stats.h>

/* A failed event may never call back, so no wait for the device is longer than this. */
#define PF_POLL_NS (20 * PF_MILLISECOND)

typedef struct pf_ring {
    pf_slot *free; /* the most recently used first, since it may still be in cache */
    uint32_t free_count;
    uint64_t begun;
    pf_slot *head; /* the queue, in the consumer's order */
    pf_slot *tail;
    uint32_t queued;
    pf_slot *unsubmitted; /* the queue's first slot that the pin thread has not taken */
    uint32_t submissions;
    pf_slot *draining;
    uint32_t held;
    uint32_t slots_to_pad;

    pf_cursor cursor;    /* of the next slot to begin */
    uint64_t last_epoch; /* that may be read */
    uint64_t length;     /* of the epoch; a stream's is found at its end */
    bool stream_busy;

    uint32_t cold_runs; /* read ahead for this many more runs */
    pf_cursor ahead;    /* how far the kernel has been asked */
} pf_ring;

/* Why the consumer waits. */
typedef enum pf_wait {
    PF_WAIT_WORKERS,
    PF_WAIT_TRANSFER,
    PF_WAIT_KERNEL,
    PF_WAIT_FENCE,
    PF_WAIT_KINDS
} pf_wait;

typedef struct pf_counters {
    uint64_t batches;
    uint64_t samples;
    uint64_t skipped;
    uint64_t transferred_bytes;
    uint64_t created_at;
    uint64_t first_batch_at;
    uint64_t latest_batch_at;
    uint64_t wait_ns;    /* up to the latest batch */
    uint64_t waiting_ns; /* since then */
    uint64_t waited_for[PF_WAIT_KINDS];
    pf_work_times work;
    uint64_t disk_ns; /* of work.read, in runs that reached the disk */
    pf_cache_state image_cache;
    uint64_t kernel_ns;
    uint64_t transfer_ns;
} pf_counters;

struct pinfeed_loader {
    /* The caller has one, and so does each batch that it holds. */
    atomic_size_t references;
    pinfeed_source *source;
    pinfeed_loader_options options; /* of its pointers, only the device's and the topology stay */
    pinfeed_ranks ranks;
    pf_order order; /* changes only while no worker runs */
    pf_layout layout;
    bool ranks_given;
    bool owns_stream;
    bool reads_across_epochs;
    atomic_bool stop_reading; /* read for each row, so it stands far from what changes often */

    /* The consumer's alone. */
    pinfeed_loader_info info;

    uint8_t *named_skips; /* a bit for each sample */
    bool has_fingerprint;
    uint64_t fingerprint;

    /* Fixed while started. */
    _Atomic uint32_t generation; /* of the process that started it; 0 before that */
    pf_placement *placement;
    pf_queues lanes[2]; /* batches take them in turn */
    uint32_t lane_count;
    pf_budget cache_budget;
    pf_worker *workers; /* one more than info.workers if that is zero */
    uint32_t worker_count;
    uint32_t running_workers;
    uint32_t run_rows;
    uint32_t ahead_rows;
    uint32_t starved_depth; /* the most batches to queue while the consumer is starved */
    bool keeps_writers;     /* see runs.h */
    pthread_t pin_thread;
    bool has_pin_thread;
    bool abandoned;               /* a thread or a command never ended, so its memory must stay */
    pinfeed_loader *next_started; /* see exit.c */

    pf_notifier *consumer_notifier;
    pf_notifier *pin_notifier;
    atomic_bool cancelled;

    pthread_mutex_t lock; /* over the rest, and over slots while they are in the ring's lists */
    pthread_cond_t work_ready;
    pthread_cond_t workers_idle;
    uint32_t busy_workers;
    uint32_t sleeping_workers;
    bool stopping;
    uint64_t starved_at; /* when next() last had to wait, and the batches taken by then */
    uint64_t starved_after;
    uint64_t starved_ns; /* how long it waited then */
    pf_ring ring;
    pinfeed_error failure; /* the device's, which is final */
    pf_counters counters;
    pf_trace trace;
};

/* loader.c */
pinfeed_status pf_loader_check(const pinfeed_loader *loader, pinfeed_error *error);
void pf_loader_release(pinfeed_loader *loader);
void pf_loader_notify(const pinfeed_loader *loader, pinfeed_notice kind, const char *message);

static inline bool pf_loader_is_stream(const pinfeed_loader *loader) {
    return loader->order.length == PF_ENDLESS;
}

static inline uint64_t pf_loader_device_timeout(const pinfeed_loader *loader) {
    return loader->options.device_timeout_ms * PF_MILLISECOND;
}

/* start.c. Halting joins the threads, giving the workers until the deadline, and waits for the
 * commands in flight. Stopping also frees what starting allocated, except for held batches. */
void pf_loader_halt(pinfeed_loader *loader, uint64_t worker_deadline);
void pf_loader_stop(pinfeed_loader *loader);

/* exit.c */
void pf_exit_watch(pinfeed_loader *loader);
void pf_exit_forget(pinfeed_loader *loader);

/* The rest need the lock. Those that do work let go of it meanwhile. */

/* ring.c */
pf_slot *pf_ring_pop(pinfeed_loader *loader);
/* Takes a slot that is in no list. It is reused once its commands and its fence allow. */
void pf_ring_recycle(pinfeed_loader *loader, pf_slot *slot);
void pf_ring_wake_worker(pinfeed_loader *loader);
/* Waits for the workers to drop their runs, and empties the queue. */
void pf_ring_discard(pinfeed_loader *loader);
/* Continues at the consumer's position, after a discard or a stream's end. */
void pf_ring_rewind(pinfeed_loader *loader);
void pf_ring_fail(pinfeed_loader *loader, const pinfeed_error *error);
/* Counts a wait for a slot's commands, and fails the ring once the device has had its time. */
void pf_ring_note_stall(pinfeed_loader *loader, pf_slot *slot, uint64_t waited_ns);

/* schedule.c. Runs one job; false if there is none. */
bool pf_schedule_work(pinfeed_loader *loader, pf_worker *worker);
void *pf_worker_thread(void *worker);

/* pin.c. Submits or frees what it can; false if that was nothing. `pending` is set if it awaits
 * an event, whose end will ring `notifier`. */
bool pf_pin_work(pinfeed_loader *loader, pf_notifier *notifier, bool *pending);
void *pf_pin_thread(void *loader);
/* When to look at an event again, after waiting since `since`. */
uint64_t pf_next_poll(const pinfeed_loader *loader, uint64_t since, uint64_t now);

/* stats.c */
void pf_count_job(pinfeed_loader *loader, const pf_worker *worker, const pf_job *job);
void pf_count_commands(pinfeed_loader *loader, const pf_slot *slot);

#endif
