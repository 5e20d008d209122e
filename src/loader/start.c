/* Starting a loader's ring and threads, and stopping them. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/util.h"
#include "device/device.h"
#include "loader/sizing.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* After a failure, commands may wait for ever on the one that failed. */
#define FAILED_DEVICE_PATIENCE (1000 * PF_MILLISECOND)

static void warn_if_unsharded(const pinfeed_loader *loader) {
    pinfeed_ranks launched = {.struct_size = sizeof launched};
    if (loader->ranks_given || loader->order.pool ||
        pinfeed_ranks_from_launcher(&launched, NULL) != PINFEED_OK || launched.world_size == 1)
        return;
    char message[200];
    snprintf(message, sizeof message,
             "this is rank %u of %u under a launcher, but the loader is not sharded, so every rank "
             "gets the same batches; set the rank to auto",
             launched.rank, launched.world_size);
    pf_loader_notify(loader, PINFEED_NOTICE_WARNING, message);
}

static pinfeed_status attach_device(pinfeed_loader *loader, pinfeed_error *error) {
    pinfeed_device *device = loader->options.opened_device;
    if (device) {
        PF_TRY(pf_device_check_process(device, error));
        return pf_layout_attach(&loader->layout, device, &loader->options, error);
    }
    PF_TRY(
        pf_device_open_for_rank(loader->options.device, loader->ranks.local_rank, &device, error));
    pinfeed_status status = pf_layout_attach(&loader->layout, device, &loader->options, error);
    pinfeed_device_release(device);
    return status;
}

static pinfeed_status place_threads(pinfeed_loader *loader, pinfeed_error *error) {
    const pinfeed_loader_options *options = &loader->options;
    bool threaded = options->workers != PINFEED_WORKERS_NONE;
    pf_placement_request request = {.pci_address =
                                        pinfeed_device_get_info(loader->layout.device)->pci_address,
                                    .topology = options->topology,
                                    .local_rank = loader->ranks.local_rank,
                                    .local_size = loader->ranks.local_size,
                                    .workers = threaded ? (uint32_t)options->workers : 1,
                                    .bind = threaded && options->bind != PINFEED_OFF};
    PF_TRY(pf_placement_create(&request, &loader->placement, error));
    loader->info.locality = pf_placement_locality(loader->placement);
    loader->info.workers = threaded ? pf_placement_workers(loader->placement) : 0;
    if (threaded && !options->workers && pf_loader_is_stream(loader))
        loader->info.workers = 1;
    loader->info.bound = pf_placement_binds(loader->placement);
    return PINFEED_OK;
}

static pinfeed_status create_queues(pinfeed_loader *loader, pinfeed_error *error) {
    const pf_layout *layout = &loader->layout;
    bool timed = layout->backend->event_times != NULL;
    /* A CPU device copies a queue's writes on one core, so a second lane lets it use another. */
    loader->lane_count = layout->copies_on_cpu && loader->info.workers && !layout->blocking ? 2 : 1;
    for (uint32_t i = 0; i < loader->lane_count && pf_layout_submits(layout); i++) {
        void *queue;
        PF_TRY(layout->backend->create_queue(layout->handle, timed, &queue, error));
        loader->lanes[i].copy = queue;
        if (layout->has_device_plans) {
            PF_TRY(layout->backend->create_queue(layout->handle, timed, &queue, error));
            loader->lanes[i].kernel = queue;
        }
    }
    return PINFEED_OK;
}

static pinfeed_status allocate(pinfeed_loader *loader, pinfeed_error *error) {
    for (uint32_t i = loader->info.ring_batches; i-- > 0;) {
        pf_slot *slot;
        PF_TRY(pf_slot_create(loader, &loader->layout, i, &slot, error));
        pf_ring_recycle(loader, slot);
    }
    uint32_t count = PF_MAX(loader->info.workers, 1);
    loader->workers = calloc(count, sizeof *loader->workers);
    if (!loader->workers)
        return PF_NO_MEMORY(error);
    while (loader->worker_count < count) {
        pf_worker *worker = &loader->workers[loader->worker_count];
        *worker =
            (pf_worker){.context = {.stop = &loader->stop_reading, .budget = &loader->cache_budget},
                        .loader = loader,
                        .source = loader->source,
                        .order = &loader->order,
                        .number = loader->worker_count++,
                        .run_rows = loader->run_rows};
        PF_TRY(pf_worker_init(worker, &loader->layout, error));
    }
    return PINFEED_OK;
}

