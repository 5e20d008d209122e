/* A loader: the public calls, which wire a source, an order and a device to src/loader's parts.
 *
 * It owns those parts and the consumer's place in the order. No other thread sees this struct, but
 * for pinfeed_loader_cancel() and pinfeed_loader_get_stats(). */
#include "api/loader_defaults.h"
#include "api/order.h"
#include "api/state.h"
#include "base/cpu.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "device/device.h"
#include "loader/balance.h"
#include "loader/sizing.h"
#include "loader/threads.h"
#include "order/buckets.h"
#include "order/sampler.h"
#include "source/fields.h"
#include "source/given.h"
#include "source/measure.h"
#include "source/traffic.h"

#include <pinfeed/overwrite.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pinfeed_loader {
    pinfeed_source *source;
    pinfeed_loader_options options; /* with no sampler, transforms or outputs; it owns the rest */
    pinfeed_ranks ranks;
    pf_order order;    /* changes only under the ring's lock */
    pf_layout *layout; /* the ring's */
    pf_ring *ring;
    pf_statistics *statistics;

    /* NULL until it has started. */
    pf_placement *placement;
    pf_scheduler *scheduler;
    pf_threads *threads; /* set under the ring's lock */

    pinfeed_loader_info info;
    uint8_t *named_skips; /* a bit for each sample */
    bool named_refusal;
    bool has_fingerprint;
    uint64_t fingerprint;
};

static pinfeed_status check(const pinfeed_loader *loader, pinfeed_error *error) {
    if (!loader)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the loader is NULL");
    return pf_ring_check_process(loader->ring, error);
}

static bool is_stream(const pinfeed_loader *loader) {
    return pf_order_is_stream(&loader->order);
}

static pf_cursor place_of(const pinfeed_loader *loader) {
    return (pf_cursor){loader->info.epoch, loader->info.position};
}

