#include "loader/scheduler.h"

#include "base/error.h"
#include "base/util.h"
#include "loader/decode_trial.h"

#include <stdlib.h>
#include <time.h>

/* Hints for a local disk go on for this many runs after the last one that reached it. */
enum { COLD_RUNS = 256 };
/* While workers wait for the network, hints reach further ahead, up to this many times as far. */
enum { MOST_DEEPENING = 4 };

struct pf_scheduler {
    /* These seldom change. `work.stop` is read for each row, so it stands far from the rest. */
    pf_work work;
    pf_tuning tuning;
    pf_ring *ring;
    const pf_ring_state *slots;
    pthread_mutex_t *lock;
    pf_statistics *statistics;
    pf_worker **workers; /* the consumer has one if there are no threads */
    uint64_t last_epoch; /* that may be read */
    uint64_t length;     /* of the epoch; a stream's is found at its end */

    _Alignas(PF_CACHE_LINE) pf_cursor cursor; /* of the next slot to begin */
    pf_slot *reading;                         /* the slot with rows that no job has yet, or NULL */
    pf_pace pace;
    pf_decode_trial decode_trial;
    uint32_t busy_workers;
    uint32_t slots_to_pad;
    bool stream_busy, has_failure;
    bool first_alone;   /* a local disk may be cold, so it serves only the first batch until that is
                           read */
    uint32_t cold_runs; /* give hints for this many more */

    pf_cursor hinted;   /* how far the source has been told */
    uint64_t hint_rows; /* how far ahead; for a local disk it grows after the first batch */
    uint64_t most_hint_rows;
    pthread_cond_t workers_idle;
    pf_budget cache_budget;
};

static uint32_t count_workers(const pf_scheduler *scheduler) {
    return PF_MAX(scheduler->tuning.workers, 1);
}

pinfeed_status pf_scheduler_create(const pf_scheduler_parts *parts, pf_cursor start,
                                   pf_scheduler **out, pinfeed_error *error) {
    pf_scheduler *scheduler = *out = pf_alloc_aligned(sizeof *scheduler);
    if (!scheduler)
        return PF_NO_MEMORY(error);
    *scheduler =
        (pf_scheduler){.work = {parts->source,
                                parts->order,
                                parts->layout,
                                parts->tuning->run_rows,
                                false,
                                &scheduler->cache_budget,
                                {.reads_a_share = parts->order->world_size > 1}},
                       .tuning = *parts->tuning,
                       .ring = parts->ring,
                       .slots = pf_ring_get_state(parts->ring),
                       .lock = pf_ring_mutex(parts->ring),
                       .statistics = parts->statistics,
                       .workers_idle = PTHREAD_COND_INITIALIZER,
                       .cache_budget = {parts->cache_bytes, PF_MAX(parts->tuning->workers, 1),
                                        .images = parts->indexes.images,
                                        .images_to_index = (int64_t)parts->indexes.unseen}};
    if (parts->order->shuffle || parts->order->weights)
        scheduler->cache_budget.block_size = PF_MAX(parts->order->block_size, 1);
    /* The disk may be cold, and a row that has no hint would load the megabyte around it. */
    uint32_t runs = (uint32_t)pf_divide_up(parts->layout->rows, parts->tuning->run_rows);
    scheduler->cold_runs = PF_MAX(runs, count_workers(scheduler));
    scheduler->first_alone = parts->source->traits.hints == PF_HINTS_WHEN_COLD;
    scheduler->hint_rows = scheduler->first_alone ? 0 : parts->tuning->hint_rows;
    scheduler->most_hint_rows = parts->tuning->hint_rows;
    pf_scheduler_resume(scheduler, start);
    scheduler->workers = calloc(count_workers(scheduler), sizeof(pf_worker *));
    if (!scheduler->workers)
        return PF_NO_MEMORY(error);
    for (uint32_t i = 0; i < count_workers(scheduler); i++)
        PF_TRY(pf_worker_create(&scheduler->work, &scheduler->workers[i], error));
    return PINFEED_OK;
}

void pf_scheduler_destroy(pf_scheduler *scheduler) {
    if (!scheduler)
        return;
    pf_forget_hints(&scheduler->work.hinter, true);
    for (uint32_t i = 0; scheduler->workers && i < count_workers(scheduler); i++)
        pf_worker_destroy(scheduler->workers[i]);
    pthread_cond_destroy(&scheduler->workers_idle);
    free(scheduler->workers);
    free(scheduler);
}

void pf_scheduler_discard(pf_scheduler *scheduler) {
    scheduler->work.stop = true;
    while (scheduler->busy_workers)
        pthread_cond_wait(&scheduler->workers_idle, scheduler->lock);
    scheduler->work.stop = scheduler->slots->closed;
    pf_forget_hints(&scheduler->work.hinter, false);
    pf_ring_discard(scheduler->ring);
    scheduler->reading = NULL;
    scheduler->slots_to_pad = 0;
    scheduler->has_failure = false;
}

