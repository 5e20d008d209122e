#include "loader/ring.h"

#include "base/error.h"
#include "base/util.h"
#include "device/activity.h"
#include "device/call.h"

#include <sched.h>
#include <stdlib.h>

/* After a failure, commands may wait for ever on the one that failed. */
#define FAILED_DEVICE_PATIENCE PF_SECOND
#define YIELDING_NS 250000

struct pf_ring {
    /* These seldom change, so they keep off the lock's cache lines. */
    pf_layout *layout;
    pf_trace *trace;
    pf_tuning tuning;
    pf_queues lanes[PF_MOST_LANES];
    uint32_t device_timeout_ms;
    _Atomic uint32_t generation; /* of the process that started it; 0 before that */
    atomic_bool cancelled;
    pf_notifier *consumer;
    pf_notifier *pin;

    _Alignas(PF_CACHE_LINE) pthread_mutex_t lock; /* over the rest, and the slots in the lists */
    pf_ring_state state;
    size_t references; /* the loader has one, and so does each batch */
    pf_slot *free;     /* the most recently used first, since it may still be in cache */
    pf_slot *head;     /* the queue, in the consumer's order */
    pf_slot *tail;
    pf_slot *unsubmitted; /* the queue's first slot that the pin thread has not taken */
    pf_slot *draining;
    uint64_t begun;
    uint32_t submissions;
    uint32_t sleeping_workers;
    pthread_cond_t work_ready;
    pinfeed_error failure;
};

static uint64_t device_timeout(const pf_ring *ring) {
    return ring->device_timeout_ms * PF_MILLISECOND;
}

/* With no threads, the consumer plays the pin thread's part. */
static pf_notifier *pin_notifier(const pf_ring *ring) {
    return ring->tuning.workers ? ring->pin : ring->consumer;
}

/* The thread that wakes may take this CPU, and would then find the lock held. */
static void notify_unlocked(pf_ring *ring, pf_notifier *notifier) {
    pthread_mutex_unlock(&ring->lock);
    pf_notify(notifier);
    pthread_mutex_lock(&ring->lock);
}

static void fail(pf_ring *ring, const pinfeed_error *error) {
    if (!ring->state.failed) {
        ring->state.failed = true;
        ring->failure = *error;
        if (ring->failure.status >= PINFEED_OK)
            ring->failure.status = PINFEED_ERROR_DEVICE;
        pf_error_prefix(&ring->failure, "%s failed, and the loader has stopped",
                        pinfeed_device_get_info(ring->layout->device)->string);
    }
    pf_notify(ring->consumer);
}

/* The lists. */

/* Every slot gets one early turn, so that a run reaches its full memory at once. */
static bool is_first_round(const pf_ring *ring) {
    return ring->begun < ring->state.slots;
}

/* Takes a slot that is in no list. It is reused once its commands and its fence allow. */
static void recycle(pf_ring *ring, pf_slot *slot) {
    /* Staging of its own can be filled while the consumer still reads the device's buffers. */
    bool must_drain =
        slot->command_count || !slot->parts[0].address || (slot->fence && ring->layout->zero_copy);
    if (must_drain) {
        slot->state = PF_SLOT_DRAINING;
        slot->next = ring->draining;
        ring->draining = slot;
        pf_notify(pin_notifier(ring));
        return;
    }
    bool goes_last = slot->fence || is_first_round(ring);
    pf_slot **place = &ring->free;
    while (goes_last && *place)
        place = &(*place)->next;
    slot->state = PF_SLOT_FREE;
    slot->next = *place;
    *place = slot;
    /* A wake costs more than a small batch, so a long ring lets a few slots gather. The consumer
     * wakes a worker before it ever waits. */
    if (++ring->state.free * 4 >= ring->state.slots)
        pf_ring_wake_worker(ring);
    if (!ring->tuning.workers)
        pf_notify(ring->consumer);
}

static pf_slot *pop(pf_ring *ring) {
    pf_slot *slot = ring->head;
    ring->head = slot->next;
    ring->state.queued--;
    if (!ring->head)
        ring->tail = NULL;
    if (ring->unsubmitted == slot)
        ring->unsubmitted = slot->next;
    slot->next = NULL;
    return slot;
}