PF_PRINTF(3, 4)
static void give_notice(const pinfeed_loader *loader, pinfeed_notice kind, const char *format,
                        ...) {
    if (!loader->options.on_notice)
        return;
    char message[sizeof(pinfeed_error){0}.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    loader->options.on_notice(loader->options.notice_user, kind, message);
}

static void give_source_warnings(const pinfeed_loader *loader) {
    const char *message;
    while (loader->options.on_notice && (message = pf_warnings_take(&loader->source->warnings)))
        give_notice(loader, PINFEED_NOTICE_WARNING, "%s", message);
}

/* Creating and destroying. */

static pinfeed_status keep_options(pinfeed_loader *loader, const pinfeed_loader_options *options,
                                   pinfeed_error *error) {
    pinfeed_loader_options *kept = &loader->options;
    *kept = *options;
    kept->sampler = NULL;
    kept->transforms = NULL;
    kept->outputs = NULL;
    kept->pad_values = NULL;
    kept->ranks = options->ranks ? &loader->ranks : NULL;
    kept->device = options->device ? strdup(options->device) : NULL;
    kept->topology = options->topology ? strdup(options->topology) : NULL;
    pinfeed_device_retain(options->opened_device);
    if (!kept->device != !options->device || !kept->topology != !options->topology)
        return PF_NO_MEMORY(error);
    return PINFEED_OK;
}

static pinfeed_status add_buckets(pf_order *order, const pinfeed_source *source,
                                  const pinfeed_sampler *sampler, pinfeed_error *error) {
    PF_TRY(pf_find_sequence(source, sampler->bucket_by, "bucket", &order->bucket_field, error));
    if (!(order->buckets = pf_buckets_create()))
        return PF_NO_MEMORY(error);
    /* Another field, or another maximum length, sorts otherwise. */
    const pinfeed_field *field = &source->fields[order->bucket_field];
    order->fingerprint = pf_hash_field(pf_hash_text(order->fingerprint, field->name), field);
    uint64_t step = PF_MIN((uint64_t)order->batch_size * order->world_size, PF_LARGEST_BUCKET);
    pf_order_set_buckets(order, (uint32_t)(sampler->bucket_size ? sampler->bucket_size : step));
    return PINFEED_OK;
}

static pinfeed_status create_order(pinfeed_loader *loader, const pinfeed_loader_options *options,
                                   pinfeed_error *error) {
    pf_order *order = &loader->order;
    pinfeed_sampler sampler;
    PF_TRY(pf_sized_import(&sampler, sizeof sampler, options->sampler, "pinfeed_sampler", error));
    if (loader->source->traits.mixture) {
        PF_TRY(pf_order_create_mixed(loader->source->traits.mixture, &sampler, options,
                                     &loader->ranks, order, error));
    } else {
        PF_TRY(pf_order_begin(loader->source->length, &sampler, options, &loader->ranks, order,
                              error));
        if (sampler.balance)
            PF_TRY(pf_balance_weights(order, loader->source, sampler.balance, error));
        PF_TRY(pf_order_finish(order, error));
    }
    if (sampler.split && loader->source->traits.cuts_documents)
        PF_TRY(pf_warn(&loader->source->warnings, error,
                       "`split` holds out packed rows, so a long document can have pieces on both "
                       "sides; split the documents, and then pack each part"));
    return sampler.bucket ? add_buckets(order, loader->source, &sampler, error) : PINFEED_OK;
}

static uint32_t rows_needed(const pinfeed_loader *loader) {
    const pf_order *order = &loader->order;
    if (order->last_batch == PINFEED_LAST_BATCH_PAD || is_stream(loader))
        return order->batch_size;
    uint64_t longest_epoch = PF_MAX(order->length, (uint64_t)loader->source->length);
    uint64_t rows = pf_divide_up(PF_MAX(longest_epoch, 1), order->world_size);
    return (uint32_t)PF_MIN(rows, order->batch_size);
}

static void describe_epoch(pinfeed_loader *loader) {
    bool known = !is_stream(loader);
    loader->info.bucket_size = loader->order.bucket_size;
    loader->info.epoch_samples = known ? (int64_t)loader->order.length : PINFEED_LENGTH_UNKNOWN;
    loader->info.epoch_batches =
        known ? (int64_t)pf_order_step_count(&loader->order) : PINFEED_LENGTH_UNKNOWN;
}

static pinfeed_status build(pinfeed_loader *loader, const pinfeed_loader_options *options,
                            pinfeed_error *error) {
    PF_TRY(keep_options(loader, options, error));
    PF_TRY(pf_statistics_create(options->trace, &loader->statistics, error));
    PF_TRY(create_order(loader, options, error));
    PF_TRY(pf_layout_create(loader->source, options, rows_needed(loader), &loader->layout, error));
    PF_TRY(pf_ring_create(loader->layout, options->device_timeout_ms,
                          pf_statistics_trace(loader->statistics), &loader->ring, error));
    loader->info = (pinfeed_loader_info){.batch_size = options->batch_size,
                                         .rank = loader->ranks.rank,
                                         .world_size = loader->ranks.world_size};
    describe_epoch(loader);
    if (is_stream(loader) && atomic_exchange(&loader->source->in_use, true))
        return PF_FAIL(
            error, PINFEED_ERROR_USAGE,
            "another loader reads this stream; destroy it first, or make a second stream");
    return PINFEED_OK;
}

static void release_data(pinfeed_loader *loader) {
    pinfeed_source_release(loader->source);
    pf_order_clear(&loader->order);
    free(loader->named_skips);
}

static void free_loader(pinfeed_loader *loader) {
    release_data(loader);
    pf_ring_release(loader->ring);
    pf_statistics_destroy(loader->statistics);
    pinfeed_device_release(loader->options.opened_device);
    free((char *)loader->options.device);
    free((char *)loader->options.topology);
    free(loader);
}

pinfeed_status pinfeed_loader_create(pinfeed_source *source, const pinfeed_loader_options *given,
                                     pinfeed_loader **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    if (!source || !out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the source or the place for the loader is NULL");
    pinfeed_loader_options options;
    pinfeed_ranks ranks;
    PF_TRY(pf_complete_loader_options(given, &options, &ranks, error));

    pinfeed_loader *loader = malloc(sizeof *loader);
    if (!loader)
        return PF_NO_MEMORY(error);
    *loader = (pinfeed_loader){.source = pinfeed_source_retain(source), .ranks = ranks};
    pinfeed_error cause = {0};
    pinfeed_status status = build(loader, &options, &cause);
    if (status != PINFEED_OK) {
        free_loader(loader);
        return PF_FAIL(error, status, "%s", cause.message);
    }
    *out = loader;
    return PINFEED_OK;
}

/* Frees what starting made, except for held batches. No thread or command may be running. */
static void free_started(pinfeed_loader *loader) {
    pf_scheduler_destroy(loader->scheduler);
    pf_ring_clear(loader->ring);
    pf_placement_destroy(loader->placement);
    loader->scheduler = NULL;
    loader->placement = NULL;
}

void pinfeed_loader_destroy(pinfeed_loader *loader) {
    if (check(loader, NULL) != PINFEED_OK)
        return;
    bool has_ended = !loader->threads || pf_threads_stop(loader->threads);
    if (has_ended)
        free_started(loader);
    else
        pf_scheduler_destroy(loader->scheduler);
    if (is_stream(loader))
        loader->source->in_use = false;
    /* What a thread or a command that never ended may still use has to stay. */
    if (has_ended)
        free_loader(loader);
    else
        release_data(loader);
}

const pinfeed_loader_info *pinfeed_loader_get_info(const pinfeed_loader *loader) {
    return loader ? &loader->info : NULL;
}

const pinfeed_tensor *pinfeed_loader_field(const pinfeed_loader *loader, size_t index) {
    return loader && index < loader->layout->field_count ? &loader->layout->fields[index].largest
                                                         : NULL;
}

/* Starting. */

static pinfeed_status attach_device(pinfeed_loader *loader, pinfeed_error *error) {
    pinfeed_device *device = loader->options.opened_device;
    uint64_t budget = pf_rank_budget(loader->options.memory_budget, loader->ranks.local_size);
    if (device) {
        PF_TRY(pf_device_check_process(device, error));
        return pf_layout_attach(loader->layout, loader->source, device, &loader->options, budget,
                                error);
    }
    PF_TRY(pinfeed_device_open_for_rank(loader->options.device, loader->ranks.local_rank, &device,
                                        error));
    pinfeed_status status =
        pf_layout_attach(loader->layout, loader->source, device, &loader->options, budget, error);
    pinfeed_device_release(device);
    return status;
}

static pinfeed_status place_threads(pinfeed_loader *loader, pinfeed_error *error) {
    const pinfeed_loader_options *options = &loader->options;
    const pinfeed_device_info *device = pinfeed_device_get_info(loader->layout->device);
    bool threaded = options->workers != PINFEED_WORKERS_NONE;
    pf_placement_request request = {.pci_address = device->pci_address,
                                    .topology = options->topology,
                                    .local_rank = loader->ranks.local_rank,
                                    .local_size = loader->ranks.local_size,
                                    .workers = threaded ? (uint32_t)options->workers : 1,
                                    .bind = threaded && options->bind != PINFEED_OFF};
    PF_TRY(pf_placement_create(&request, &loader->placement, error));
    loader->info.locality = pf_placement_locality(loader->placement);
    loader->info.workers = threaded ? pf_placement_workers(loader->placement) : 0;
    if (threaded && !options->workers && is_stream(loader))
        loader->info.workers = 1;
    return PINFEED_OK;
}

/* The ring's and the workers' memory, to be allocated on some thread. */
typedef struct allocation {
    pinfeed_loader *loader;
    pf_tuning tuning;
    pf_sizes sizes;
    pinfeed_error *error;
    pinfeed_status status;
} allocation;

static pinfeed_status allocate(const allocation *task) {
    pinfeed_loader *loader = task->loader;
    PF_TRY(pf_ring_allocate(loader->ring, task->error));
    pf_scheduler_parts parts = {loader->source,          &loader->order,     loader->layout,
                                &task->tuning,           loader->ring,       loader->statistics,
                                task->sizes.cache_bytes, task->sizes.indexes};
    return pf_scheduler_create(&parts, place_of(loader), &loader->scheduler, task->error);
}

static void *bind_and_allocate(void *argument) {
    allocation *task = argument;
    task->loader->info.bound = pf_placement_bind_thread(task->loader->placement);
    task->status = allocate(task);
    return NULL;
}

/* Pinning touches the pages, so it is done on a thread near the device, and never the caller's. */
static pinfeed_status allocate_near_device(allocation *task) {
    if (!pf_placement_binds(task->loader->placement))
        return allocate(task);
    pthread_t thread;
    PF_TRY(pf_thread_start(&thread, "pinfeed-alloc", bind_and_allocate, task, task->error));
    pthread_join(thread, NULL);
    if (!task->loader->info.bound)
        give_notice(task->loader, PINFEED_NOTICE_INFO,
                    "the system refused to bind threads near the device, so they run anywhere");
    return task->status;
}

static void name_unmet_wishes(const pinfeed_loader *loader) {
    const pf_layout *layout = loader->layout;
    const char *device = pinfeed_device_get_info(layout->device)->string;
    if (loader->options.device_ops == PINFEED_ON && layout->ops_refusal.status)
        give_notice(loader, PINFEED_NOTICE_WARNING,
                    "the host runs the ops in spite of `device_ops=on`, since %s declines them: %s",
                    device, layout->ops_refusal.message);
    if (loader->options.decode != PINFEED_DECODE_DEVICE || !loader->source->traits.decodes_images)
        return;
    if (layout->decode_refusal.status)
        give_notice(loader, PINFEED_NOTICE_WARNING,
                    "the host decodes the images in spite of `decode=device`, since %s declines "
                    "them: %s",
                    device, layout->decode_refusal.message);
    else if (layout->decode == PINFEED_DECODE_HOST)
        give_notice(loader, PINFEED_NOTICE_WARNING,
                    "the host decodes the images in spite of `decode=device`: a device takes only "
                    "baseline JPEG that decodes to at most 64 MiB of uint8, with ops that all have "
                    "kernels, and none of the files that were tried is such");
}

static pinfeed_status start(pinfeed_loader *loader, pinfeed_error *error) {
    const pf_layout *layout = loader->layout;
    pinfeed_loader_info *info = &loader->info;
    uint32_t prefetch = loader->options.prefetch;
    PF_TRY(attach_device(loader, error));
    PF_TRY(place_threads(loader, error));
    pf_cores cores = {info->workers, pf_placement_cache_bytes(loader->placement),
                      loader->ranks.local_size, pf_cpu_streams_slowly()};
    allocation task = {loader, pf_tuning_choose(layout, loader->source, &cores, prefetch),
                       .error = error};
    uint32_t wanted = task.tuning.wanted_slots;
    PF_TRY(pf_size_ring(layout, loader->source, &loader->order, &loader->options,
                        loader->ranks.local_size, wanted, &task.sizes, error));
    uint32_t slots = task.sizes.slots;
    if (slots < wanted && (prefetch || slots < 2))
        give_notice(loader, PINFEED_NOTICE_INFO,
                    "prefetching %u batches, not %u: no more fit the memory budget and the device",
                    slots - 1, wanted - 1);
    PF_TRY(pf_ring_open(loader->ring, &task.tuning, slots, error));
    PF_TRY(allocate_near_device(&task));

    info->device = layout->device;
    info->transfer = layout->zero_copy ? PINFEED_TRANSFER_ZERO_COPY : PINFEED_TRANSFER_STAGED;
    info->device_transforms = layout->has_device_plans;
    info->device_ops = layout->has_device_ops;
    name_unmet_wishes(loader);
    info->memory_budget = task.sizes.budget;
    info->ring_batches = slots;
    info->ring_bytes = slots * layout->slot_bytes + layout->work_bytes;
    info->pinned_bytes = layout->pinned ? slots * layout->staging_bytes : 0;
    return pf_threads_start(loader->scheduler, loader->ring, info->workers,
                            info->bound ? loader->placement : NULL, &loader->threads, error);
}

static void announce(const pinfeed_loader *loader) {
    pinfeed_error doubt;
    for (size_t i = 0; i < loader->source->field_count; i++)
        if (pf_plan_has_doubt(loader->layout->fields[i].plan, &loader->source->fields[i], &doubt))
            give_notice(loader, PINFEED_NOTICE_WARNING, "%s", doubt.message);

    const pinfeed_loader_options *options = &loader->options;
    pinfeed_ranks launched = {.struct_size = sizeof launched};
    if (!options->ranks && !loader->order.pool &&
        pinfeed_ranks_from_launcher(&launched, NULL) == PINFEED_OK && launched.world_size > 1)
        give_notice(loader, PINFEED_NOTICE_WARNING,
                    "this is rank %u of %u under a launcher, but the loader is not sharded, so "
                    "every rank gets the same batches; use `rank=auto`",
                    launched.rank, launched.world_size);

    for (size_t i = 0; pf_plugin_failure(i); i++)
        give_notice(loader, PINFEED_NOTICE_WARNING, "%s", pf_plugin_failure(i));

    const pinfeed_device_info *device = pinfeed_device_get_info(loader->info.device);
    const char *note = loader->info.locality->note;
    bool may_be_far =
        device->pci_address[0] || options->topology || device->type > PINFEED_DEVICE_CPU;
    if (may_be_far && loader->info.workers && options->bind != PINFEED_OFF && note[0])
        give_notice(loader, PINFEED_NOTICE_INFO, "%s", note);
    if (!device->pinned_memory && device->type != PINFEED_DEVICE_HOST &&
        !loader->layout->zero_copy && options->pin_memory != PINFEED_OFF)
        give_notice(loader, PINFEED_NOTICE_INFO,
                    "%s has no pinned memory, so staging is ordinary memory", device->string);
}

pinfeed_status pinfeed_loader_start(pinfeed_loader *loader, pinfeed_error *error) {
    PF_TRY(check(loader, error));
    if (loader->threads)
        return PINFEED_OK;
    pinfeed_loader_info unstarted = loader->info;
    pinfeed_error cause = {0};
    pinfeed_status status = start(loader, &cause);
    if (status != PINFEED_OK) {
        /* Back to how it was created, so that starting can be tried again. */
        free_started(loader);
        pf_layout_detach(loader->layout);
        loader->info = unstarted;
        return PF_FAIL(error, status, "%s", cause.message);
    }
    give_source_warnings(loader);
    announce(loader);
    return PINFEED_OK;
}

/* Taking batches, and moving about in the order. */

static void name_skips(pinfeed_loader *loader, const pf_skip *skips) {
    if (!loader->named_skips && loader->source->length > 0)
        loader->named_skips = calloc(pf_divide_up((uint64_t)loader->source->length, 8), 1);
    for (const pf_skip *skip = skips; skip; skip = skip->next) {
        /* Without the bitmap, a sample is named again rather than not at all. */
        uint8_t *named =
            loader->named_skips ? &loader->named_skips[skip->index / 8] : &(uint8_t){0};
        uint8_t bit = (uint8_t)(1u << skip->index % 8);
        if (!(*named & bit))
            give_notice(loader, PINFEED_NOTICE_SKIPPED, "%s", skip->message);
        *named |= bit;
    }
}

static void name_refusal(pinfeed_loader *loader, const pf_slot *slot) {
    loader->named_refusal = true;
    give_notice(loader, PINFEED_NOTICE_WARNING,
                "%s refused to run a transform, so the host runs it for each such batch, on one "
                "thread; `device_transforms=off` is faster. The cause: %s",
                pinfeed_device_get_info(slot->info.device)->string, slot->error.message);
}

pinfeed_status pinfeed_loader_next_within(pinfeed_loader *loader, int64_t timeout_ms,
                                          pinfeed_batch **out, pinfeed_error *error) {
    if (!out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the place for the batch is NULL");
    *out = NULL;
    PF_TRY(pinfeed_loader_start(loader, error));
    pinfeed_status status =
        pf_scheduler_next(loader->scheduler, place_of(loader), timeout_ms, out, error);
    if (status == PINFEED_END) {
        loader->info.epoch++;
        loader->info.position = 0;
    } else if (*out) {
        loader->info.position = (*out)->step.end;
        give_source_warnings(loader);
        if ((*out)->fell_back && !loader->named_refusal)
            name_refusal(loader, *out);
        if ((*out)->skips)
            name_skips(loader, (*out)->skips);
    }
    return status;
}

pinfeed_status pinfeed_loader_next(pinfeed_loader *loader, pinfeed_batch **out,
                                   pinfeed_error *error) {
    return pinfeed_loader_next_within(loader, PINFEED_FOREVER, out, error);
}

void pinfeed_loader_cancel(pinfeed_loader *loader) {
    if (loader)
        pf_ring_cancel(loader->ring);
}

/* Discards what was loaded ahead, and takes over `order` unless that is NULL. It needs the lock. */
static void move_to(pinfeed_loader *loader, pf_cursor to, const pf_order *order) {
    if (loader->scheduler)
        pf_scheduler_discard(loader->scheduler);
    if (order) {
        pf_order_clear(&loader->order);
        loader->order = *order;
        describe_epoch(loader);
    }
    loader->info.epoch = to.epoch;
    loader->info.position = to.position;
    if (loader->scheduler)
        pf_scheduler_resume(loader->scheduler, to);
}

pinfeed_status pinfeed_loader_seek(pinfeed_loader *loader, uint64_t epoch, uint64_t position,
                                   pinfeed_error *error) {
    PF_TRY(check(loader, error));
    bool stream = is_stream(loader);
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
    pthread_mutex_lock(pf_ring_mutex(loader->ring));
    bool reads_again = stream ? position == 0 && pf_ring_head_is_unreadable(loader->ring)
                              : loader->scheduler && pf_scheduler_has_failure(loader->scheduler);
    if (!stays || reads_again)
        move_to(loader, (pf_cursor){epoch, position}, NULL);
    pthread_mutex_unlock(pf_ring_mutex(loader->ring));
    return PINFEED_OK;
}

pinfeed_status pinfeed_loader_set_state(pinfeed_loader *loader, const pinfeed_state *given,
                                        pinfeed_error *error) {
    pinfeed_state state, ours = {.struct_size = sizeof ours};
    PF_TRY(pinfeed_loader_get_state(loader, &ours, error));
    PF_TRY(pf_import_state(given, ours, &loader->order, &state, error));
    if (state.order_fingerprint == ours.order_fingerprint && !loader->order.mixture)
        return pinfeed_loader_seek(loader, state.epoch, state.position, error);
    pthread_mutex_lock(pf_ring_mutex(loader->ring));
    if (loader->scheduler)
        pf_scheduler_discard(loader->scheduler);
    uint32_t bucket_size = pf_order_bucket_size_in(&loader->order, state.order_fingerprint);
    if (bucket_size) {
        pf_order_set_buckets(&loader->order, bucket_size);
        pf_buckets_forget(loader->order.buckets);
    }
    if (loader->order.mixture)
        pf_mixture_follow(loader->order.mixture, &state);
    else if (!bucket_size)
        pf_order_swap_windows(&loader->order);
    describe_epoch(loader);
    move_to(loader, (pf_cursor){state.epoch, state.position}, NULL);
    pthread_mutex_unlock(pf_ring_mutex(loader->ring));
    return PINFEED_OK;
}

pinfeed_status pinfeed_loader_set_order(pinfeed_loader *loader, const int64_t *indices,
                                        size_t count, const uint32_t *batch_sizes,
                                        size_t batch_count, pinfeed_error *error) {
    PF_TRY(check(loader, error));
    pf_order order;
    pinfeed_status status = pf_order_create_custom(&loader->order, loader->source->length, indices,
                                                   count, batch_sizes, batch_count, &order, error);
    if (status == PINFEED_OK && pf_order_longest_step(&order) > loader->layout->rows)
        status = PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                         "the order has batches of more than the %u rows that the data has and the "
                         "ring was sized for; use a smaller `batch_size`",
                         loader->layout->rows);
    if (status != PINFEED_OK) {
        pf_order_clear(&order);
        return status;
    }
    pthread_mutex_lock(pf_ring_mutex(loader->ring));
    move_to(loader, (pf_cursor){loader->info.epoch, 0}, &order);
    pthread_mutex_unlock(pf_ring_mutex(loader->ring));
    return PINFEED_OK;
}

pinfeed_status pinfeed_loader_gather(pinfeed_loader *loader, uint64_t epoch, const int64_t *indices,
                                     uint32_t count, pinfeed_batch **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    PF_TRY(pinfeed_loader_set_order(loader, indices, count, &count, 1, error));
    PF_TRY(pinfeed_loader_seek(loader, epoch, 0, error));
    return pinfeed_loader_next(loader, out, error);
}

pinfeed_status pinfeed_loader_transform(pinfeed_loader *loader, const pinfeed_array *arrays,
                                        size_t count, pinfeed_batch **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    PF_TRY(check(loader, error));
    uint32_t rows;
    PF_TRY(pf_given_begin(loader->source, arrays, count, &rows, error));
    int64_t *indices = calloc(rows, sizeof *indices);
    for (uint32_t row = 0; indices && row < rows; row++)
        indices[row] = row;
    pinfeed_status status =
        indices ? pinfeed_loader_gather(loader, 0, indices, rows, out, error) : PF_NO_MEMORY(error);
    free(indices);
    pf_given_end();
    return status;
}

/* Reports. */

pinfeed_status pinfeed_loader_get_state(pinfeed_loader *loader, pinfeed_state *out,
                                        pinfeed_error *error) {
    PF_TRY(check(loader, error));
    if (is_stream(loader))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "a stream cannot be resumed, since it has no positions to go to; save its "
                       "place yourself, or give a source that reads by index");
    if (!loader->has_fingerprint) {
        pinfeed_error cause = {0};
        loader->fingerprint = 0;
        pinfeed_status status =
            loader->source->ops->fingerprint(loader->source, &loader->fingerprint, &cause);
        if (status != PINFEED_OK)
            return PF_FAIL(error, status, "%s", cause.message);
        loader->has_fingerprint = true;
    }
    pinfeed_state state = {.version = PINFEED_STATE_VERSION,
                           .seed = loader->order.seed,
                           .epoch = loader->info.epoch,
                           .position = loader->info.position,
                           .source_length = (uint64_t)loader->source->length,
                           .data_fingerprint = loader->fingerprint,
                           .order_fingerprint = loader->order.fingerprint};
    if (loader->order.mixture)
        pf_mixture_save(loader->order.mixture, &state);
    return pf_export_state(&state, out, error);
}

/* With a reader of its own, which it needs only once for a window. */
static pinfeed_status measure_here(void *user, const pf_sample *samples, size_t count,
                                   uint32_t *lengths, pinfeed_error *error) {
    const pinfeed_loader *loader = user;
    pf_measurer measurer = {.source = loader->source};
    PF_TRY(pf_source_create_reader(loader->source, &measurer.reader, error));
    pinfeed_status status =
        pf_measure_leniently(&measurer, loader->order.bucket_field, samples, count, lengths, error);
    pf_source_destroy_reader(loader->source, measurer.reader);
    pf_measurer_clear(&measurer);
    return status;
}

pinfeed_status pinfeed_loader_step(const pinfeed_loader *loader, uint64_t epoch, uint64_t position,
                                   pinfeed_step *step, int64_t *indices, pinfeed_error *error) {
    PF_TRY(check(loader, error));
    if (is_stream(loader))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "a stream has no order to list");
    const pf_order *order = &loader->order;
    pf_cursor at = {epoch, position};
    PF_TRY(pf_describe_step(order, at, step, order->buckets ? NULL : indices, error));
    for (uint32_t row = 0; order->buckets && indices && row < step->rows; row++) {
        pf_sample sample;
        pinfeed_error cause;
        if (pf_buckets_samples(order->buckets, order, (pf_ruler){measure_here, (void *)loader}, at,
                               row, 1, &sample, &cause) != PINFEED_OK)
            return pf_error_copy(error, &cause);
        indices[row] = sample.index;
    }
    return PINFEED_OK;
}

