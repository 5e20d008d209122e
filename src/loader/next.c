/* The consumer's side: taking batches, and moving about in the order. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/util.h"
#include "loader/sampler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { SHORTEST_NAP_NS = 50000, LONGEST_NAP_NS = 1000000 };

static pinfeed_status end_epoch(pinfeed_loader *loader, pinfeed_error *error) {
    loader->info.epoch++;
    loader->info.position = 0;
    return PF_FAIL(error, PINFEED_END, "the epoch is over");
}

/* A source that is not read across epochs starts one when the consumer asks for it. */
static void open_epoch(pinfeed_loader *loader) {
    if (loader->info.epoch > loader->ring.last_epoch)
        pf_ring_rewind(loader);
}

static pinfeed_status report_unreadable(pinfeed_loader *loader, pinfeed_error *error) {
    pinfeed_status status = pf_error_copy(error, &loader->ring.head->error);
    /* A stream cannot give its samples again, so its failure stays until a seek. */
    if (!pf_loader_is_stream(loader)) {
        pf_ring_discard(loader);
        pf_ring_rewind(loader);
    }
    return status;
}

static pf_slot *take_head(pinfeed_loader *loader) {
    pf_slot *slot = pf_ring_pop(loader);
    pf_count_commands(loader, slot);
    pf_slot_forget_commands(slot);
    slot->state = PF_SLOT_HELD;
    loader->references++;
    loader->ring.held++;
    loader->info.position = slot->step.end;
    if (loader->ring.free && loader->starved_depth < loader->info.ring_batches)
        pf_ring_wake_worker(loader);
    return slot;
}

/* Everything that next() can answer at once; TIMEOUT if it has to wait. */
static pinfeed_status try_next(pinfeed_loader *loader, pf_slot **out, pinfeed_error *error) {
    pf_ring *ring = &loader->ring;
    if (loader->cancelled && atomic_exchange(&loader->cancelled, false))
        return PF_FAIL(error, PINFEED_CANCELLED, "the wait for a batch was cancelled");
    if (loader->stopping)
        return PF_FAIL(error, PINFEED_ERROR_USAGE, "the process is exiting");
    pf_step step;
    if (!pf_order_step(&loader->order, ring->length,
                       (pf_cursor){loader->info.epoch, loader->info.position}, &step))
        return end_epoch(loader, error);

    pf_slot *head = ring->head;
    if (head && head->state == PF_SLOT_SUBMITTED) {
        /* The first fence: only a batch whose writes have completed is ever held, and so freed. */
        pinfeed_status status = pf_slot_poll(head, &head->error);
        if (status == PINFEED_OK) {
            *out = take_head(loader);
            return PINFEED_OK;
        }
        if (status == PINFEED_TIMEOUT && head->stalled_ns < pf_loader_device_timeout(loader))
            return PINFEED_TIMEOUT;
        pf_ring_fail(loader, &head->error);
        head->state = PF_SLOT_FAILED;
    }
    if (loader->failure.status != PINFEED_OK)
        return pf_error_copy(error, &loader->failure);
    if (head && head->state == PF_SLOT_FAILED)
        return report_unreadable(loader, error);
    if (ring->held == loader->info.ring_batches)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "all %u batches of the ring are held, so no other can be loaded; release "
                       "or detach one, or raise prefetch",
                       ring->held);
    return PINFEED_TIMEOUT;
}