pf_slot *pf_ring_head(const pf_ring *ring) {
    return ring->head;
}

void pf_ring_discard(pf_ring *ring) {
    while (ring->head) {
        pf_slot *slot = pop(ring);
        if (slot->state == PF_SLOT_SUBMITTING)
            slot->discarded = true;
        else
            recycle(ring, slot);
    }
}

/* Workers. */

pf_slot *pf_ring_begin(pf_ring *ring, const pf_step *step, int cpu) {
    pf_slot **link =
        is_first_round(ring) ? &ring->free : pf_tuning_choose_slot(&ring->tuning, &ring->free, cpu);
    pf_slot *slot = *link;
    *link = slot->next;
    ring->state.free--;
    ring->state.queued++;
    ring->begun++;
    pf_slot_begin(slot, step);
    slot->streams = pf_tuning_streams(&ring->tuning, ring->state.queued + ring->state.held);
    slot->next = NULL;
    *(ring->tail ? &ring->tail->next : &ring->head) = slot;
    ring->tail = slot;
    if (!ring->unsubmitted && pf_layout_submits(ring->layout))
        ring->unsubmitted = slot;
    return slot;
}

void pf_ring_finish(pf_ring *ring, pf_slot *slot) {
    if (slot->error.status != PINFEED_OK) {
        slot->state = PF_SLOT_FAILED;
        notify_unlocked(ring, ring->consumer);
    } else if (pf_layout_submits(ring->layout)) {
        slot->state = PF_SLOT_FILLED;
        if (slot == ring->unsubmitted)
            notify_unlocked(ring, ring->pin);
    } else {
        slot->state = PF_SLOT_SUBMITTED;
        if (slot == ring->head)
            notify_unlocked(ring, ring->consumer);
    }
}

void pf_ring_drop_last(pf_ring *ring) {
    pf_slot *dropped = ring->tail;
    pf_slot **link = &ring->head;
    ring->tail = NULL;
    for (; *link != dropped; link = &(*link)->next)
        ring->tail = *link;
    *link = NULL;
    ring->state.queued--;
    if (ring->unsubmitted == dropped)
        ring->unsubmitted = NULL;
    recycle(ring, dropped);
    notify_unlocked(ring, ring->consumer);
}

void pf_ring_wait_for_work(pf_ring *ring) {
    ring->sleeping_workers++;
    pthread_cond_wait(&ring->work_ready, &ring->lock);
    ring->sleeping_workers--;
}

void pf_ring_wake_worker(pf_ring *ring) {
    if (ring->sleeping_workers)
        pthread_cond_signal(&ring->work_ready);
}

/* The pin thread. `pending` is set when it awaits an event, whose end will notify it. */

/* True once `status` lets the slot move on. */
static bool has_passed(pf_ring *ring, pinfeed_status status, const pinfeed_error *error,
                       bool *pending) {
    if (status == PINFEED_TIMEOUT)
        *pending = true;
    else if (status != PINFEED_OK)
        fail(ring, error);
    return status == PINFEED_OK;
}

static void watch_once(const pf_ring *ring, pf_slot *slot, void *event) {
    if (slot->watched != event)
        pf_device_watch(ring->layout->device, event, pin_notifier(ring));
    slot->watched = event;
}

/* The first fence, for a discarded batch: the device has finished with the staging. */
static bool commands_are_done(pf_ring *ring, pf_slot *slot, bool *pending) {
    pinfeed_error error;
    pinfeed_status status = pf_slot_poll(slot, &error);
    if (status == PINFEED_TIMEOUT)
        watch_once(ring, slot, slot->commands[slot->completed].event);
    else if (status == PINFEED_OK && slot->command_count)
        pf_slot_forget_commands(slot);
    return has_passed(ring, status, &error, pending);
}

/* The second fence: the consumer's commands have finished with the device buffers. */
static bool consumer_is_done(pf_ring *ring, pf_slot *slot, bool *pending) {
    pinfeed_error error;
    pinfeed_status status = pf_slot_poll_fence(slot, &error);
    if (status == PINFEED_TIMEOUT)
        watch_once(ring, slot, slot->fence);
    return has_passed(ring, status, &error, pending);
}

typedef struct submission {
    pf_slot *slot;
    const pf_queues *queues;
    pf_notifier *notifier;
} submission;

