#include "report.h"

#include "describe.h"
#include "elements.h"
#include "flags.h"
#include "text.h"

#include <math.h>
#include <stdarg.h>

/* Both count from the first batch, and so are NaN until there is a second. */
static double samples_per_second(const run_tally *tally) {
    double samples = (double)(tally->samples - tally->first_batch_samples);
    return tally->batches > 1 ? samples / fmax(tally->stats.steady_seconds, 1e-9) : NAN;
}

static double wait_fraction(const run_tally *tally) {
    const pinfeed_stats *stats = &tally->stats;
    return tally->batches > 1 ? fmin(stats->wait_seconds / fmax(stats->steady_seconds, 1e-9), 1)
                              : NAN;
}

CLI_PRINTF(2, 3) static void print_row(const char *label, const char *format, ...) {
    long_text row;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row.text, sizeof row.text, format, arguments);
    va_end(arguments);
    text_print_paragraph(stdout, row.text, printf("%-10s", label));
}

static void print_loader(const pinfeed_loader_info *info, const pinfeed_device_info *device) {
    bool is_bound = info->bound && info->locality;
    print_row("loader", "%u worker%s%s%s, a ring of %u batches in %s, %s %s", info->workers,
              info->workers == 1 ? "" : "s", is_bound ? " on CPUs " : "",
              is_bound ? info->locality->cpus : "", info->ring_batches,
              size_text(info->ring_bytes).text,
              info->pinned_bytes ? size_text(info->pinned_bytes).text : "no",
              info->pinned_bytes      ? "pinned"
              : device->pinned_memory ? "pinned memory"
                                      : "pinned memory (the device offers none)");
}

static void print_setting(const pipeline *job) {
    const pinfeed_loader_info *info = pinfeed_loader_get_info(job->loader);
    const pinfeed_device_info *device = pinfeed_device_get_info(info->device);
    print_row("device", "%s (%s), %s transfer%s", device->string, device->name,
              transfer_name(info->transfer),
              info->device_ops          ? ", ops and transforms on the device"
              : info->device_transforms ? ", transforms on the device"
                                        : "");

    const pinfeed_tensor *field;
    for (size_t i = 0; (field = pinfeed_loader_field(job->loader, i)); i++) {
        printf("%-10s", i ? "" : "fields");
        text_print(stdout, field->name);
        printf(": %s %s\n", pinfeed_dtype_name(field->dtype),
               shape_text(field->shape, field->ndim).text);
    }
    if (info->world_size > 1)
        print_row("rank", "%u of %u", info->rank, info->world_size);
    print_loader(info, device);
}

/* As in "; 3 skipped", or nothing for none. */
static long_text remark(uint64_t count, const char *what) {
    long_text out = {""};
    if (count)
        snprintf(out.text, sizeof out.text, "; %s %s", count_text(count).text, what);
    return out;
}

void run_report_summary(const pipeline *job, const run_tally *tally) {
    const pinfeed_stats *stats = &tally->stats;
    print_setting(job);
    print_row("loaded", "%s samples in %s batch%s, %s%s%s", count_text(tally->samples).text,
              count_text(tally->batches).text, tally->batches == 1 ? "" : "es",
              seconds_text(tally->seconds).text, remark(stats->skipped, "skipped").text,
              remark(stats->device_decoded, "decoded on the device").text);
    if (stats->fetched_bytes)
        print_row("fetched", "%s", size_text(stats->fetched_bytes).text);
    if (tally->batches == 0)
        return;
    short_text first = seconds_text(tally->first_batch_seconds);
    if (tally->batches == 1)
        print_row("speed", "first batch after %s", first.text);
    else
        print_row("speed", "first batch after %s, then %s samples/s, waiting %.1f%% of the time",
                  first.text, count_text((uint64_t)samples_per_second(tally)).text,
                  100 * wait_fraction(tally));
    print_row("busy", "read %s, decode %s, transform %s, transfer %s",
              seconds_text(stats->read_seconds).text, seconds_text(stats->decode_seconds).text,
              seconds_text(stats->transform_seconds).text,
              seconds_text(stats->transfer_seconds).text);
    putchar('\n');
    text_print_paragraph(stdout, respell(stats->advice).text, 0);
}

static void write_stages(json *out, const pinfeed_stats *stats) {
    json_begin_object(out, "stage_seconds");
    json_number(out, "read", stats->read_seconds);
    json_number(out, "decode", stats->decode_seconds);
    json_number(out, "transform", stats->transform_seconds);
    json_number(out, "transfer", stats->transfer_seconds);
    json_number(out, "wait", stats->wait_seconds);
    json_end_object(out);
}

static void write_setting(json *out, const pipeline *job) {
    const pinfeed_loader_info *info = pinfeed_loader_get_info(job->loader);
    json_uint(out, "pinned_bytes", info->pinned_bytes);
    json_uint(out, "ring_bytes", info->ring_bytes);
    json_uint(out, "ring_batches", info->ring_batches);
    json_uint(out, "memory_budget", info->memory_budget);
    json_uint(out, "workers", info->workers);
    json_bool(out, "device_transforms", info->device_transforms);
    json_bool(out, "device_ops", info->device_ops);
    json_begin_object(out, "placement");
    json_bool(out, "bound", info->bound);
    if (info->locality)
        write_locality(out, info->locality);
    json_end_object(out);
    json_uint(out, "batch_size", info->batch_size);
    json_uint(out, "seed", job->seed);
    json_uint(out, "rank", info->rank);
    json_uint(out, "world_size", info->world_size);
    json_uint(out, "epoch", info->epoch);
    json_uint(out, "position", info->position);

    json_begin_array(out, "fields");
    const pinfeed_tensor *field;
    for (size_t i = 0; (field = pinfeed_loader_field(job->loader, i)); i++) {
        json_begin_object(out, NULL);
        write_array(out, field->name, field->dtype, field->shape, field->ndim);
        json_end_object(out);
    }
    json_end_array(out);
}

void run_report_json(const pipeline *job, const run_tally *tally) {
    const pinfeed_loader_info *info = pinfeed_loader_get_info(job->loader);
    const pinfeed_device_info *device = pinfeed_device_get_info(info->device);
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_string(&out, "device", device->string);
    json_string(&out, "device_name", device->name);
    json_string(&out, "transfer", transfer_name(info->transfer));
    json_uint(&out, "samples", tally->samples);
    json_uint(&out, "batches", tally->batches);
    json_uint(&out, "skipped", tally->stats.skipped);
    json_number(&out, "seconds", tally->seconds);
    json_number(&out, "first_batch_seconds", tally->batches ? tally->first_batch_seconds : NAN);
    json_number(&out, "samples_per_second", samples_per_second(tally));
    json_number(&out, "wait_fraction", wait_fraction(tally));
    json_string(&out, "bottleneck", pinfeed_stage_name(tally->stats.bottleneck));
    json_string(&out, "advice", respell(tally->stats.advice).text);
    write_stages(&out, &tally->stats);
    json_number(&out, "worker_cpu_seconds", tally->stats.worker_cpu_seconds);
    json_uint(&out, "device_decoded", tally->stats.device_decoded);
    json_uint(&out, "transferred_bytes", tally->stats.transferred_bytes);
    json_uint(&out, "fetched_bytes", tally->stats.fetched_bytes);
    json_number(&out, "network_seconds", tally->stats.network_seconds);
    write_setting(&out, job);
    json_string(&out, "stopped_by", tally->stopped_by);
    notices_write_json(&job->notices, &out);
    json_end_object(&out);
}
