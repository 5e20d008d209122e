/* Creating and destroying a loader. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "device/device.h"
#include "loader/sampler.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_BATCH_SIZE = 64,
    DEFAULT_DEVICE_TIMEOUT_MS = 60000,
    MOST_WORKERS = 4096,
    MOST_PREFETCH = 4096
};

static const char *find_conflict(const pinfeed_loader_options *options) {
    bool zero_copy = options->transfer == PINFEED_TRANSFER_ZERO_COPY;
    if ((unsigned)options->last_batch > PINFEED_LAST_BATCH_PAD)
        return "last_batch is not keep, drop or pad";
    if ((unsigned)options->transfer > PINFEED_TRANSFER_ZERO_COPY)
        return "the transfer mode is not auto, staged or zero-copy";
    if ((unsigned)options->pin_memory > PINFEED_OFF ||
        (unsigned)options->non_blocking > PINFEED_OFF ||
        (unsigned)options->device_transforms > PINFEED_OFF || (unsigned)options->bind > PINFEED_OFF)
        return "a switch is not PINFEED_AUTO, PINFEED_ON or PINFEED_OFF";
    if (options->batch_size > INT32_MAX)
        return "the batch size must be below 2^31";
    if (options->workers < PINFEED_WORKERS_NONE || options->workers > MOST_WORKERS)
        return "there can be at most 4096 workers";
    if (options->prefetch > MOST_PREFETCH)
        return "prefetch can be at most 4096 batches";
    if ((options->transform_count && !options->transforms) ||
        (options->output_count && !options->outputs))
        return "the transforms or the outputs have a count but no array";
    if (options->device && options->opened_device)
        return "give a device string or an opened device, not both";
    if (options->outputs && !options->opened_device)
        return "output buffers need opened_device, the device that they are on";
    if (zero_copy && options->pin_memory == PINFEED_OFF)
        return "zero-copy transfer fills the device's own pinned memory, so pinning cannot be off; "
               "use staged transfer";
    if (zero_copy && options->outputs)
        return "zero-copy transfer cannot fill the caller's output buffers; use staged transfer";
    return NULL;
}

static pinfeed_status read_options(const pinfeed_loader_options *given,
                                   pinfeed_loader_options *options, pinfeed_ranks *ranks,
                                   pinfeed_error *error) {
    PF_TRY(pf_sized_import(options, sizeof *options, given, "pinfeed_loader_options", error));
    PF_TRY(pf_sized_import(ranks, sizeof *ranks, options->ranks, "pinfeed_ranks", error));
    const char *conflict = find_conflict(options);
    if (conflict)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s", conflict);
    if (!options->batch_size)
        options->batch_size = DEFAULT_BATCH_SIZE;
    if (!options->device_timeout_ms)
        options->device_timeout_ms = DEFAULT_DEVICE_TIMEOUT_MS;
    if (options->transforms && !options->transform_count)
        options->transform_count = 1;
    if (options->outputs && !options->output_count)
        options->output_count = 1;

    if (!ranks->world_size)
        ranks->world_size = 1;
    if (!ranks->local_size)
        ranks->local_size = ranks->local_rank + 1;
    if (ranks->rank >= ranks->world_size || ranks->world_size > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "rank %u does not fit a world size of %u; ranks count from 0", ranks->rank,
                       ranks->world_size);
    if (ranks->local_rank >= ranks->local_size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "local rank %u does not fit %u local ranks; they count from 0",
                       ranks->local_rank, ranks->local_size);
    return options->opened_device ? PINFEED_OK : pf_device_check_string(options->device, error);
}

static uint32_t rows_needed(const pinfeed_loader *loader) {
    const pf_order *order = &loader->order;
    if (order->last_batch == PINFEED_LAST_BATCH_PAD || pf_loader_is_stream(loader))
        return order->batch_size;
    uint64_t longest_epoch = PF_MAX(order->length, (uint64_t)loader->source->length);
    uint64_t rows = pf_divide_up(PF_MAX(longest_epoch, 1), order->world_size);
    return (uint32_t)PF_MIN(rows, order->batch_size);
}

static pinfeed_status build(pinfeed_loader *loader, const pinfeed_loader_options *options,
                            pinfeed_error *error) {
    pinfeed_source *source = loader->source;
    pinfeed_loader_options *kept = &loader->options;
    *kept = *options;
    kept->sampler = NULL;
    kept->ranks = NULL;
    loader->ranks_given = options->ranks != NULL;
    kept->transforms = NULL;
    kept->outputs = NULL;
    kept->device = options->device ? strdup(options->device) : NULL;
    kept->topology = options->topology ? strdup(options->topology) : NULL;
    if (options->opened_device)
        pinfeed_device_retain(options->opened_device);
    if (!kept->device != !options->device || !kept->topology != !options->topology)
        return PF_NO_MEMORY(error);

    PF_TRY(pf_order_create(source, options, &loader->ranks, &loader->order, error));
    PF_TRY(pf_layout_create(source, options, rows_needed(loader), &loader->layout, error));
    if (options->trace)
        PF_TRY(pf_trace_init(&loader->trace, error));
    bool stream = pf_loader_is_stream(loader);
    if (stream && atomic_exchange(&source->in_use, true))
        return PF_FAIL(
            error, PINFEED_ERROR_USAGE,
            "another loader reads this stream; destroy it first, or make a second stream");
    loader->owns_stream = stream;
    loader->reads_across_epochs = !stream && !source->traits.side_effects;
    loader->info = (pinfeed_loader_info){
        .epoch_samples = stream ? PINFEED_LENGTH_UNKNOWN : (int64_t)loader->order.length,
        .epoch_batches =
            stream ? PINFEED_LENGTH_UNKNOWN : (int64_t)pf_order_step_count(&loader->order),
        .batch_size = options->batch_size,
        .rank = loader->ranks.rank,
        .world_size = loader->ranks.world_size};
    pf_ring_rewind(loader);
    return PINFEED_OK;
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
    PF_TRY(read_options(given, &options, &ranks, error));

    pinfeed_loader *loader = malloc(sizeof *loader);
    if (!loader)
        return PF_NO_MEMORY(error);
    *loader = (pinfeed_loader){.references = 1,
                               .source = pinfeed_source_retain(source),
                               .ranks = ranks,
                               .consumer_notifier = pf_notifier_borrow(),
                               .pin_notifier = pf_notifier_borrow(),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .work_ready = PTHREAD_COND_INITIALIZER,
                               .workers_idle = PTHREAD_COND_INITIALIZER,
                               .counters = {.created_at = pf_now()}};
    pinfeed_error cause = {0};
    pinfeed_status status = build(loader, &options, &cause);
    if (status != PINFEED_OK) {
        pinfeed_loader_destroy(loader);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow an atomic count */
        return PF_FAIL(error, status, "%s", cause.message);
    }
    *out = loader;
    return PINFEED_OK;
}