static pinfeed_status run_submission(pf_call *call, void *arguments, pinfeed_error *error) {
    (void)call;
    const submission *task = arguments;
    return pf_slot_submit(task->slot, task->queues, task->notifier, error);
}

/* The consumer times the pin thread's writes, but cannot time a blocking one of its own. */
static pinfeed_status submit(const pf_ring *ring, submission task, pinfeed_error *error) {
    if (ring->tuning.workers || !ring->layout->blocking)
        return run_submission(NULL, &task, error);
    return pf_device_call(ring->layout->device, "a transfer", ring->device_timeout_ms,
                          run_submission, &task, sizeof task, error);
}

static bool submit_next(pf_ring *ring, bool *pending) {
    pf_slot *slot = ring->unsubmitted;
    if (!slot || slot->state != PF_SLOT_FILLED || !consumer_is_done(ring, slot, pending))
        return false;
    slot->state = PF_SLOT_SUBMITTING;
    ring->unsubmitted = slot->next;
    const pf_queues *queues = &ring->lanes[ring->submissions++ % ring->tuning.lanes];
    pthread_mutex_unlock(&ring->lock);

    pinfeed_error error;
    uint32_t seen = pf_notifier_count(ring->consumer);
    uint64_t started = pf_now();
    pinfeed_status status = submit(ring, (submission){slot, queues, ring->consumer}, &error);
    uint64_t ended = pf_now();

    pthread_mutex_lock(&ring->lock);
    slot->submitted_at = started;
    slot->submit_ns = ended - started;
    slot->state = status == PINFEED_OK ? PF_SLOT_SUBMITTED : PF_SLOT_FAILED;
    if (ring->trace)
        pf_trace_add(ring->trace,
                     &(pf_span){"submit", PF_TRACK_PIN, slot->step.start, started, ended});
    if (status != PINFEED_OK)
        fail(ring, &error);
    if (slot->discarded) {
        recycle(ring, slot);
    } else if (slot == ring->head && (status != PINFEED_OK || !slot->command_count ||
                                      !pf_device_trusts_callbacks(ring->layout->device) ||
                                      pf_notifier_count(ring->consumer) != seen)) {
        /* No callback may come, or it came before the consumer could see the slot. */
        notify_unlocked(ring, ring->consumer);
    }
    return true;
}

static bool free_drained(pf_ring *ring, bool *pending) {
    for (pf_slot **link = &ring->draining; *link; link = &(*link)->next) {
        pf_slot *slot = *link;
        if (!commands_are_done(ring, slot, pending) || !consumer_is_done(ring, slot, pending))
            continue;
        *link = slot->next;
        if (!slot->parts[0].address) {
            pinfeed_error error;
            pthread_mutex_unlock(&ring->lock);
            pinfeed_status status = pf_slot_map(slot, &ring->lanes[0], &error);
            pthread_mutex_lock(&ring->lock);
            if (status != PINFEED_OK)
                fail(ring, &error);
        }
        recycle(ring, slot);
        pf_ring_wake_worker(ring);
        return true;
    }
    return false;
}

static bool pin_once(pf_ring *ring, bool *pending) {
    if (ring->state.failed)
        return false;
    bool submitted = submit_next(ring, pending);
    return (!ring->state.failed && free_drained(ring, pending)) || submitted;
}

bool pf_ring_pin_inline(pf_ring *ring) {
    return pin_once(ring, &(bool){false});
}

void pf_ring_run_pin(pf_ring *ring) {
    uint64_t idle_since = 0;
    pthread_mutex_lock(&ring->lock);
    while (!ring->state.closed) {
        uint32_t seen = pf_notifier_count(ring->pin);
        bool pending = false;
        if (pin_once(ring, &pending)) {
            idle_since = 0;
            continue;
        }
        pthread_mutex_unlock(&ring->lock);
        uint64_t now = pf_now();
        idle_since = pending && idle_since ? idle_since : now;
        pf_notifier_wait(ring->pin, seen,
                         pending ? pf_device_next_poll(ring->layout->device, idle_since, now)
                                 : PF_NEVER);
        pthread_mutex_lock(&ring->lock);
    }
    pthread_mutex_unlock(&ring->lock);
}

/* The consumer. */

