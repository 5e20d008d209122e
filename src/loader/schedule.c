/* Which rows a worker fills next, and what follows when it has. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/util.h"

#include <sched.h>

/* Reading ahead goes on for this many runs after the last one that reached the disk. */
enum { COLD_RUNS = 256 };
/* A consumer counts as starved if it had to wait for one of its last batches. */
enum { STARVED_BATCHES = 8 };

static bool find_step(pinfeed_loader *loader, pf_step *step) {
    pf_ring *ring = &loader->ring;
    if (ring->cursor.epoch > ring->last_epoch)
        return false;
    if (pf_order_step(&loader->order, ring->length, ring->cursor, step))
        return true;
    return ring->cursor.epoch < ring->last_epoch &&
           pf_order_step(&loader->order, ring->length, (pf_cursor){ring->cursor.epoch + 1, 0},
                         step);
}

static bool queue_has_room(const pinfeed_loader *loader) {
    /* With no workers, nothing is read before the consumer asks for it. */
    if (!loader->info.workers)
        return !loader->ring.head;
    bool starved = loader->counters.batches - loader->starved_after < STARVED_BATCHES;
    return !starved || loader->ring.queued < loader->starved_depth;
}

static void open_runs(const pinfeed_loader *loader, pf_slot *slot) {
    pf_runs_reset(&slot->runs, (uint32_t)pf_divide_up(slot->step.rows, loader->run_rows));
    slot->finished_rows = 0;
}

/* A slot of a single run goes back to the CPU that filled it, once every slot has had its turn. */
static pf_slot **choose_free_slot(pinfeed_loader *loader, int cpu) {
    pf_ring *ring = &loader->ring;
    if (cpu != PF_ANY_CPU && loader->run_rows >= loader->layout.rows &&
        ring->begun >= loader->info.ring_batches)
        for (pf_slot **link = &ring->free; *link && !(*link)->fence; link = &(*link)->next)
            if (pf_runs_written_by(&(*link)->runs, 0, cpu))
                return link;
    return &ring->free;
}

static pf_slot *begin_slot(pinfeed_loader *loader, int cpu) {
    pf_ring *ring = &loader->ring;
    pf_step step;
    if (!ring->free || ring->stream_busy || !queue_has_room(loader) || !find_step(loader, &step))
        return NULL;
    pf_slot **link = choose_free_slot(loader, cpu), *slot = *link;
    *link = slot->next;
    ring->free_count--;
    ring->queued++;
    ring->begun++;
    ring->cursor = (pf_cursor){step.start.epoch, step.end};
    ring->stream_busy = pf_loader_is_stream(loader);
    pf_slot_begin(slot, &step);
    slot->cached = pf_layout_fits_cache(&loader->layout, ring->queued + ring->held);
    open_runs(loader, slot);
    slot->next = NULL;
    *(ring->tail ? &ring->tail->next : &ring->head) = slot;
    ring->tail = slot;
    if (!ring->unsubmitted && pf_layout_submits(&loader->layout))
        ring->unsubmitted = slot;
    return slot;
}

static bool has_unclaimed_rows(const pf_slot *slot, pf_slot_state state) {
    return slot && slot->state == state && pf_runs_remain(&slot->runs);
}

static pf_slot *find_slot(pinfeed_loader *loader, int cpu) {
    pf_ring *ring = &loader->ring;
    for (pf_slot *slot = ring->head; ring->slots_to_pad && slot; slot = slot->next)
        if (has_unclaimed_rows(slot, PF_SLOT_PADDING))
            return slot;
    return has_unclaimed_rows(ring->tail, PF_SLOT_READING) ? ring->tail : begin_slot(loader, cpu);
}

/* Tops up the stretch of the order that the kernel has been asked for. */
static void claim_read_ahead(pinfeed_loader *loader, pf_job *job) {
    pf_ring *ring = &loader->ring;
    uint64_t world_size = loader->order.world_size;
    pf_cursor here = job->slot->step.start;
    here.position += job->first_row * world_size;
    if (ring->ahead.epoch != here.epoch || ring->ahead.position < here.position)
        ring->ahead = here;
    uint64_t limit = PF_MIN(here.position + loader->ahead_rows * world_size, ring->length);
    if (ring->ahead.position >= limit)
        return;
    job->ahead = ring->ahead;
    job->ahead_count = (uint32_t)pf_divide_up(limit - ring->ahead.position, world_size);
    ring->ahead.position += job->ahead_count * world_size;
}

static bool claim(pinfeed_loader *loader, pf_job *job) {
    if (loader->stop_reading || loader->failure.status != PINFEED_OK)
        return false;
    int cpu = loader->keeps_writers ? sched_getcpu() : PF_ANY_CPU;
    pf_slot *slot = find_slot(loader, cpu);
    if (!slot)
        return false;
    uint32_t first_row = pf_runs_claim(&slot->runs, cpu) * loader->run_rows;
    *job = (pf_job){.slot = slot,
                    .pads = slot->state == PF_SLOT_PADDING,
                    .first_row = first_row,
                    .count = PF_MIN(loader->run_rows, slot->step.rows - first_row)};
    if (loader->ring.cold_runs && !job->pads) {
        loader->ring.cold_runs--;
        claim_read_ahead(loader, job);
    }
    /* Workers wake each other in turn, so that a large pool does not stampede. */
    if (pf_runs_remain(&slot->runs) || loader->ring.free || loader->ring.slots_to_pad)
        pf_ring_wake_worker(loader);
    return true;
}

