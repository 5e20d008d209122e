/* Counting where the time goes, and naming the bottleneck. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"

#include <stdio.h>

/* A consumer that waits for less of its time than this is the bottleneck itself. */
#define NEGLIGIBLE_WAIT 0.05

/* With fewer batches than this, reading, a write and the consumer's step cannot all overlap. */
enum { SHORT_RING = 3 };

const char *pinfeed_stage_name(pinfeed_stage stage) {
    static const char *const names[] = {"consumer", "read", "decode", "transform", "transfer"};
    return (size_t)stage < PF_COUNT(names) ? names[stage] : "unknown";
}

static pinfeed_stage longest_stage(const pf_work_times *times) {
    uint64_t decode = times->decode + times->inflate;
    if (times->read >= decode && times->read >= times->transform)
        return PINFEED_STAGE_READ;
    return decode >= times->transform ? PINFEED_STAGE_DECODE : PINFEED_STAGE_TRANSFORM;
}

void pf_count_job(pinfeed_loader *loader, const pf_worker *worker, const pf_job *job) {
    pf_work_times *work = &loader->counters.work;
    work->read += job->times.read;
    work->decode += job->times.decode;
    work->inflate += job->times.inflate;
    work->transform += job->times.transform;
    loader->counters.disk_ns += job->reached_disk ? job->times.read : 0;
    loader->counters.image_cache =
        PF_MAX(loader->counters.image_cache, worker->context.image_cache);
    if (loader->trace.spans)
        pf_trace_add(&loader->trace, &(pf_span){pinfeed_stage_name(longest_stage(&job->times)),
                                                PF_TRACK_FIRST_WORKER + worker->number,
                                                job->slot->step.start, job->started, job->ended});
}

void pf_count_commands(pinfeed_loader *loader, const pf_slot *slot) {
    const pf_layout *layout = &loader->layout;
    uint64_t copy_ns = 0;
    uint64_t kernel_ns = 0;
    uint64_t first_queued = 0;
    uint64_t previous_end = 0;
    uint64_t kernels_late_ns = 0;
    for (size_t i = 0; layout->backend->event_times && i < slot->command_count; i++) {
        const pf_command *command = &slot->commands[i];
        pinfeed_event_times times;
        if (!layout->backend->event_times(layout->handle, command->event, &times) ||
            times.ended < times.started)
            continue;
        *(command->is_kernel ? &kernel_ns : &copy_ns) += times.ended - times.started;
        if (command->is_kernel && previous_end)
            kernels_late_ns += times.started - PF_MIN(times.started, previous_end);
        previous_end = times.ended;
        /* The two clocks are matched where the slot's first command was queued. */
        first_queued = first_queued ? first_queued : times.queued;
        uint64_t started =
            slot->submitted_at + (times.started - PF_MIN(times.started, first_queued));
        pf_trace_add(&loader->trace,
                     &(pf_span){command->is_kernel ? "kernel" : "transfer",
                                command->is_kernel ? PF_TRACK_DEVICE_KERNEL : PF_TRACK_DEVICE_COPY,
                                slot->step.start, started,
                                started + (times.ended - times.started)});
    }
    /* Where the device's times miss a delay, submitting or the consumer's wait still shows it. */
    uint64_t seen_ns = PF_MAX(slot->submit_ns, slot->stalled_ns);
    uint64_t missed_ns = seen_ns - PF_MIN(seen_ns, copy_ns + kernel_ns);
    kernels_late_ns = PF_MIN(kernels_late_ns, missed_ns);
    /* The first batch's delay is the driver's start, as when it compiles a kernel. */
    if (loader->counters.batches) {
        copy_ns += missed_ns - kernels_late_ns;
        kernel_ns += kernels_late_ns;
    }
    loader->counters.transfer_ns += copy_ns;
    loader->counters.kernel_ns += kernel_ns;
    loader->counters.transferred_bytes += slot->uploaded_bytes;
}