bool pf_scheduler_has_failure(const pf_scheduler *scheduler) {
    return scheduler->has_failure;
}

void pf_scheduler_resume(pf_scheduler *scheduler, pf_cursor at) {
    const pf_order *order = scheduler->work.order;
    bool crosses_epochs = !pf_order_is_stream(order) && !order->is_custom &&
                          !scheduler->work.source->traits.side_effects;
    scheduler->cursor = scheduler->hinted = at;
    scheduler->last_epoch = crosses_epochs ? UINT64_MAX : at.epoch;
    scheduler->length = order->length;
    scheduler->stream_busy = false;
    pf_ring_wake_worker(scheduler->ring);
}

void pf_scheduler_stop(pf_scheduler *scheduler) {
    scheduler->work.stop = true;
    pf_ring_close(scheduler->ring);
}

/* Claiming a job. */

static bool find_step(const pf_scheduler *scheduler, pf_step *step) {
    const pf_order *order = scheduler->work.order;
    pf_cursor at = scheduler->cursor;
    if (at.epoch > scheduler->last_epoch)
        return false;
    return pf_order_step(order, scheduler->length, at, step) ||
           (at.epoch < scheduler->last_epoch &&
            pf_order_step(order, scheduler->length, (pf_cursor){at.epoch + 1, 0}, step));
}

static void open_runs(const pf_scheduler *scheduler, pf_slot *slot) {
    pf_runs_reset(&slot->runs, (uint32_t)pf_divide_up(slot->step.rows, scheduler->tuning.run_rows));
    slot->finished_rows = 0;
}

static pf_slot *begin_slot(pf_scheduler *scheduler, int cpu) {
    pf_step step;
    if (!scheduler->slots->free || scheduler->stream_busy ||
        (scheduler->first_alone && scheduler->slots->queued) ||
        !pf_tuning_has_room(&scheduler->tuning, &scheduler->pace, scheduler->slots->queued) ||
        !find_step(scheduler, &step))
        return NULL;
    scheduler->cursor = (pf_cursor){step.start.epoch, step.end};
    scheduler->stream_busy = pf_order_is_stream(scheduler->work.order);
    pf_slot *slot = pf_ring_begin(scheduler->ring, &step, cpu);
    slot->offers_packets =
        slot->layout->decode == PINFEED_DECODE_DEVICE || scheduler->decode_trial.on_device;
    open_runs(scheduler, slot);
    return slot;
}

static pf_slot *find_slot(pf_scheduler *scheduler, int cpu) {
    if (scheduler->slots_to_pad)
        for (pf_slot *slot = pf_ring_head(scheduler->ring); slot; slot = slot->next)
            if (slot->state == PF_SLOT_PADDING && pf_runs_remain(&slot->runs))
                return slot;
    return scheduler->reading ? scheduler->reading : begin_slot(scheduler, cpu);
}

static bool wants_hints(pf_scheduler *scheduler) {
    pf_hint_use use = scheduler->work.source->traits.hints;
    if (use != PF_HINTS_WHEN_COLD || !scheduler->cold_runs)
        return use == PF_HINTS_ALWAYS;
    scheduler->cold_runs--;
    return true;
}

/* Tops up the stretch of the order that the source has been told of. */
static void claim_hints(pf_scheduler *scheduler, pf_job *job) {
    uint64_t world_size = scheduler->work.order->world_size;
    pf_cursor *hinted = &scheduler->hinted;
    pf_cursor here = job->slot->step.start;
    here.position += job->first_row * world_size;
    if (hinted->epoch != here.epoch || hinted->position < here.position)
        *hinted = here;
    scheduler->hint_rows = scheduler->first_alone ? job->count
                                                  : PF_MIN(scheduler->hint_rows + job->count,
                                                           scheduler->most_hint_rows);
    uint64_t limit = PF_MIN(here.position + scheduler->hint_rows * world_size, scheduler->length);
    if (hinted->position >= limit)
        return;
    job->hint_row = (uint32_t)((hinted->position - job->slot->step.start.position) / world_size);
    job->hint_count = (uint32_t)pf_divide_up(limit - hinted->position, world_size);
    hinted->position += job->hint_count * world_size;
}