void pinfeed_loader_destroy(pinfeed_loader *loader) {
    if (pf_loader_check(loader, NULL) != PINFEED_OK)
        return;
    if (loader->generation)
        pf_loader_stop(loader);
    if (loader->owns_stream)
        loader->source->in_use = false;
    pinfeed_source_release(loader->source);
    loader->source = NULL;
    pf_order_clear(&loader->order);
    free(loader->named_skips);
    if (!loader->abandoned)
        pf_loader_release(loader);
}

void pf_loader_release(pinfeed_loader *loader) {
    if (--loader->references)
        return;
    pf_layout_clear(&loader->layout);
    pf_trace_clear(&loader->trace);
    pinfeed_device_release(loader->options.opened_device);
    free((char *)loader->options.device);
    free((char *)loader->options.topology);
    pthread_cond_destroy(&loader->workers_idle);
    pthread_cond_destroy(&loader->work_ready);
    pthread_mutex_destroy(&loader->lock);
    free(loader);
}

pinfeed_status pf_loader_check(const pinfeed_loader *loader, pinfeed_error *error) {
    if (!loader)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the loader is NULL");
    if (loader->generation && loader->generation != pf_process_generation())
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "this loader was started before fork(), and its threads and its device did "
                       "not come along; start loaders after forking, or spawn the process");
    return PINFEED_OK;
}

void pf_loader_notify(const pinfeed_loader *loader, pinfeed_notice kind, const char *message) {
    if (loader->options.on_notice)
        loader->options.on_notice(loader->options.notice_user, kind, message);
}

const pinfeed_loader_info *pinfeed_loader_get_info(const pinfeed_loader *loader) {
    return loader ? &loader->info : NULL;
}

const pinfeed_tensor *pinfeed_loader_field(const pinfeed_loader *loader, size_t index) {
    return loader && index < loader->layout.column_count ? &loader->layout.columns[index].largest
                                                         : NULL;
}