static const char *advise_on_inflating(const pf_order *order) {
    if (order->block_size > 1)
        return "Inflating compressed chunks is the bottleneck: try a larger --block-size while 32 "
               "blocks fit in --memory-budget, a larger budget, or more --workers if CPUs are "
               "idle.";
    if (order->cumulative_weights)
        return "Inflating compressed chunks is the bottleneck: try a larger --memory-budget, so "
               "that each chunk is inflated once.";
    if (!order->shuffle)
        return "Inflating compressed chunks is the bottleneck: try more --workers if CPUs are "
               "idle, or a larger --memory-budget for later epochs. With --shuffle, try "
               "--block-size 256.";
    return "Inflating compressed chunks is the bottleneck: try --block-size 256, or a larger "
           "--memory-budget, so that each chunk is inflated once.";
}

static const char *advise_on_decoding(pf_cache_state cache) {
    if (cache == PF_CACHE_FULL)
        return "Decoding is the bottleneck, and the cache is short of room: try a larger "
               "--memory-budget, "
               "or more --workers if CPUs are idle.";
    if (cache == PF_CACHE_ON)
        return "Decoding is the bottleneck: try more --workers if CPUs are idle. Cached images are "
               "decoded once, so later epochs are faster.";
    return "Decoding is the bottleneck: try --cache, or more --workers if CPUs are idle.";
}

static bool converts_to_float32(const pf_layout *layout, bool on_device) {
    for (size_t i = 0; i < layout->column_count; i++) {
        const pf_column *column = &layout->columns[i];
        if (column->plan && !column->plan->identity && column->on_device == on_device &&
            column->largest.dtype == PINFEED_FLOAT32)
            return true;
    }
    return false;
}

static const char *advise_on_storage(const pf_order *order) {
    if (order->block_size > 1)
        return "Reading from storage is the bottleneck: try a larger --block-size for longer "
               "reads, more --workers, or a faster disk.";
    if (order->shuffle)
        return "Reading from storage is the bottleneck: try --block-size 256 for longer reads, "
               "more --workers, or a faster disk.";
    return "Reading from storage is the bottleneck: try more --workers, or a faster disk.";
}

static const char *advise_on_workers(const pinfeed_loader *loader, pinfeed_stage stage) {
    const pf_counters *counters = &loader->counters;
    if (stage == PINFEED_STAGE_DECODE && counters->work.inflate > counters->work.decode)
        return advise_on_inflating(&loader->order);
    if (stage == PINFEED_STAGE_DECODE)
        return advise_on_decoding(counters->image_cache);
    if (stage == PINFEED_STAGE_TRANSFORM && converts_to_float32(&loader->layout, false))
        return "Transforming on the host is the bottleneck: try --dtype float16, or more --workers "
               "if CPUs are idle.";
    if (stage == PINFEED_STAGE_TRANSFORM)
        return "Transforming on the host is the bottleneck: try more --workers if CPUs are idle.";
    if (counters->disk_ns > counters->work.read / 2)
        return advise_on_storage(&loader->order);
    return "Reading samples is the bottleneck: try more --workers, or a larger --batch-size.";
}

static pinfeed_stage busiest_stage(const pf_counters *counters) {
    pf_work_times work = counters->work;
    work.transform += counters->kernel_ns;
    uint64_t longest = PF_MAX(PF_MAX(work.read, work.transform), work.decode + work.inflate);
    return counters->transfer_ns > longest ? PINFEED_STAGE_TRANSFER : longest_stage(&work);
}

/* A consumer may only ever meet a batch on its way to the device, though the workers set the pace.
 */
static bool workers_never_rest(const pinfeed_loader *loader) {
    const pf_counters *counters = &loader->counters;
    const pf_work_times *work = &counters->work;
    if (!loader->info.workers)
        return false;
    uint64_t each =
        (work->read + work->decode + work->inflate + work->transform) / loader->info.workers;
    return each > PF_MAX(counters->kernel_ns, counters->transfer_ns) &&
           each > (counters->latest_batch_at - counters->first_batch_at) / 10 * 9;
}

