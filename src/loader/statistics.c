#include "loader/statistics.h"

#include "base/error.h"
#include "base/util.h"
#include "device/activity.h"

#include <stdio.h>
#include <stdlib.h>

/* With fewer batches than this, reading, a write and the consumer's step cannot all overlap. */
enum { SHORT_RING = 3 };

struct pf_statistics {
    pf_work_times work;
    pf_cache_state image_cache;
    pf_trace *trace;

    /* The consumer writes these, and the workers those above. */
    _Alignas(PF_CACHE_LINE) uint64_t batches;
    uint64_t samples;
    uint64_t skipped;
    uint64_t device_decoded;
    uint64_t transferred_bytes;
    uint64_t kernel_ns;
    uint64_t transfer_ns;
    uint64_t created_at;
    uint64_t first_batch_at;
    uint64_t latest_batch_at;
    uint64_t wait_ns;    /* up to the latest batch */
    uint64_t waiting_ns; /* since then */
    uint64_t waited_for[PF_WAIT_KINDS];
};

pinfeed_status pf_statistics_create(bool traced, pf_statistics **out, pinfeed_error *error) {
    uint64_t now = pf_now();
    pf_statistics *statistics = pf_alloc_aligned(sizeof *statistics);
    pf_trace *trace = traced ? pf_trace_create(now) : NULL;
    if (!statistics || (traced && !trace)) {
        free(statistics);
        free(trace);
        return PF_NO_MEMORY(error);
    }
    *statistics = (pf_statistics){.trace = trace, .created_at = now};
    *out = statistics;
    return PINFEED_OK;
}

void pf_statistics_destroy(pf_statistics *statistics) {
    if (statistics)
        free(statistics->trace);
    free(statistics);
}

pf_trace *pf_statistics_trace(const pf_statistics *statistics) {
    return statistics->trace;
}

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

void pf_count_job(pf_statistics *statistics, uint32_t worker, const pf_job *job) {
    pf_work_times *work = &statistics->work;
    work->read += job->times.read;
    work->decode += job->times.decode;
    work->inflate += job->times.inflate;
    work->transform += job->times.transform;
    work->storage += job->times.storage;
    work->network += job->times.network;
    statistics->image_cache = PF_MAX(statistics->image_cache, job->image_cache);
    if (statistics->trace)
        pf_trace_add(statistics->trace,
                     &(pf_span){pinfeed_stage_name(longest_stage(&job->times)),
                                PF_TRACK_FIRST_WORKER + worker, job->slot->step.start, job->started,
                                job->ended});
}

void pf_count_commands(pf_statistics *statistics, const pf_slot *slot) {
    const pf_layout *layout = slot->layout;
    uint64_t copy_ns = 0;
    uint64_t kernel_ns = 0;
    uint64_t first_queued = 0;
    uint64_t previous_end = 0;
    uint64_t kernels_late_ns = 0;
    for (size_t i = 0; layout->backend->event_times && i < slot->command_count; i++) {
        const pf_command *command = &slot->commands[i];
        pinfeed_event_times times;
        PF_IN_DRIVER(layout->backend->name);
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
        if (statistics->trace)
            pf_trace_add(
                statistics->trace,
                &(pf_span){command->is_kernel ? "kernel" : "transfer",
                           command->is_kernel ? PF_TRACK_DEVICE_KERNEL : PF_TRACK_DEVICE_COPY,
                           slot->step.start, started, started + (times.ended - times.started)});
    }
    /* Where the device's times miss a delay, submitting or the consumer's wait still shows it. */
    uint64_t seen_ns = PF_MAX(slot->submit_ns, slot->stalled_ns);
    uint64_t missed_ns = seen_ns - PF_MIN(seen_ns, copy_ns + kernel_ns);
    kernels_late_ns = PF_MIN(kernels_late_ns, missed_ns);
    /* The first batch's delay is the driver's start, as when it compiles a kernel. */
    if (statistics->batches) {
        copy_ns += missed_ns - kernels_late_ns;
        kernel_ns += kernels_late_ns;
    }
    statistics->transfer_ns += copy_ns;
    statistics->kernel_ns += kernel_ns;
    statistics->transferred_bytes += slot->uploaded_bytes;
}

/* The consumer sleeps until a batch is complete, so the cause that it saw first may have covered
 * only the start of its wait. */
void pf_count_wait(pf_statistics *statistics, pf_wait cause, const pf_slot *head, uint64_t from,
                   uint64_t to) {
    if (!statistics->batches)
        return;
    if (head && head->state == PF_SLOT_SUBMITTED && head->command_count &&
        head->submitted_at > from && (cause == PF_WAIT_WORKERS || cause == PF_WAIT_FENCE)) {
        uint64_t submitted = PF_MIN(head->submitted_at, to);
        statistics->waited_for[cause] += submitted - from;
        from = submitted;
        cause = PF_WAIT_TRANSFER;
    }
    statistics->waited_for[cause] += to - from;
}