static bool claim(pf_scheduler *scheduler, pf_job *job) {
    if (scheduler->work.stop || scheduler->slots->failed)
        return false;
    int cpu = pf_tuning_cpu(&scheduler->tuning);
    pf_slot *slot = find_slot(scheduler, cpu);
    if (!slot)
        return false;
    uint32_t run_rows = scheduler->tuning.run_rows;
    uint32_t first_row = pf_runs_claim(&slot->runs, cpu) * run_rows;
    *job = (pf_job){.slot = slot,
                    .pads = slot->state == PF_SLOT_PADDING,
                    .first_row = first_row,
                    .count = PF_MIN(run_rows, slot->step.rows - first_row)};
    if (!job->pads) {
        scheduler->reading = pf_runs_remain(&slot->runs) ? slot : NULL;
        if (wants_hints(scheduler))
            claim_hints(scheduler, job);
    }
    /* Workers wake each other in turn, so that a large pool does not stampede. */
    if (pf_runs_remain(&slot->runs) || scheduler->slots->free || scheduler->slots_to_pad)
        pf_ring_wake_worker(scheduler->ring);
    return true;
}

/* Finishing one. */

/* Every run of the slot has ended. */
static void end_pass(pf_scheduler *scheduler, pf_slot *slot) {
    scheduler->first_alone = false;
    if (slot->state == PF_SLOT_PADDING) {
        scheduler->slots_to_pad--;
    } else if (slot->error.status == PINFEED_OK) {
        scheduler->stream_busy = false;
        pf_slot_settle(slot);
        if (pf_layout_has_second_pass(slot->layout)) {
            slot->state = PF_SLOT_PADDING;
            open_runs(scheduler, slot);
            scheduler->slots_to_pad++;
            return;
        }
    }
    pf_ring_finish(scheduler->ring, slot);
}

static void keep_skips(pf_slot *slot, pf_skip *skips) {
    while (skips) {
        pf_skip *skip = skips;
        skips = skip->next;
        skip->next = slot->skips;
        slot->skips = skip;
    }
}

static void finish(pf_scheduler *scheduler, const pf_job *job) {
    const pf_order *order = scheduler->work.order;
    pf_slot *slot = job->slot;
    keep_skips(slot, job->skips);
    if (job->reached_disk)
        scheduler->cold_runs = COLD_RUNS;
    if (job->times.network)
        scheduler->most_hint_rows =
            PF_MIN(scheduler->most_hint_rows + scheduler->most_hint_rows / 8 + 1,
                   PF_MIN((uint64_t)MOST_DEEPENING * scheduler->tuning.hint_rows, INT32_MAX));
    if (scheduler->work.stop)
        return;

    if (job->status == PINFEED_END && pf_order_is_stream(order)) {
        /* The stream's length is now known, and its last batch follows the usual rules. */
        scheduler->length = slot->step.start.position + job->streamed;
        if (!pf_order_step(order, scheduler->length, slot->step.start, &slot->step)) {
            pf_ring_drop_last(scheduler->ring);
            return;
        }
    } else if (job->status != PINFEED_OK &&
               (slot->error.status == PINFEED_OK || job->first_row < slot->failed_row)) {
        slot->error = *job->error;
        slot->error.status = job->status < PINFEED_OK ? job->status : PINFEED_ERROR_DATA;
        slot->failed_row = job->first_row;
        scheduler->has_failure = true;
    }
    slot->finished_rows += job->count;
    if (slot->finished_rows >= slot->step.rows)
        end_pass(scheduler, slot);
}

/* Runs one job, without the lock; false if there is none. */
static bool work_once(pf_scheduler *scheduler, uint32_t worker) {
    pf_job job;
    if (!claim(scheduler, &job))
        return false;
    scheduler->busy_workers++;
    pthread_mutex_unlock(scheduler->lock);
    pf_worker_run(scheduler->workers[worker], &job);
    pthread_mutex_lock(scheduler->lock);
    if (--scheduler->busy_workers == 0 && scheduler->work.stop)
        pthread_cond_broadcast(&scheduler->workers_idle);
    pf_count_job(scheduler->statistics, worker, &job);
    finish(scheduler, &job);
    return true;
}

void pf_scheduler_run_worker(pf_scheduler *scheduler, uint32_t worker) {
    pf_end_waits_on(&scheduler->work.stop);
    pthread_mutex_lock(scheduler->lock);
    while (!scheduler->slots->closed)
        if (!work_once(scheduler, worker))
            pf_ring_wait_for_work(scheduler->ring);
    pthread_mutex_unlock(scheduler->lock);
}

/* The consumer. */

