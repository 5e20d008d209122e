/* The ring: a loader's slots, the two fences, and the lock under which its threads meet.
 *
 * A slot goes round: free, then the queue (reading, padding, filled, submitted), then held, then
 * free again, by way of draining if commands must end first. Only a batch whose commands have
 * completed is handed out, and nothing is written to a device buffer before the consumer's event
 * has completed. The ring knows nothing of the source or the order.
 *
 * It lives until its loader and every batch have let go of it. */
#ifndef PF_LOADER_RING_H
#define PF_LOADER_RING_H

#include "base/thread.h"
#include "loader/trace.h"
#include "loader/tuning.h"

typedef struct pf_ring pf_ring;

typedef struct pf_ring_state {
    uint32_t slots;
    uint32_t free;
    uint32_t queued;
    uint32_t held;
    bool failed; /* the device has, which is final */
    bool closed;
} pf_ring_state;

/* Why the consumer waits. */
typedef enum pf_wait {
    PF_WAIT_WORKERS,
    PF_WAIT_TRANSFER,
    PF_WAIT_KERNEL,
    PF_WAIT_FENCE,
    PF_WAIT_KINDS
} pf_wait;

/* A ring with no slots yet. It takes over the layout, even on failure. `trace` may be NULL. */
pinfeed_status pf_ring_create(pf_layout *layout, uint32_t device_timeout_ms, pf_trace *trace,
                              pf_ring **out, pinfeed_error *error);
void pf_ring_release(pf_ring *ring);

/* These three run while no thread uses the slots. Opening creates the queues, and allocating the
 * slots. Clearing frees both, but for held slots; the ring may then be opened again. */
pinfeed_status pf_ring_open(pf_ring *ring, const pf_tuning *tuning, uint32_t slots,
                            pinfeed_error *error);
pinfeed_status pf_ring_allocate(pf_ring *ring, pinfeed_error *error);
void pf_ring_clear(pf_ring *ring);

/* From now on the check fails in a child after fork(), where the lock must not be touched. */
void pf_ring_tie_to_process(pf_ring *ring);
pinfeed_status pf_ring_check_process(const pf_ring *ring, pinfeed_error *error);

uint32_t pf_ring_device_timeout_ms(const pf_ring *ring);

/* Safe in a signal handler. */
void pf_ring_cancel(pf_ring *ring);
const atomic_bool *pf_ring_cancel_flag(const pf_ring *ring);

/* For a held slot, on any thread. `fence` is an imported event or NULL, and is taken over. */
pinfeed_status pf_ring_give_back(pf_ring *ring, pf_slot *slot, void *fence, pinfeed_error *error);
/* Unless `keep` is NULL, the ring may take over the memory of the other fields. */
pinfeed_status pf_ring_detach(pf_ring *ring, pf_slot *slot, const bool *keep, pinfeed_error *error);

/* The pin thread's life: it alone submits, in the consumer's order, and it frees drained slots. */
void pf_ring_run_pin(pf_ring *ring);

/* A view that stays current; read it under the lock. */
const pf_ring_state *pf_ring_get_state(const pf_ring *ring);
pthread_mutex_t *pf_ring_mutex(pf_ring *ring);

/* The rest need the lock. Those that wait, wake a thread or call the driver may let go of it. */

/* The queue's first slot, or NULL. The others follow by `next`. */
pf_slot *pf_ring_head(const pf_ring *ring);
/* Empties the queue, in which no job may be under way. */
void pf_ring_discard(pf_ring *ring);
/* Wakes every thread, to end. Batches that are given back from now on are destroyed. */
void pf_ring_close(pf_ring *ring);
/* How long commands in flight are worth waiting for, and that wait. False if one never ended. */
uint64_t pf_ring_patience(const pf_ring *ring);
bool pf_ring_drain(pf_ring *ring, uint64_t deadline);

/* Workers. */

/* Moves a free slot, of which there must be one, to the end of the queue. */
pf_slot *pf_ring_begin(pf_ring *ring, const pf_step *step, int cpu);
/* Passes on a slot whose rows are all written, or that has an error. */
void pf_ring_finish(pf_ring *ring, pf_slot *slot);
/* Takes back the queue's last slot, for which a stream had no batch. */
void pf_ring_drop_last(pf_ring *ring);
void pf_ring_wait_for_work(pf_ring *ring);
void pf_ring_wake_worker(pf_ring *ring);

/* The consumer. */

/* Fails once for each cancel, and always once the ring is closed. Otherwise `seen` is for a sleep,
 * which will not miss what happens after this call. */
pinfeed_status pf_ring_check_open(pf_ring *ring, uint32_t *seen, pinfeed_error *error);
/* The head if it is complete, with its commands not yet forgotten; TIMEOUT while it may be. */
pinfeed_status pf_ring_take(pf_ring *ring, pf_slot **out, pinfeed_error *error);
/* Whether the head could not be read, on a device that still works. */
bool pf_ring_head_is_unreadable(const pf_ring *ring);
/* `stalled` is the slot whose commands are in the way, or NULL. */
pf_wait pf_ring_find_cause(const pf_ring *ring, pf_slot **stalled);
/* Counts a wait against that slot if it is still in the way, and fails the ring once the device has
 * had its time. */
void pf_ring_note_stall(pf_ring *ring, pf_slot *stalled, uint64_t waited_ns);
/* When the consumer should look again, after waiting since `since`. A sleep until 0 yields. */
uint64_t pf_ring_next_poll(const pf_ring *ring, pf_wait cause, uint64_t since, uint64_t now);
void pf_ring_sleep(pf_ring *ring, uint32_t seen, uint64_t until);
/* Does one piece of the pin thread's work, in a loader without one; false if there is none. */
bool pf_ring_pin_inline(pf_ring *ring);

#endif