void pf_ring_cancel(pf_ring *ring) {
    ring->cancelled = true;
    pf_notify(ring->consumer);
}

const atomic_bool *pf_ring_cancel_flag(const pf_ring *ring) {
    return &ring->cancelled;
}

pinfeed_status pf_ring_check_open(pf_ring *ring, uint32_t *seen, pinfeed_error *error) {
    *seen = pf_notifier_count(ring->consumer);
    if (ring->cancelled && atomic_exchange(&ring->cancelled, false))
        return PF_FAIL(error, PINFEED_CANCELLED, "the wait for a batch was cancelled");
    if (ring->state.closed)
        return PF_FAIL(error, PINFEED_ERROR_USAGE, "the process is exiting");
    return PINFEED_OK;
}

bool pf_ring_head_is_unreadable(const pf_ring *ring) {
    return !ring->state.failed && ring->head && ring->head->state == PF_SLOT_FAILED;
}

pinfeed_status pf_ring_take(pf_ring *ring, pf_slot **out, pinfeed_error *error) {
    pf_slot *head = ring->head;
    if (head && head->state == PF_SLOT_SUBMITTED) {
        /* The first fence: only a batch whose writes have completed is ever held, and so freed. */
        pinfeed_status status = pf_slot_poll(head, &head->error);
        if (status == PINFEED_OK) {
            if (head->stalled_ns || pf_device_trusts_callbacks(ring->layout->device))
                pf_device_judge_callback(ring->layout->device, head->watch);
            *out = pop(ring);
            head->state = PF_SLOT_HELD;
            ring->state.held++;
            ring->references++;
            return PINFEED_OK;
        }
        if (status == PINFEED_TIMEOUT && head->stalled_ns < device_timeout(ring))
            return PINFEED_TIMEOUT;
        fail(ring, &head->error);
        head->state = PF_SLOT_FAILED;
    }
    if (ring->state.failed)
        return pf_error_copy(error, &ring->failure);
    if (pf_ring_head_is_unreadable(ring))
        return pf_error_copy(error, &head->error);
    if (ring->state.held == ring->state.slots)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "all %u batches of the ring are held, so no other can be loaded; release or "
                       "detach one, or raise `prefetch`",
                       ring->state.held);
    return PINFEED_TIMEOUT;
}

pf_wait pf_ring_find_cause(const pf_ring *ring, pf_slot **stalled) {
    pf_slot *head = ring->head;
    *stalled = NULL;
    if (!head && ring->free)
        return PF_WAIT_WORKERS;
    if (!head) {
        for (pf_slot *slot = ring->draining; slot; slot = slot->next)
            if (slot->command_count)
                *stalled = slot;
        return !*stalled && ring->draining && ring->draining->fence ? PF_WAIT_FENCE
                                                                    : PF_WAIT_TRANSFER;
    }
    if (head->state < PF_SLOT_FILLED)
        return PF_WAIT_WORKERS;
    if (head->state == PF_SLOT_FILLED && head->fence)
        return PF_WAIT_FENCE;
    *stalled = head;
    return head->state == PF_SLOT_SUBMITTED && head->commands[head->completed].is_kernel
               ? PF_WAIT_KERNEL
               : PF_WAIT_TRANSFER;
}

void pf_ring_note_stall(pf_ring *ring, pf_slot *stalled, uint64_t waited_ns) {
    pf_slot *still_stalled;
    pf_ring_find_cause(ring, &still_stalled);
    if (!stalled || still_stalled != stalled)
        return;
    /* A far longer wait means that the process was suspended, and the device with it. */
    stalled->stalled_ns += PF_MIN(waited_ns, 5 * PF_LONGEST_POLL_NS);
    if (stalled->stalled_ns < device_timeout(ring))
        return;
    pinfeed_error error;
    pf_error_set(&error, PINFEED_ERROR_DEVICE,
                 "a transfer did not complete within %u ms; check the device with `pinfeed "
                 "doctor`, or raise `device_timeout`",
                 ring->device_timeout_ms);
    fail(ring, &error);
}