void pf_count_call(pf_statistics *statistics, const pf_slot *slot, uint64_t from, uint64_t to) {
    statistics->waiting_ns += to - from;
    if (!slot)
        return;
    if (statistics->batches++)
        statistics->wait_ns += statistics->waiting_ns;
    else
        statistics->first_batch_at = to;
    statistics->waiting_ns = 0;
    statistics->latest_batch_at = to;
    statistics->samples += slot->info.samples;
    for (const pf_skip *skip = slot->skips; skip; skip = skip->next)
        statistics->skipped++;
    for (size_t i = 0; slot->offers_packets && i < slot->layout->field_count; i++)
        statistics->device_decoded += slot->fell_back ? 0 : slot->fields[i].passes.packets;
    if (statistics->trace)
        pf_trace_add(statistics->trace,
                     &(pf_span){"wait", PF_TRACK_CONSUMER, slot->step.start, from, to});
}

static const char *advise_on_inflating(const pf_order *order) {
    if (order->block_size > 1)
        return "Inflating compressed chunks is the bottleneck: try a larger `block_size` while 32 "
               "blocks fit in `memory_budget`, a larger budget, or more `workers` if CPUs are "
               "idle.";
    if (order->weights)
        return "Inflating compressed chunks is the bottleneck: try a larger `memory_budget`, so "
               "that each chunk is inflated once.";
    if (!order->shuffle)
        return "Inflating compressed chunks is the bottleneck: try more `workers` if CPUs are "
               "idle, or a larger `memory_budget` for later epochs. With `shuffle`, try "
               "`block_size=256`.";
    return "Inflating compressed chunks is the bottleneck: try `block_size=256`, or a larger "
           "`memory_budget`, so that each chunk is inflated once.";
}

static const char *advise_on_decoding(pf_cache_state cache) {
    if (cache == PF_CACHE_FULL)
        return "Decoding is the bottleneck, and the cache is short of room: try a larger "
               "`memory_budget`, or more `workers` if CPUs are idle.";
    if (cache == PF_CACHE_ON)
        return "Decoding is the bottleneck: try more `workers` if CPUs are idle. Cached images are "
               "decoded once, so later epochs are faster.";
    return "Decoding is the bottleneck: try `cache`, or more `workers` if CPUs are idle.";
}

static bool converts_to_float32(const pf_layout *layout, bool on_device) {
    for (size_t i = 0; i < layout->field_count; i++) {
        const pf_field_layout *field = &layout->fields[i];
        if (field->plan && !field->plan->identity && field->on_device == on_device &&
            field->largest.dtype == PINFEED_FLOAT32)
            return true;
    }
    return false;
}

static const char *advise_on_storage(const pf_order *order) {
    if (order->block_size > 1)
        return "Reading from storage is the bottleneck: try a larger `block_size` for longer "
               "reads, more `workers`, or faster storage.";
    if (order->shuffle)
        return "Reading from storage is the bottleneck: try `block_size=256` for longer reads, "
               "more `workers`, or faster storage.";
    return "Reading from storage is the bottleneck: try more `workers`, or faster storage.";
}

static const char *advise_on_network(const pf_order *order) {
    if (order->shuffle && order->block_size <= 1)
        return "The network is the bottleneck: try `block_size=256` for longer requests. With a "
               "`cache_size` that holds the data, later epochs and runs read from the disk.";
    return "The network is the bottleneck: try a copy of the data nearer to this machine. With a "
           "`cache_size` that holds the data, later epochs and runs read from the disk.";
}

static const char *advise_on_workers(const pf_statistics *statistics, const pf_setup *setup,
                                     pinfeed_stage stage) {
    if (stage == PINFEED_STAGE_DECODE && statistics->work.inflate > statistics->work.decode)
        return advise_on_inflating(setup->order);
    if (stage == PINFEED_STAGE_DECODE)
        return advise_on_decoding(statistics->image_cache);
    if (stage == PINFEED_STAGE_TRANSFORM && converts_to_float32(setup->layout, false))
        return "Transforming on the host is the bottleneck: try `dtype=float16`, or more `workers` "
               "if CPUs are idle.";
    if (stage == PINFEED_STAGE_TRANSFORM)
        return "Transforming on the host is the bottleneck: try more `workers` if CPUs are idle.";
    if (statistics->work.network > statistics->work.read / 2)
        return advise_on_network(setup->order);
    if (statistics->work.storage > statistics->work.read / 2)
        return advise_on_storage(setup->order);
    return "Reading samples is the bottleneck: try more `workers`, or a larger `batch_size`.";
}

static pinfeed_stage busiest_stage(const pf_statistics *statistics) {
    pf_work_times work = statistics->work;
    work.transform += statistics->kernel_ns;
    uint64_t longest = PF_MAX(PF_MAX(work.read, work.transform), work.decode + work.inflate);
    return statistics->transfer_ns > longest ? PINFEED_STAGE_TRANSFER : longest_stage(&work);
}