static const char *judge(const pinfeed_loader *loader, pinfeed_stats *stats) {
    const pf_counters *counters = &loader->counters;
    const uint64_t *waited = counters->waited_for;
    uint64_t for_device = waited[PF_WAIT_TRANSFER] + waited[PF_WAIT_KERNEL];
    uint64_t for_loader = PF_MAX(waited[PF_WAIT_WORKERS], for_device);
    if (counters->batches < 2) {
        stats->bottleneck = busiest_stage(counters);
        return "The bottleneck shows only from the second batch on: try more --epochs, or a "
               "smaller --batch-size.";
    }
    if (stats->wait_seconds < NEGLIGIBLE_WAIT * stats->steady_seconds ||
        waited[PF_WAIT_FENCE] > for_loader) {
        stats->bottleneck = PINFEED_STAGE_CONSUMER;
        return "The consumer is the bottleneck: batches are ready before it needs them, so no "
               "option of the loader would help.";
    }
    if (waited[PF_WAIT_WORKERS] >= for_device || workers_never_rest(loader)) {
        stats->bottleneck = longest_stage(&counters->work);
        return advise_on_workers(loader, stats->bottleneck);
    }
    if (counters->kernel_ns > counters->transfer_ns) {
        stats->bottleneck = PINFEED_STAGE_TRANSFORM;
        if (converts_to_float32(&loader->layout, true))
            return "Transforming on the device is the bottleneck: try --dtype float16, or "
                   "--device-transforms off.";
        return "Transforming on the device is the bottleneck: try --device-transforms off.";
    }
    stats->bottleneck = PINFEED_STAGE_TRANSFER;
    if (loader->layout.blocking || loader->options.pin_memory == PINFEED_OFF ||
        !loader->info.workers)
        return "The transfer to the device is the bottleneck: leave out --blocking, "
               "--no-pin-memory and --workers 0, so that it overlaps the step.";
    if (loader->info.ring_batches < SHORT_RING)
        return "The transfer to the device is the bottleneck: try a larger --prefetch, with a "
               "--memory-budget to hold it, so that more writes are under way at once.";
    if (!loader->layout.zero_copy &&
        pinfeed_device_get_info(loader->layout.device)->auto_transfer == PINFEED_TRANSFER_ZERO_COPY)
        return "The transfer to the device is the bottleneck: try --transfer zero-copy.";
    if (loader->layout.has_device_plans || loader->options.device_transforms == PINFEED_ON)
        return "The transfer to the device is the bottleneck: send fewer bytes (smaller samples, "
               "or a narrower stored type), or try a larger --batch-size.";
    return "The transfer to the device is the bottleneck: send fewer bytes (uint8 data with "
           "--device-transforms on), or try a larger --batch-size.";
}

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)PF_SECOND;
}

pinfeed_status pinfeed_loader_get_stats(pinfeed_loader *loader, pinfeed_stats *out,
                                        pinfeed_error *error) {
    PF_TRY(pf_loader_check(loader, error));
    pthread_mutex_lock(&loader->lock);
    const pf_counters *counters = &loader->counters;
    pinfeed_stats stats = {
        .batches = counters->batches,
        .samples = counters->samples,
        .skipped = counters->skipped,
        .transferred_bytes = counters->transferred_bytes,
        .first_batch_seconds =
            counters->batches ? seconds(counters->first_batch_at - counters->created_at) : 0,
        .steady_seconds = seconds(counters->latest_batch_at - counters->first_batch_at),
        .wait_seconds = seconds(counters->wait_ns),
        .read_seconds = seconds(counters->work.read),
        .decode_seconds = seconds(counters->work.decode + counters->work.inflate),
        .transform_seconds = seconds(counters->work.transform + counters->kernel_ns),
        .transfer_seconds = seconds(counters->transfer_ns)};
    snprintf(stats.advice, sizeof stats.advice, "%s", judge(loader, &stats));
    pthread_mutex_unlock(&loader->lock);
    return pf_sized_export(out, &stats, sizeof stats, "pinfeed_stats", error);
}