uint64_t pf_ring_next_poll(const pf_ring *ring, pf_wait cause, uint64_t since, uint64_t now) {
    if (cause == PF_WAIT_WORKERS)
        return now + PF_LONGEST_POLL_NS;
    if (ring->head && ring->head->state == PF_SLOT_SUBMITTED) {
        since = PF_MAX(since, ring->head->submitted_at);
        /* Without threads nothing hides a nap, and the shortest outlasts a small transfer. */
        if (!ring->tuning.workers && now < since + YIELDING_NS &&
            !pf_device_trusts_callbacks(ring->layout->device))
            return 0;
    }
    return pf_device_next_poll(ring->layout->device, since, now);
}

void pf_ring_sleep(pf_ring *ring, uint32_t seen, uint64_t until) {
    pthread_mutex_unlock(&ring->lock);
    if (until)
        pf_notifier_wait(ring->consumer, seen, until);
    else
        sched_yield();
    pthread_mutex_lock(&ring->lock);
}

/* Held batches. */

static bool is_in_ring(const pf_ring *ring, const pf_slot *slot) {
    return slot->state == PF_SLOT_HELD && !ring->state.closed;
}

pinfeed_status pf_ring_give_back(pf_ring *ring, pf_slot *slot, void *fence, pinfeed_error *error) {
    pthread_mutex_lock(&ring->lock);
    if (slot->state != PF_SLOT_HELD && slot->state != PF_SLOT_DETACHED) {
        pthread_mutex_unlock(&ring->lock);
        if (fence)
            ring->layout->backend->release_event(ring->layout->handle, fence);
        return PF_FAIL(error, PINFEED_ERROR_USAGE, "the batch has already been released");
    }
    slot->fence = fence;
    bool recycles = is_in_ring(ring, slot);
    if (recycles) {
        if (ring->trace)
            pf_trace_add(ring->trace, &(pf_span){"hold", PF_TRACK_HELD, slot->step.start,
                                                 slot->taken_at, pf_now()});
        ring->state.held--;
        ring->references--; /* never the last, since the loader closes the ring first */
        recycle(ring, slot);
    }
    pthread_mutex_unlock(&ring->lock);
    /* Buffers that the device may still use stay for good. */
    if (!recycles && pf_slot_drain(slot, pf_now() + device_timeout(ring))) {
        pf_slot_destroy(slot);
        pf_ring_release(ring);
    }
    return PINFEED_OK;
}

pinfeed_status pf_ring_detach(pf_ring *ring, pf_slot *slot, const bool *keep,
                              pinfeed_error *error) {
    pthread_mutex_lock(&ring->lock);
    bool needs_replacing = is_in_ring(ring, slot);
    pthread_mutex_unlock(&ring->lock);
    if (!needs_replacing)
        return PINFEED_OK;
    if (ring->layout->output_count)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "a batch in the caller's own buffers cannot be detached; copy it, or give "
                       "more output buffers");

    pf_slot *replacement;
    pinfeed_error cause = {0};
    pinfeed_status status = pf_slot_create(ring, ring->layout, 0, &replacement, &cause);
    if (status != PINFEED_OK)
        return PF_FAIL(error, status, "%s", cause.message);
    pthread_mutex_lock(&ring->lock);
    needs_replacing = is_in_ring(ring, slot);
    if (needs_replacing) {
        slot->state = PF_SLOT_DETACHED;
        ring->state.held--;
        if (keep)
            pf_slot_exchange(slot, replacement, keep);
        recycle(ring, replacement);
    }
    pthread_mutex_unlock(&ring->lock);
    if (!needs_replacing)
        pf_slot_destroy(replacement);
    return PINFEED_OK;
}

/* The ring's own life. */

pinfeed_status pf_ring_create(pf_layout *layout, uint32_t device_timeout_ms, pf_trace *trace,
                              pf_ring **out, pinfeed_error *error) {
    pf_ring *ring = pf_alloc_aligned(sizeof *ring);
    if (!ring) {
        pf_layout_destroy(layout);
        return PF_NO_MEMORY(error);
    }
    *ring = (pf_ring){.layout = layout,
                      .trace = trace,
                      .device_timeout_ms = device_timeout_ms,
                      .consumer = pf_notifier_borrow(),
                      .pin = pf_notifier_borrow(),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .references = 1,
                      .work_ready = PTHREAD_COND_INITIALIZER};
    *out = ring;
    return PINFEED_OK;
}