typedef struct near_allocation {
    pinfeed_loader *loader;
    pinfeed_error *error;
    pinfeed_status status;
} near_allocation;

static void *bind_and_allocate(void *argument) {
    near_allocation *task = argument;
    task->loader->info.bound = pf_placement_bind_thread(task->loader->placement);
    task->status = allocate(task->loader, task->error);
    return NULL;
}

/* Pinning touches the pages, so it is done on a thread near the device, and never the caller's. */
static pinfeed_status allocate_near_device(pinfeed_loader *loader, pinfeed_error *error) {
    if (!loader->info.bound)
        return allocate(loader, error);
    near_allocation task = {loader, error, PINFEED_OK};
    pthread_t thread;
    PF_TRY(pf_thread_start(&thread, "pinfeed-alloc", bind_and_allocate, &task, error));
    pthread_join(thread, NULL);
    if (!loader->info.bound)
        pf_loader_notify(
            loader, PINFEED_NOTICE_INFO,
            "the system refused to bind threads near the device, so they run anywhere");
    return task.status;
}

static pinfeed_status start_threads(pinfeed_loader *loader, pinfeed_error *error) {
    if (!loader->info.workers)
        return PINFEED_OK;
    /* No sample is read until every thread exists: a stream could not give it again. */
    pthread_mutex_lock(&loader->lock);
    pinfeed_status status =
        pf_thread_start(&loader->pin_thread, "pinfeed-pin", pf_pin_thread, loader, error);
    loader->has_pin_thread = status == PINFEED_OK;
    while (status == PINFEED_OK && loader->running_workers < loader->info.workers) {
        pf_worker *worker = &loader->workers[loader->running_workers];
        status = pf_thread_start(&worker->thread, "pinfeed-work", pf_worker_thread, worker, error);
        loader->running_workers += status == PINFEED_OK;
    }
    loader->stopping = status != PINFEED_OK;
    pthread_mutex_unlock(&loader->lock);
    return status;
}

static void announce(const pinfeed_loader *loader) {
    const pinfeed_device_info *device = pinfeed_device_get_info(loader->layout.device);
    bool may_be_far =
        device->pci_address[0] || loader->options.topology || device->type > PINFEED_DEVICE_CPU;
    warn_if_unsharded(loader);
    if (may_be_far && loader->info.workers && loader->options.bind != PINFEED_OFF &&
        loader->info.locality->note[0])
        pf_loader_notify(loader, PINFEED_NOTICE_INFO, loader->info.locality->note);
    if (!device->pinned_memory && device->type != PINFEED_DEVICE_HOST &&
        !loader->layout.zero_copy && loader->options.pin_memory != PINFEED_OFF) {
        char message[200];
        snprintf(message, sizeof message, "%s has no pinned memory, so staging is ordinary memory",
                 device->string);
        pf_loader_notify(loader, PINFEED_NOTICE_INFO, message);
    }
}

static pinfeed_status start(pinfeed_loader *loader, pinfeed_error *error) {
    PF_TRY(attach_device(loader, error));
    PF_TRY(place_threads(loader, error));
    PF_TRY(pf_size_ring(loader, error));
    PF_TRY(create_queues(loader, error));
    PF_TRY(allocate_near_device(loader, error));
    loader->info.device = loader->layout.device;
    loader->info.transfer =
        loader->layout.zero_copy ? PINFEED_TRANSFER_ZERO_COPY : PINFEED_TRANSFER_STAGED;
    loader->info.device_transforms = loader->layout.has_device_plans;
    return start_threads(loader, error);
}