/* Everything that can be answered at once; TIMEOUT if the consumer has to wait. */
static pinfeed_status try_next(pf_scheduler *scheduler, pf_cursor at, pf_slot **out,
                               pinfeed_error *error) {
    const pf_order *order = scheduler->work.order;
    pf_ring *ring = scheduler->ring;
    pf_step step;
    if (!pf_order_step(order, scheduler->length, at, &step))
        return PF_FAIL(error, PINFEED_END, "the epoch is over");
    pinfeed_status status = pf_ring_take(ring, out, error);
    if (status == PINFEED_OK) {
        pf_count_commands(scheduler->statistics, *out);
        pf_slot_forget_commands(*out);
        scheduler->pace.taken++;
        if (scheduler->slots->free &&
            pf_tuning_limits_queue(&scheduler->tuning, scheduler->slots->slots))
            pf_ring_wake_worker(ring);
    } else if (pf_ring_head_is_unreadable(ring) && !pf_order_is_stream(order)) {
        /* The next call tries again. A stream cannot, so its failure stays until a seek. */
        pf_scheduler_discard(scheduler);
        pf_scheduler_resume(scheduler, at);
    }
    return status;
}

/* A read that a cancellation has ended is no failure of its batch. */
static bool work_until_cancelled(pf_scheduler *scheduler, pf_cursor at) {
    pf_end_waits_on(pf_ring_cancel_flag(scheduler->ring));
    bool has_worked = work_once(scheduler, 0);
    if (pf_waits_must_end() && scheduler->work.source->traits.hints == PF_HINTS_ALWAYS) {
        pf_scheduler_discard(scheduler);
        pf_scheduler_resume(scheduler, at);
    }
    pf_end_waits_on(NULL);
    return has_worked;
}

/* With no threads, does one piece of their work. */
static bool work_inline(pf_scheduler *scheduler, pf_cursor at, pf_wait *cause) {
    if (pf_ring_pin_inline(scheduler->ring))
        *cause = PF_WAIT_TRANSFER;
    else if (work_until_cancelled(scheduler, at))
        *cause = PF_WAIT_WORKERS;
    else
        return false;
    return true;
}

/* Sleeps through the first part of a wait, if the policy says so and there is time. */
static bool take_nap(pf_scheduler *scheduler, uint64_t now, uint64_t deadline) {
    uint32_t spare_slots = scheduler->slots->slots - scheduler->slots->held;
    uint64_t nap = pf_tuning_nap(&scheduler->tuning, &scheduler->pace, spare_slots, now);
    if (!nap || now + nap >= deadline)
        return false;
    pthread_mutex_unlock(scheduler->lock);
    nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    pthread_mutex_lock(scheduler->lock);
    return true;
}

static pinfeed_status wait_for_next(pf_scheduler *scheduler, pf_cursor at, uint64_t entered,
                                    uint64_t deadline, pf_slot **out, pinfeed_error *error) {
    pf_ring *ring = scheduler->ring;
    bool threaded = scheduler->tuning.workers;
    uint64_t now = entered;
    for (bool expired = false;; expired = now >= deadline) {
        uint32_t seen;
        PF_TRY(pf_ring_check_open(ring, &seen, error));
        pinfeed_status status = try_next(scheduler, at, out, error);
        if (status != PINFEED_TIMEOUT)
            return status;
        if (expired)
            return PF_FAIL(error, PINFEED_TIMEOUT, "no batch was ready in time");

        pf_slot *stalled;
        pf_wait cause = pf_ring_find_cause(ring, &stalled);
        if (threaded || !work_inline(scheduler, at, &cause)) {
            if (scheduler->slots->free)
                pf_ring_wake_worker(ring);
            uint64_t poll = pf_ring_next_poll(ring, cause, entered, now);
            if (!(threaded && now == entered && take_nap(scheduler, now, deadline)))
                pf_ring_sleep(ring, seen, PF_MIN(poll, deadline));
        }
        uint64_t before = now;
        now = pf_now();
        scheduler->pace.waited_ns = now - entered;
        pf_count_wait(scheduler->statistics, cause, pf_ring_head(ring), before, now);
        pf_ring_note_stall(ring, stalled, now - before);
    }
}

pinfeed_status pf_scheduler_next(pf_scheduler *scheduler, pf_cursor at, int64_t timeout_ms,
                                 pf_slot **out, pinfeed_error *error) {
    uint64_t entered = pf_now();
    pthread_mutex_lock(scheduler->lock);
    /* A source that is not read across epochs starts one when the consumer asks for it. */
    if (at.epoch > scheduler->last_epoch)
        pf_scheduler_resume(scheduler, at);
    *out = NULL;
    pinfeed_status status =
        wait_for_next(scheduler, at, entered, pf_deadline(timeout_ms), out, error);
    uint64_t now = pf_now();
    if (*out)
        (*out)->taken_at = now;
    if (*out && (*out)->layout->decode == PINFEED_DECODE_AUTO)
        pf_decode_trial_note(&scheduler->decode_trial, (*out)->offers_packets,
                             scheduler->slots->slots, entered, now);
    pf_count_call(scheduler->statistics, *out, entered, now);
    pthread_mutex_unlock(scheduler->lock);
    return status;
}
