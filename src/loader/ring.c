/* The ring's lists. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/util.h"

pf_slot *pf_ring_pop(pinfeed_loader *loader) {
    pf_ring *ring = &loader->ring;
    pf_slot *slot = ring->head;
    ring->head = slot->next;
    ring->queued--;
    if (!ring->head)
        ring->tail = NULL;
    if (ring->unsubmitted == slot)
        ring->unsubmitted = slot->next;
    slot->next = NULL;
    return slot;
}

void pf_ring_wake_worker(pinfeed_loader *loader) {
    if (loader->sleeping_workers)
        pthread_cond_signal(&loader->work_ready);
}

static pf_notifier *pin_notifier(const pinfeed_loader *loader) {
    return loader->info.workers ? loader->pin_notifier : loader->consumer_notifier;
}

void pf_ring_recycle(pinfeed_loader *loader, pf_slot *slot) {
    pf_ring *ring = &loader->ring;
    /* Staging of its own can be filled while the consumer still reads the device's buffers. */
    bool must_drain =
        slot->command_count || !slot->parts[0].address || (slot->fence && loader->layout.zero_copy);
    if (must_drain) {
        slot->state = PF_SLOT_DRAINING;
        slot->next = ring->draining;
        ring->draining = slot;
        pf_notify(pin_notifier(loader));
        return;
    }
    /* Every slot gets one early turn, so that a run reaches its full memory at once. */
    bool goes_last = slot->fence || ring->begun < loader->info.ring_batches;
    pf_slot **place = &ring->free;
    while (goes_last && *place)
        place = &(*place)->next;
    slot->state = PF_SLOT_FREE;
    slot->next = *place;
    *place = slot;
    /* A wake costs more than a small batch, so a long ring lets a few slots gather. The consumer
     * wakes a worker before it ever waits. */
    if (++ring->free_count * 4 >= loader->info.ring_batches)
        pf_ring_wake_worker(loader);
    if (!loader->info.workers)
        pf_notify(loader->consumer_notifier);
}

void pf_ring_discard(pinfeed_loader *loader) {
    loader->stop_reading = true;
    while (loader->busy_workers)
        pthread_cond_wait(&loader->workers_idle, &loader->lock);
    loader->stop_reading = loader->stopping;
    while (loader->ring.head) {
        pf_slot *slot = pf_ring_pop(loader);
        if (slot->state == PF_SLOT_SUBMITTING)
            slot->discarded = true;
        else
            pf_ring_recycle(loader, slot);
    }
    loader->ring.slots_to_pad = 0;
}

void pf_ring_rewind(pinfeed_loader *loader) {
    pf_ring *ring = &loader->ring;
    ring->cursor = (pf_cursor){loader->info.epoch, loader->info.position};
    ring->ahead = ring->cursor;
    ring->last_epoch = loader->reads_across_epochs ? UINT64_MAX : loader->info.epoch;
    ring->length = loader->order.length;
    ring->stream_busy = false;
    pf_ring_wake_worker(loader);
}

void pf_ring_fail(pinfeed_loader *loader, const pinfeed_error *error) {
    if (loader->failure.status == PINFEED_OK) {
        loader->failure = *error;
        if (loader->failure.status >= PINFEED_OK)
            loader->failure.status = PINFEED_ERROR_DEVICE;
        pf_error_prefix(&loader->failure, "%s failed, and the loader has stopped",
                        pinfeed_device_get_info(loader->layout.device)->string);
    }
    pf_notify(loader->consumer_notifier);
}

void pf_ring_note_stall(pinfeed_loader *loader, pf_slot *slot, uint64_t waited_ns) {
    /* A far longer wait means that the process was suspended, and the device with it. */
    slot->stalled_ns += PF_MIN(waited_ns, 5 * PF_POLL_NS);
    if (slot->stalled_ns < pf_loader_device_timeout(loader))
        return;
    pinfeed_error error;
    pf_error_set(&error, PINFEED_ERROR_DEVICE,
                 "a transfer did not complete within %u ms; check the device with `pinfeed "
                 "doctor`, or raise the device timeout",
                 loader->options.device_timeout_ms);
    pf_ring_fail(loader, &error);
}