/* Leaves the loader as it was created, so that starting can be tried again. */
static void undo_start(pinfeed_loader *loader) {
    pf_loader_stop(loader);
    pf_layout_detach(&loader->layout);
    loader->stopping = false;
    loader->stop_reading = false;
    const pinfeed_loader_info *info = &loader->info;
    loader->info = (pinfeed_loader_info){
        info->epoch,      info->position, info->epoch_samples,           info->epoch_batches,
        info->batch_size, info->rank,     .world_size = info->world_size};
}

pinfeed_status pinfeed_loader_start(pinfeed_loader *loader, pinfeed_error *error) {
    PF_TRY(pf_loader_check(loader, error));
    if (loader->generation)
        return PINFEED_OK;
    pinfeed_error cause = {0};
    pinfeed_status status = start(loader, &cause);
    if (status != PINFEED_OK) {
        undo_start(loader);
        return PF_FAIL(error, status, "%s", cause.message);
    }
    loader->generation = pf_process_generation();
    pf_exit_watch(loader);
    announce(loader);
    return PINFEED_OK;
}

static bool join_by(pthread_t thread, uint64_t deadline) {
    if (deadline == PF_NEVER)
        return pthread_join(thread, NULL) == 0;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    uint64_t now = pf_now();
    uint64_t left = (uint64_t)until.tv_nsec + (deadline - PF_MIN(deadline, now));
    until.tv_sec += (time_t)(left / PF_SECOND);
    until.tv_nsec = (long)(left % PF_SECOND);
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

static bool drain_list(pf_slot *slots, uint64_t deadline) {
    for (pf_slot *slot = slots; slot; slot = slot->next)
        if (slot->state == PF_SLOT_SUBMITTING || !pf_slot_drain(slot, deadline))
            return false;
    return true;
}

void pf_loader_halt(pinfeed_loader *loader, uint64_t worker_deadline) {
    pthread_mutex_lock(&loader->lock);
    loader->stopping = true;
    loader->stop_reading = true;
    uint64_t patience = pf_loader_device_timeout(loader);
    if (loader->failure.status != PINFEED_OK)
        patience = PF_MIN(patience, FAILED_DEVICE_PATIENCE);
    pthread_cond_broadcast(&loader->work_ready);
    pthread_mutex_unlock(&loader->lock);
    pf_notify(loader->pin_notifier);
    pf_notify(loader->consumer_notifier);

    while (loader->running_workers &&
           join_by(loader->workers[loader->running_workers - 1].thread, worker_deadline))
        loader->running_workers--;
    uint64_t deadline = pf_now() + patience;
    if (loader->has_pin_thread && !join_by(loader->pin_thread, deadline)) {
        pthread_detach(loader->pin_thread);
        loader->abandoned = true;
    }
    loader->has_pin_thread = false;

    pthread_mutex_lock(&loader->lock);
    pf_ring *ring = &loader->ring;
    if (!loader->abandoned)
        loader->abandoned = !drain_list(ring->head, deadline) ||
                            !drain_list(ring->draining, deadline) ||
                            !drain_list(ring->free, deadline);
    pthread_mutex_unlock(&loader->lock);
}

static void destroy_list(pf_slot **list) {
    while (*list) {
        pf_slot *slot = *list;
        *list = slot->next;
        pf_slot_destroy(slot);
    }
}

void pf_loader_stop(pinfeed_loader *loader) {
    pf_exit_forget(loader);
    pf_loader_halt(loader, PF_NEVER);
    while (loader->worker_count)
        pf_worker_clear(&loader->workers[--loader->worker_count]);
    free(loader->workers);
    loader->workers = NULL;
    if (loader->abandoned)
        return;

    pf_ring *ring = &loader->ring;
    destroy_list(&ring->head);
    destroy_list(&ring->draining);
    destroy_list(&ring->free);
    ring->free_count = 0;
    const pf_layout *layout = &loader->layout;
    for (pf_queues *lane = loader->lanes; lane < loader->lanes + PF_COUNT(loader->lanes); lane++) {
        if (lane->kernel)
            layout->backend->destroy_queue(layout->handle, lane->kernel);
        if (lane->copy)
            layout->backend->destroy_queue(layout->handle, lane->copy);
        *lane = (pf_queues){0};
    }
    pf_placement_destroy(loader->placement);
    loader->placement = NULL;
}
