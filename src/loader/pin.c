/* The pin thread: it alone submits, in the consumer's order, and it frees drained slots. */
#include "loader/loader.h"

#include "base/util.h"

#define SHORTEST_POLL_NS 50000

uint64_t pf_next_poll(const pinfeed_loader *loader, uint64_t since, uint64_t now) {
    if (loader->layout.backend->watch_event)
        return now + PF_POLL_NS;
    return now + PF_MIN(PF_MAX((now - since) / 8, SHORTEST_POLL_NS), PF_POLL_NS);
}

/* True once `status` lets the slot move on. */
static bool has_passed(pinfeed_loader *loader, pinfeed_status status, const pinfeed_error *error,
                       bool *pending) {
    if (status == PINFEED_TIMEOUT)
        *pending = true;
    else if (status != PINFEED_OK)
        pf_ring_fail(loader, error);
    return status == PINFEED_OK;
}

static void watch_once(pf_slot *slot, void *event, pf_notifier *notifier) {
    const pf_layout *layout = slot->layout;
    if (slot->watched != event && layout->backend->watch_event)
        layout->backend->watch_event(layout->handle, event, &notifier->waker);
    slot->watched = event;
}

/* The second fence: the consumer's commands have finished with the device buffers. */
static bool consumer_is_done(pinfeed_loader *loader, pf_slot *slot, pf_notifier *notifier,
                             bool *pending) {
    pinfeed_error error;
    pinfeed_status status = pf_slot_poll_fence(slot, &error);
    if (status == PINFEED_TIMEOUT)
        watch_once(slot, slot->fence, notifier);
    return has_passed(loader, status, &error, pending);
}

static bool submit_next(pinfeed_loader *loader, pf_notifier *notifier, bool *pending) {
    pf_slot *slot = loader->ring.unsubmitted;
    if (!slot || slot->state != PF_SLOT_FILLED ||
        !consumer_is_done(loader, slot, notifier, pending))
        return false;
    slot->state = PF_SLOT_SUBMITTING;
    loader->ring.unsubmitted = slot->next;
    const pf_queues *queues = &loader->lanes[loader->ring.submissions++ % loader->lane_count];
    pthread_mutex_unlock(&loader->lock);

    pinfeed_error error;
    uint32_t seen = pf_notifier_count(loader->consumer_notifier);
    uint64_t started = pf_now();
    pinfeed_status status = pf_slot_submit(slot, queues, &loader->consumer_notifier->waker, &error);
    uint64_t ended = pf_now();

    pthread_mutex_lock(&loader->lock);
    slot->submitted_at = started;
    slot->submit_ns = ended - started;
    slot->state = status == PINFEED_OK ? PF_SLOT_SUBMITTED : PF_SLOT_FAILED;
    pf_trace_add(&loader->trace,
                 &(pf_span){"submit", PF_TRACK_PIN, .batch = slot->step.start, started, ended});
    if (status != PINFEED_OK)
        pf_ring_fail(loader, &error);
    if (slot->discarded) {
        pf_ring_recycle(loader, slot);
    } else if (slot == loader->ring.head &&
               (!slot->command_count || !loader->layout.backend->watch_event ||
                pf_notifier_count(loader->consumer_notifier) != seen)) {
        /* No callback will come, or it came before the consumer could see the slot. */
        pthread_mutex_unlock(&loader->lock);
        pf_notify(loader->consumer_notifier);
        pthread_mutex_lock(&loader->lock);
    }
    return true;
}

/* The first fence, for a discarded batch: the device has finished with the staging. */
static bool commands_are_done(pinfeed_loader *loader, pf_slot *slot, pf_notifier *notifier,
                              bool *pending) {
    pinfeed_error error;
    pinfeed_status status = pf_slot_poll(slot, &error);
    if (status == PINFEED_TIMEOUT)
        watch_once(slot, slot->commands[slot->completed].event, notifier);
    else if (status == PINFEED_OK && slot->command_count)
        pf_slot_forget_commands(slot);
    return has_passed(loader, status, &error, pending);
}

static bool free_drained(pinfeed_loader *loader, pf_notifier *notifier, bool *pending) {
    for (pf_slot **link = &loader->ring.draining; *link; link = &(*link)->next) {
        pf_slot *slot = *link;
        if (!commands_are_done(loader, slot, notifier, pending) ||
            !consumer_is_done(loader, slot, notifier, pending))
            continue;
        *link = slot->next;
        if (!slot->parts[0].address) {
            pinfeed_error error;
            pthread_mutex_unlock(&loader->lock);
            pinfeed_status status = pf_slot_map(slot, &loader->lanes[0], &error);
            pthread_mutex_lock(&loader->lock);
            if (status != PINFEED_OK)
                pf_ring_fail(loader, &error);
        }
        pf_ring_recycle(loader, slot);
        pf_ring_wake_worker(loader);
        return true;
    }
    return false;
}

bool pf_pin_work(pinfeed_loader *loader, pf_notifier *notifier, bool *pending) {
    if (loader->failure.status != PINFEED_OK)
        return false;
    bool submitted = submit_next(loader, notifier, pending);
    return (loader->failure.status == PINFEED_OK && free_drained(loader, notifier, pending)) ||
           submitted;
}

void *pf_pin_thread(void *argument) {
    pinfeed_loader *loader = argument;
    if (loader->info.bound)
        pf_placement_bind_thread(loader->placement);
    uint64_t idle_since = 0;
    pthread_mutex_lock(&loader->lock);
    while (!loader->stopping) {
        uint32_t seen = pf_notifier_count(loader->pin_notifier);
        bool pending = false;
        if (pf_pin_work(loader, loader->pin_notifier, &pending)) {
            idle_since = 0;
            continue;
        }
        pthread_mutex_unlock(&loader->lock);
        uint64_t now = pf_now();
        idle_since = pending && idle_since ? idle_since : now;
        pf_notifier_wait(loader->pin_notifier, seen,
                         pending ? pf_next_poll(loader, idle_since, now) : PF_NEVER);
        pthread_mutex_lock(&loader->lock);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}