/* `stalled` is the slot whose commands are in the way, if any are. */
static pf_wait find_cause(const pinfeed_loader *loader, pf_slot **stalled) {
    const pf_ring *ring = &loader->ring;
    pf_slot *head = ring->head;
    *stalled = NULL;
    if (!head) {
        for (pf_slot *slot = ring->draining; slot && !ring->free; slot = slot->next)
            if (slot->command_count)
                *stalled = slot;
        return ring->free                                              ? PF_WAIT_WORKERS
               : *stalled || !ring->draining || !ring->draining->fence ? PF_WAIT_TRANSFER
                                                                       : PF_WAIT_FENCE;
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

/* With no threads, does one piece of their work. */
static bool work_inline(pinfeed_loader *loader, pf_wait *cause) {
    bool pending = false;
    if (pf_pin_work(loader, loader->consumer_notifier, &pending)) {
        *cause = PF_WAIT_TRANSFER;
        return true;
    }
    if (pf_schedule_work(loader, &loader->workers[0])) {
        *cause = PF_WAIT_WORKERS;
        return true;
    }
    return false;
}

/* The consumer sleeps until a batch is complete, so the cause that it saw first may have covered
 * only the start of its wait. */
static void blame(pinfeed_loader *loader, pf_wait cause, uint64_t from, uint64_t to) {
    uint64_t *waited_for = loader->counters.waited_for;
    const pf_slot *head = loader->ring.head;
    if (!loader->counters.batches)
        return;
    if (head && head->state == PF_SLOT_SUBMITTED && head->command_count &&
        head->submitted_at > from && (cause == PF_WAIT_WORKERS || cause == PF_WAIT_FENCE)) {
        uint64_t submitted = PF_MIN(head->submitted_at, to);
        waited_for[cause] += submitted - from;
        from = submitted;
        cause = PF_WAIT_TRANSFER;
    }
    waited_for[cause] += to - from;
}

/* Waking a starved consumer for each batch costs the workers a tenth of their time when batches are
 * tens of microseconds apart. It then sleeps while a part of the ring fills, which delays a batch
 * but not the run. Returns for how long, or 0. */
static uint64_t choose_nap(pinfeed_loader *loader, uint64_t now) {
    uint64_t batches = loader->counters.batches - loader->starved_after;
    uint64_t elapsed = now - loader->starved_at;
    uint64_t gathered = (loader->info.ring_batches - loader->ring.held) / 3;
    bool mostly_waiting = loader->starved_ns > elapsed / 2;
    loader->starved_at = now;
    loader->starved_after = loader->counters.batches;
    if (!mostly_waiting || !batches || gathered < 2 || elapsed / batches > LONGEST_NAP_NS / 2)
        return 0;
    uint64_t nap = PF_MIN(elapsed / batches * gathered, LONGEST_NAP_NS);
    return nap >= SHORTEST_NAP_NS ? nap : 0;
}

static void sleep_unlocked(pinfeed_loader *loader, uint32_t seen, uint64_t nap, uint64_t until) {
    pthread_mutex_unlock(&loader->lock);
    if (nap)
        nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    else
        pf_notifier_wait(loader->consumer_notifier, seen, until);
    pthread_mutex_lock(&loader->lock);
}

static pinfeed_status wait_for_next(pinfeed_loader *loader, uint64_t entered, uint64_t deadline,
                                    pf_slot **out, pinfeed_error *error) {
    uint64_t now = entered;
    for (bool expired = false;; expired = now >= deadline) {
        uint32_t seen = pf_notifier_count(loader->consumer_notifier);
        pinfeed_status status = try_next(loader, out, error);
        if (status != PINFEED_TIMEOUT)
            return status;
        if (expired)
            return PF_FAIL(error, PINFEED_TIMEOUT, "no batch was ready in time");

        pf_slot *stalled;
        pf_wait cause = find_cause(loader, &stalled);
        uint64_t before = now;
        if (loader->info.workers || !work_inline(loader, &cause)) {
            if (loader->ring.free)
                pf_ring_wake_worker(loader);
            uint64_t until =
                cause == PF_WAIT_WORKERS ? now + PF_POLL_NS : pf_next_poll(loader, entered, now);
            uint64_t nap = loader->info.workers && now == entered ? choose_nap(loader, now) : 0;
            sleep_unlocked(loader, seen, now + nap < deadline ? nap : 0, PF_MIN(until, deadline));
        }
        now = pf_now();
        loader->starved_ns = now - entered;
        blame(loader, cause, before, now);
        pf_slot *still_stalled;
        if (stalled && (find_cause(loader, &still_stalled), still_stalled == stalled))
            pf_ring_note_stall(loader, stalled, now - before);
    }
}

static void count_call(pinfeed_loader *loader, pf_slot *slot, uint64_t entered) {
    pf_counters *counters = &loader->counters;
    uint64_t now = pf_now();
    counters->waiting_ns += now - entered;
    if (!slot)
        return;
    if (counters->batches++) {
        counters->wait_ns += counters->waiting_ns;
    } else {
        counters->first_batch_at = now;
    }
    counters->waiting_ns = 0;
    counters->latest_batch_at = slot->taken_at = now;
    counters->samples += slot->info.samples;
    for (const pf_skip *skip = slot->skips; skip; skip = skip->next)
        counters->skipped++;
    pf_trace_add(&loader->trace,
                 &(pf_span){"wait", PF_TRACK_CONSUMER, .batch = slot->step.start, entered, now});
}

static void name_skips(pinfeed_loader *loader, const pf_slot *slot) {
    if (!loader->named_skips && loader->source->length > 0)
        loader->named_skips = calloc(pf_divide_up((uint64_t)loader->source->length, 8), 1);
    for (const pf_skip *skip = slot->skips; skip; skip = skip->next) {
        /* Without the bitmap, a sample is named again rather than not at all. */
        uint8_t *named =
            loader->named_skips ? &loader->named_skips[skip->index / 8] : &(uint8_t){0};
        uint8_t bit = (uint8_t)(1u << skip->index % 8);
        if (!(*named & bit))
            pf_loader_notify(loader, PINFEED_NOTICE_SKIPPED, skip->message);
        *named |= bit;
    }
}

pinfeed_status pinfeed_loader_next_within(pinfeed_loader *loader, int64_t timeout_ms,
                                          pinfeed_batch **out, pinfeed_error *error) {
    if (!out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the place for the batch is NULL");
    *out = NULL;
    PF_TRY(pinfeed_loader_start(loader, error));
    uint64_t entered = pf_now();
    pthread_mutex_lock(&loader->lock);
    open_epoch(loader);
    pinfeed_status status = wait_for_next(loader, entered, pf_deadline(timeout_ms), out, error);
    count_call(loader, *out, entered);
    pthread_mutex_unlock(&loader->lock);
    if (*out && (*out)->skips)
        name_skips(loader, *out);
    return status;
}

pinfeed_status pinfeed_loader_next(pinfeed_loader *loader, pinfeed_batch **out,
                                   pinfeed_error *error) {
    return pinfeed_loader_next_within(loader, PINFEED_FOREVER, out, error);
}

void pinfeed_loader_cancel(pinfeed_loader *loader) {
    if (!loader)
        return;
    loader->cancelled = true;
    pf_notify(loader->consumer_notifier);
}

pinfeed_status pinfeed_loader_seek(pinfeed_loader *loader, uint64_t epoch, uint64_t position,
                                   pinfeed_error *error) {
    PF_TRY(pf_loader_check(loader, error));
    bool stream = pf_loader_is_stream(loader);
    bool stays = epoch == loader->info.epoch && position == loader->info.position;
    if (stream && position && !stays)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "a stream can only go to the start of an epoch");
    if (position > loader->order.length)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "position %" PRIu64 " is past the end of an epoch of %" PRIu64, position,
                       loader->order.length);
    if (epoch > INT64_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "epoch %" PRIu64 " is too large", epoch);
    pthread_mutex_lock(&loader->lock);
    const pf_slot *head = loader->ring.head;
    if (!stays || (stream && position == 0 && head && head->state == PF_SLOT_FAILED)) {
        pf_ring_discard(loader);
        loader->info.epoch = epoch;
        loader->info.position = position;
        pf_ring_rewind(loader);
    }
    pthread_mutex_unlock(&loader->lock);
    return PINFEED_OK;
}

static uint64_t longest_step(const pf_order *order) {
    uint64_t longest = 0;
    pf_step step = {0};
    while (pf_order_step(order, order->length, (pf_cursor){0, step.end}, &step)) {
        longest = PF_MAX(longest, step.rows);
        if (!order->batch_ends)
            break;
    }
    return longest;
}

pinfeed_status pinfeed_loader_set_order(pinfeed_loader *loader, const int64_t *indices,
                                        size_t count, const uint32_t *batch_sizes,
                                        size_t batch_count, pinfeed_error *error) {
    PF_TRY(pf_loader_check(loader, error));
    pf_order order;
    pinfeed_status status = pf_order_create_custom(&loader->order, loader->source, indices, count,
                                                   batch_sizes, batch_count, &order, error);
    if (status == PINFEED_OK && longest_step(&order) > loader->layout.rows)
        status = PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                         "the order has batches of more than the %u rows that the data has and "
                         "the ring was sized for; use a smaller batch size",
                         loader->layout.rows);
    if (status != PINFEED_OK) {
        pf_order_clear(&order);
        return status;
    }
    pthread_mutex_lock(&loader->lock);
    pf_ring_discard(loader);
    pf_order_clear(&loader->order);
    loader->order = order;
    loader->reads_across_epochs = false;
    loader->info.position = 0;
    loader->info.epoch_samples = (int64_t)order.length;
    loader->info.epoch_batches = (int64_t)pf_order_step_count(&order);
    pf_ring_rewind(loader);
    pthread_mutex_unlock(&loader->lock);
    return PINFEED_OK;
}