const pf_ring_state *pf_ring_get_state(const pf_ring *ring) {
    return &ring->state;
}

uint32_t pf_ring_device_timeout_ms(const pf_ring *ring) {
    return ring->device_timeout_ms;
}

pthread_mutex_t *pf_ring_mutex(pf_ring *ring) {
    return &ring->lock;
}

void pf_ring_tie_to_process(pf_ring *ring) {
    ring->generation = pf_process_generation();
}

pinfeed_status pf_ring_check_process(const pf_ring *ring, pinfeed_error *error) {
    if (ring->generation && ring->generation != pf_process_generation())
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "this loader was started before fork(), and its threads and its device did "
                       "not come along; start loaders after forking, or spawn the process");
    return PINFEED_OK;
}

/* A backend that fails may still have written its result. */
static pinfeed_status create_queue(const pf_layout *layout, void **out, pinfeed_error *error) {
    PF_STARTING_DRIVER(layout->backend->name);
    void *queue;
    bool timed = layout->backend->event_times != NULL;
    PF_TRY(layout->backend->create_queue(layout->handle, timed, &queue, error));
    *out = queue;
    return PINFEED_OK;
}

pinfeed_status pf_ring_open(pf_ring *ring, const pf_tuning *tuning, uint32_t slots,
                            pinfeed_error *error) {
    const pf_layout *layout = ring->layout;
    ring->tuning = *tuning;
    ring->state = (pf_ring_state){.slots = slots};
    for (uint32_t i = 0; i < tuning->lanes && pf_layout_submits(layout); i++) {
        PF_TRY(create_queue(layout, &ring->lanes[i].copy, error));
        if (layout->has_device_plans)
            PF_TRY(create_queue(layout, &ring->lanes[i].kernel, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_ring_allocate(pf_ring *ring, pinfeed_error *error) {
    for (uint32_t number = ring->state.slots; number-- > 0;) {
        pf_slot *slot;
        PF_TRY(pf_slot_create(ring, ring->layout, number, &slot, error));
        recycle(ring, slot);
    }
    return PINFEED_OK;
}

void pf_ring_close(pf_ring *ring) {
    ring->state.closed = true;
    pthread_cond_broadcast(&ring->work_ready);
    pf_notify(ring->pin);
    pf_notify(ring->consumer);
}

uint64_t pf_ring_patience(const pf_ring *ring) {
    return PF_MIN(device_timeout(ring), ring->state.failed ? FAILED_DEVICE_PATIENCE : PF_NEVER);
}

static bool drain_list(pf_slot *slots, uint64_t deadline) {
    for (pf_slot *slot = slots; slot; slot = slot->next)
        if (slot->state == PF_SLOT_SUBMITTING || !pf_slot_drain(slot, deadline))
            return false;
    return true;
}

bool pf_ring_drain(pf_ring *ring, uint64_t deadline) {
    return drain_list(ring->head, deadline) && drain_list(ring->draining, deadline) &&
           drain_list(ring->free, deadline);
}

static void destroy_list(pf_slot **list) {
    while (*list) {
        pf_slot *slot = *list;
        *list = slot->next;
        pf_slot_destroy(slot);
    }
}

static void destroy_queue(const pf_layout *layout, void *queue) {
    if (!queue)
        return;
    PF_IN_DRIVER(layout->backend->name);
    layout->backend->destroy_queue(layout->handle, queue);
}

void pf_ring_clear(pf_ring *ring) {
    const pf_layout *layout = ring->layout;
    destroy_list(&ring->head);
    destroy_list(&ring->draining);
    destroy_list(&ring->free);
    for (pf_queues *lane = ring->lanes; lane < ring->lanes + PF_MOST_LANES; lane++) {
        destroy_queue(layout, lane->kernel);
        destroy_queue(layout, lane->copy);
        *lane = (pf_queues){0};
    }
}

void pf_ring_release(pf_ring *ring) {
    if (!ring)
        return;
    pthread_mutex_lock(&ring->lock);
    bool is_last = --ring->references == 0;
    pthread_mutex_unlock(&ring->lock);
    if (!is_last)
        return;
    pf_layout_destroy(ring->layout);
    pthread_cond_destroy(&ring->work_ready);
    pthread_mutex_destroy(&ring->lock);
    free(ring);
}