static void drop_tail(pinfeed_loader *loader) {
    pf_ring *ring = &loader->ring;
    pf_slot *dropped = ring->tail;
    pf_slot **link = &ring->head;
    ring->tail = NULL;
    for (; *link != dropped; link = &(*link)->next)
        ring->tail = *link;
    *link = NULL;
    ring->queued--;
    if (ring->unsubmitted == dropped)
        ring->unsubmitted = NULL;
    pf_ring_recycle(loader, dropped);
}

/* The stream's length is now known, and its last batch follows the usual rules. False if that
 * leaves no batch. */
static bool end_stream(pinfeed_loader *loader, pf_slot *slot, uint32_t streamed) {
    loader->ring.length = slot->step.start.position + streamed;
    if (pf_order_step(&loader->order, loader->ring.length, slot->step.start, &slot->step))
        return true;
    drop_tail(loader);
    return false;
}

/* Returns the notifier of whoever acts on the slot next. */
static pf_notifier *advance(pinfeed_loader *loader, pf_slot *slot) {
    pf_ring *ring = &loader->ring;
    if (slot->error.status != PINFEED_OK) {
        slot->state = PF_SLOT_FAILED;
        return loader->consumer_notifier;
    }
    if (slot->state == PF_SLOT_PADDING) {
        ring->slots_to_pad--;
    } else {
        ring->stream_busy = false;
        pf_slot_settle(slot);
        if (loader->layout.has_heaps) {
            slot->state = PF_SLOT_PADDING;
            open_runs(loader, slot);
            ring->slots_to_pad++;
            return NULL;
        }
    }
    if (pf_layout_submits(&loader->layout)) {
        slot->state = PF_SLOT_FILLED;
        return slot == ring->unsubmitted ? loader->pin_notifier : NULL;
    }
    slot->state = PF_SLOT_SUBMITTED;
    return slot == ring->head ? loader->consumer_notifier : NULL;
}

static void keep_skips(pf_slot *slot, pf_skip *skips) {
    while (skips) {
        pf_skip *skip = skips;
        skips = skip->next;
        skip->next = slot->skips;
        slot->skips = skip;
    }
}

static pf_notifier *finish(pinfeed_loader *loader, const pf_worker *worker, const pf_job *job) {
    pf_slot *slot = job->slot;
    pf_count_job(loader, worker, job);
    keep_skips(slot, job->skips);
    if (job->reached_disk && loader->source->traits.hints != PF_HINTS_NEVER)
        loader->ring.cold_runs = COLD_RUNS;
    if (loader->stop_reading)
        return NULL;

    if (job->status == PINFEED_END && pf_loader_is_stream(loader)) {
        if (!end_stream(loader, slot, job->streamed))
            return loader->consumer_notifier;
    } else if (job->status != PINFEED_OK &&
               (slot->error.status == PINFEED_OK || job->first_row < slot->failed_row)) {
        slot->error = worker->error;
        slot->error.status = job->status < PINFEED_OK ? job->status : PINFEED_ERROR_DATA;
        slot->failed_row = job->first_row;
    }
    slot->finished_rows += job->count;
    return slot->finished_rows >= slot->step.rows ? advance(loader, slot) : NULL;
}

bool pf_schedule_work(pinfeed_loader *loader, pf_worker *worker) {
    pf_job job;
    if (!claim(loader, &job))
        return false;
    loader->busy_workers++;
    pthread_mutex_unlock(&loader->lock);
    pf_worker_run(worker, &job);
    pthread_mutex_lock(&loader->lock);
    pf_notifier *notifier = finish(loader, worker, &job);
    if (--loader->busy_workers == 0 && loader->stop_reading)
        pthread_cond_broadcast(&loader->workers_idle);
    if (notifier) {
        /* The thread that wakes may take this CPU, and would then find the lock held. */
        pthread_mutex_unlock(&loader->lock);
        pf_notify(notifier);
        pthread_mutex_lock(&loader->lock);
    }
    return true;
}

void *pf_worker_thread(void *argument) {
    pf_worker *worker = argument;
    pinfeed_loader *loader = worker->loader;
    if (loader->info.bound)
        pf_placement_bind_thread(loader->placement);
    /* A worker that wakes should not push the consumer or the driver off its CPU. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(&loader->lock);
    while (!loader->stopping) {
        if (pf_schedule_work(loader, worker))
            continue;
        loader->sleeping_workers++;
        pthread_cond_wait(&loader->work_ready, &loader->lock);
        loader->sleeping_workers--;
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}