pinfeed_status pinfeed_loader_get_stats(pinfeed_loader *loader, pinfeed_stats *out,
                                        pinfeed_error *error) {
    PF_TRY(check(loader, error));
    pf_setup setup = {&loader->options, &loader->info, &loader->order, loader->layout};
    pinfeed_stats stats;
    pthread_mutex_lock(pf_ring_mutex(loader->ring));
    pf_statistics_report(loader->statistics, &setup, &stats);
    stats.worker_cpu_seconds =
        (double)pf_threads_worker_cpu_ns(loader->threads) / (double)PF_SECOND;
    pthread_mutex_unlock(pf_ring_mutex(loader->ring));
    PF_TRY(pf_source_traffic(loader->source, &stats.fetched_bytes, error));
    return pf_sized_export(out, &stats, sizeof stats, "pinfeed_stats", error);
}

pinfeed_status pinfeed_loader_write_trace(pinfeed_loader *loader, const char *path,
                                          pinfeed_error *error) {
    PF_TRY(check(loader, error));
    if (!path)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the trace's path is NULL");
    if (!loader->options.trace)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "nothing was recorded; create the loader with `trace`");
    PF_TRY(pinfeed_check_file_kind(path, PINFEED_TRACE_SIGNATURE, "a trace", error));
    pthread_mutex_lock(pf_ring_mutex(loader->ring));
    pf_trace *copy = pf_trace_copy(pf_statistics_trace(loader->statistics));
    pthread_mutex_unlock(pf_ring_mutex(loader->ring));
    if (!copy)
        return PF_NO_MEMORY(error);
    pinfeed_status status =
        pf_trace_write(copy, path, loader->info.rank, loader->info.workers, error);
    free(copy);
    return status;
}