/* The workers may set the pace though the consumer only ever waits for the device. */
static bool workers_never_rest(const pf_statistics *statistics, uint32_t workers) {
    const pf_work_times *work = &statistics->work;
    if (!workers)
        return false;
    uint64_t each = (work->read + work->decode + work->inflate + work->transform) / workers;
    return each > PF_MAX(statistics->kernel_ns, statistics->transfer_ns) &&
           each > (statistics->latest_batch_at - statistics->first_batch_at) / 10 * 9;
}

static const char *judge(const pf_statistics *statistics, const pf_setup *setup,
                         pinfeed_stats *stats) {
    const uint64_t *waited = statistics->waited_for;
    uint64_t for_device = waited[PF_WAIT_TRANSFER] + waited[PF_WAIT_KERNEL];
    uint64_t for_loader = PF_MAX(waited[PF_WAIT_WORKERS], for_device);
    if (statistics->batches < 2) {
        stats->bottleneck = busiest_stage(statistics);
        return "The bottleneck shows only from the second batch on: try more `epochs`, or a "
               "smaller `batch_size`.";
    }
    if (stats->wait_seconds < PINFEED_NEGLIGIBLE_WAIT * stats->steady_seconds ||
        waited[PF_WAIT_FENCE] > for_loader) {
        stats->bottleneck = PINFEED_STAGE_CONSUMER;
        return "The consumer is the bottleneck: batches are ready before it needs them, so no "
               "option of the loader would help.";
    }
    if (waited[PF_WAIT_WORKERS] >= for_device ||
        workers_never_rest(statistics, setup->info->workers)) {
        stats->bottleneck = longest_stage(&statistics->work);
        return advise_on_workers(statistics, setup, stats->bottleneck);
    }
    if (statistics->kernel_ns > statistics->transfer_ns) {
        stats->bottleneck = PINFEED_STAGE_TRANSFORM;
        if (setup->layout->decode == PINFEED_DECODE_DEVICE)
            return "Decoding and the ops on the device are the bottleneck: try `decode=auto`.";
        if (statistics->device_decoded)
            return "The kernels on the device are the bottleneck: try `decode=host`, or "
                   "`device_ops=off`.";
        if (setup->layout->has_device_ops)
            return "The ops on the device are the bottleneck: try `device_ops=off`.";
        if (converts_to_float32(setup->layout, true))
            return "Transforming on the device is the bottleneck: try `dtype=float16`, or "
                   "`device_transforms=off`.";
        return "Transforming on the device is the bottleneck: try `device_transforms=off`.";
    }
    stats->bottleneck = PINFEED_STAGE_TRANSFER;
    if (setup->layout->blocking || setup->options->pin_memory == PINFEED_OFF ||
        !setup->info->workers)
        return "The transfer to the device is the bottleneck: leave out `non_blocking=off`, "
               "`pin_memory=off` and `workers=0`, so that it overlaps the step.";
    if (setup->info->ring_batches < SHORT_RING)
        return "The transfer to the device is the bottleneck: try a larger `prefetch`, with a "
               "`memory_budget` to hold it, so that more writes are under way at once.";
    if (!setup->layout->zero_copy &&
        pinfeed_device_get_info(setup->layout->device)->auto_transfer == PINFEED_TRANSFER_ZERO_COPY)
        return "The transfer to the device is the bottleneck: try `transfer=zero-copy`.";
    if (setup->layout->has_device_plans || setup->options->device_transforms == PINFEED_ON)
        return "The transfer to the device is the bottleneck: send fewer bytes (smaller samples, "
               "or a narrower stored type), or try a larger `batch_size`.";
    return "The transfer to the device is the bottleneck: send fewer bytes (uint8 data with "
           "`device_transforms=on`), or try a larger `batch_size`.";
}

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)PF_SECOND;
}

void pf_statistics_report(const pf_statistics *statistics, const pf_setup *setup,
                          pinfeed_stats *stats) {
    *stats = (pinfeed_stats){
        .batches = statistics->batches,
        .samples = statistics->samples,
        .skipped = statistics->skipped,
        .device_decoded = statistics->device_decoded,
        .transferred_bytes = statistics->transferred_bytes,
        .first_batch_seconds =
            statistics->batches ? seconds(statistics->first_batch_at - statistics->created_at) : 0,
        .steady_seconds = seconds(statistics->latest_batch_at - statistics->first_batch_at),
        .wait_seconds = seconds(statistics->wait_ns),
        .read_seconds = seconds(statistics->work.read),
        .network_seconds = seconds(statistics->work.network),
        .decode_seconds = seconds(statistics->work.decode + statistics->work.inflate),
        .transform_seconds = seconds(statistics->work.transform + statistics->kernel_ns),
        .transfer_seconds = seconds(statistics->transfer_ns)};
    snprintf(stats->advice, sizeof stats->advice, "%s", judge(statistics, setup, stats));
}
