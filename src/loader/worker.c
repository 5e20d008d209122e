#include "loader/worker.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"
#include "loader/mixing.h"
#include "loader/sinks.h"
#include "order/buckets.h"
#include "source/measure.h"

#include <stdlib.h>
#include <string.h>

/* A quicker run cannot have waited for a disk, so it is spared the system call. */
#define DISK_SUSPICION_NS 200000
enum { HINTS_BETWEEN_STOPS = 16 };

struct pf_worker {
    pf_read_context context; /* first, so that skip() can find the rest */
    pinfeed_source *source;
    const pf_order *order;
    const pf_hinter *hinter;
    pf_epoch_keys keys;
    void *reader;
    pf_measurer measurer;
    pf_slot_sink *sinks;
    pf_sink **sink_pointers;
    pf_sample *samples;
    uint32_t run_rows; /* the room in `samples` */
    uint64_t disk_reads;
    pf_job *job;
    bool lost_skip;
    pinfeed_error error;
};

static void skip_row(pf_read_context *context, uint32_t row, const pinfeed_error *reason) {
    pf_worker *worker = (pf_worker *)context;
    pf_slot *slot = worker->job->slot;
    slot->blank[row] = true;
    if (slot->padding[row])
        return;
    slot->padding[row] = true;
    size_t size = strlen(reason->message) + 1;
    pf_skip *skip = malloc(sizeof *skip + size);
    if (!skip) {
        worker->lost_skip = true;
        return;
    }
    skip->next = worker->job->skips;
    skip->index = slot->indices[row];
    memcpy(skip->message, reason->message, size);
    worker->job->skips = skip;
}

pinfeed_status pf_worker_create(const pf_work *work, pf_worker **out, pinfeed_error *error) {
    pf_worker *worker = *out = pf_alloc_aligned(sizeof *worker);
    if (!worker)
        return PF_NO_MEMORY(error);
    *worker = (pf_worker){.context = {.stop = &work->stop,
                                      .budget = work->cache_budget,
                                      .warnings = &work->source->warnings,
                                      .skip = skip_row},
                          .source = work->source,
                          .order = work->order,
                          .hinter = &work->hinter,
                          .run_rows = work->run_rows};
    size_t fields = worker->source->field_count;
    worker->sinks = calloc(fields, sizeof *worker->sinks);
    worker->sink_pointers = calloc(fields, sizeof *worker->sink_pointers);
    worker->samples = calloc(worker->run_rows, sizeof *worker->samples);
    if (!worker->sinks || !worker->sink_pointers || !worker->samples)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < fields; i++) {
        PF_TRY(pf_sink_init(&worker->sinks[i], work->layout, i, &work->stop, error));
        worker->sink_pointers[i] = &worker->sinks[i].sink;
    }
    PF_TRY(pf_source_create_reader(worker->source, &worker->reader, error));
    worker->measurer = (pf_measurer){worker->source, worker->reader, .context = &worker->context};
    return PINFEED_OK;
}

void pf_worker_destroy(pf_worker *worker) {
    if (!worker)
        return;
    pf_source_destroy_reader(worker->source, worker->reader);
    for (size_t i = 0; worker->sinks && i < worker->source->field_count; i++)
        pf_sink_clear(&worker->sinks[i]);
    pf_measurer_clear(&worker->measurer);
    free(worker->sinks);
    free(worker->sink_pointers);
    free(worker->samples);
    free(worker);
}

static pinfeed_status read_samples(pf_worker *worker, const pf_sample *samples, size_t count) {
    pf_request request = {samples, count, worker->sink_pointers, &worker->context};
    return pf_source_read(worker->source, worker->reader, &request, &worker->error);
}

static void write_zero_row(pf_worker *worker, pf_slot *slot, uint32_t row) {
    slot->indices[row] = -1;
    slot->padding[row] = slot->blank[row] = true;
    for (size_t i = 0; i < worker->source->field_count; i++) {
        pf_sink *sink = worker->sink_pointers[i];
        const pf_plan *plan = worker->sinks[i].plan;
        void *bytes = sink->open(sink, row, 0, 0);
        if (plan->description.kind == PINFEED_FIELD_DENSE)
            memset(bytes, 0, plan->input_row_bytes);
        sink->close(sink, row);
    }
}

static pinfeed_status read_stream(pf_worker *worker, pf_job *job) {
    pinfeed_source *source = worker->source;
    pf_cursor start = job->slot->step.start;
    if (start.position == 0 && job->first_row == 0 && source->ops->restart)
        PF_TRY(source->ops->restart(source, start.epoch, &worker->error));
    for (; job->streamed < job->count; job->streamed++) {
        if (*worker->context.stop)
            return PINFEED_CANCELLED;
        pinfeed_status status = read_samples(worker, &worker->samples[job->streamed], 1);
        if (status == PINFEED_END && worker->order->last_batch == PINFEED_LAST_BATCH_PAD)
            for (uint32_t row = job->streamed; row < job->count; row++)
                write_zero_row(worker, job->slot, row);
        PF_TRY(status);
    }
    return PINFEED_OK;
}

static pinfeed_status measure(void *user, const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    pf_worker *worker = user;
    return pf_measure_leniently(&worker->measurer, worker->order->bucket_field, samples, count,
                                lengths, error);
}

/* Puts these rows' samples into the worker's own. */
static pinfeed_status find_samples(pf_worker *worker, pf_cursor start, uint32_t first_row,
                                   uint32_t count) {
    const pf_order *order = worker->order;
    if (order->buckets)
        return pf_buckets_samples(order->buckets, order, (pf_ruler){measure, worker}, start,
                                  first_row, count, worker->samples, &worker->error);
    pf_order_samples(order, &worker->keys, start, first_row, count, worker->samples);
    return PINFEED_OK;
}

static void hint_ahead(pf_worker *worker, const pf_job *job) {
    uint32_t step = PF_MIN(worker->run_rows, HINTS_BETWEEN_STOPS);
    for (uint32_t first = 0; first < job->hint_count && !*worker->context.stop; first += step) {
        uint32_t count = PF_MIN(step, job->hint_count - first);
        if (find_samples(worker, job->slot->step.start, job->hint_row + first, count) != PINFEED_OK)
            return;
        pf_source_hint(worker->source, worker->reader, worker->samples, count);
    }
}

static void write_index_field(pf_slot *slot, const pf_job *job) {
    int64_t *field = (int64_t *)pf_slot_staging(slot, slot->layout->index_field);
    for (uint32_t row = job->first_row; row < job->first_row + job->count; row++)
        field[row] = slot->padding[row] ? -1 : slot->indices[row];
}

static pinfeed_status read_rows(pf_worker *worker, pf_job *job) {
    const pf_order *order = worker->order;
    pf_slot *slot = job->slot;
    hint_ahead(worker, job);
    PF_TRY(find_samples(worker, slot->step.start, job->first_row, job->count));
    /* The worker that took these rows' hints may not have given them yet. */
    if (worker->source->traits.hints == PF_HINTS_ALWAYS)
        pf_source_hint(worker->source, worker->reader, worker->samples, job->count);
    for (uint32_t i = 0; i < job->count; i++) {
        uint32_t row = job->first_row + i;
        slot->indices[row] = worker->samples[i].index;
        slot->blank[row] = false;
        slot->padding[row] = pf_order_position(order, slot->step.start, row) >= order->length;
    }

    worker->lost_skip = false;
    pinfeed_status status = worker->source->length == PINFEED_LENGTH_UNKNOWN
                                ? read_stream(worker, job)
                                : read_samples(worker, worker->samples, job->count);
    if (slot->layout->index_field != PF_NO_FIELD)
        write_index_field(slot, job);
    for (size_t i = 0; status >= PINFEED_OK && i < worker->source->field_count; i++)
        PF_TRY(pf_sink_check(&worker->sinks[i], &worker->error));
    return worker->lost_skip ? PF_NO_MEMORY(&worker->error) : status;
}

/* Covers the fields that this job finished on the host. */
static void zero_blank_rows(const pf_job *job) {
    const pf_slot *slot = job->slot;
    const pf_layout *layout = slot->layout;
    for (uint32_t row = job->first_row; row < job->first_row + job->count; row++) {
        for (size_t i = 0; slot->blank[row] && i < layout->field_count; i++) {
            const pf_field_layout *field = &layout->fields[i];
            if (field->on_device || field->is_text || i == layout->index_field ||
                (field->heap_bytes > 0) != job->pads)
                continue;
            size_t row_bytes = job->pads ? slot->fields[i].tensor.bytes / slot->step.rows
                                         : field->largest.bytes / layout->rows;
            memset(pf_slot_staging(slot, i) + row * row_bytes, 0, row_bytes);
        }
    }
}

static bool reached_disk(pf_worker *worker) {
    uint64_t before = worker->disk_reads;
    worker->disk_reads = pf_disk_reads();
    return worker->disk_reads != before;
}

static void account(pf_worker *worker, pf_job *job) {
    uint64_t total = job->ended - job->started;
    pf_work_times *times = &job->times;
    job->reached_disk = total > DISK_SUSPICION_NS && reached_disk(worker);
    times->decode = worker->context.decode_ns;
    times->inflate = worker->context.inflate_ns;
    times->transform = worker->context.ops_ns;
    worker->context.decode_ns = worker->context.inflate_ns = worker->context.ops_ns = 0;
    for (size_t i = 0; i < worker->source->field_count; i++) {
        times->transform += worker->sinks[i].transform_ns;
        worker->sinks[i].transform_ns = 0;
    }
    /* Cheap samples are passed on where they lie, so a plan takes a mapped file's page faults.
     * Those are reading. */
    if (job->reached_disk && !worker->source->traits.costly_samples)
        times->transform = 0;
    /* A chunk or a group of rows may be fetched in the time that is put down to inflating it. */
    uint64_t untimed = total - PF_MIN(total, times->decode + times->inflate + times->transform +
                                                 worker->context.blocked_ns);
    times->inflate -= PF_MIN(times->inflate, times->network - PF_MIN(times->network, untimed));
    uint64_t known = times->decode + times->inflate + times->transform + worker->context.blocked_ns;
    worker->context.blocked_ns = 0;
    times->read = total - PF_MIN(total, known);
    if (job->reached_disk || worker->source->traits.hints == PF_HINTS_ALWAYS)
        times->storage = times->read;
    job->image_cache = worker->context.image_cache;
}

void pf_worker_run(pf_worker *worker, pf_job *job) {
    worker->job = job;
    job->error = &worker->error;
    job->started = pf_now();
    /* Decoding loses more to a lower clock than the resize and the plan gain from wider vectors. */
    pf_cpu_keep_clock(worker->source->traits.encoded_bytes &&
                      worker->context.image_cache != PF_CACHE_ON);
    for (size_t i = 0; i < worker->source->field_count; i++)
        pf_sink_aim(&worker->sinks[i], job->slot, job->first_row, job->count);
    if (job->pads) {
        for (size_t i = 0; i < worker->source->field_count; i++)
            if (job->slot->fields[i].heap && worker->sinks[i].staging)
                pf_sink_pad_rows(&worker->sinks[i], job->first_row, job->count);
    } else {
        uint64_t waited = pf_fetch_wait();
        pf_hint_as(worker->hinter);
        job->status = read_rows(worker, job);
        pf_hint_as(NULL);
        job->times.network = pf_fetch_wait() - waited;
    }
    pf_finish_stores();
    if (job->slot->layout->tail && job->pads)
        pf_patch_batch(job->slot, job->first_row, job->count);
    else if (job->slot->layout->tail && job->status == PINFEED_OK && !*worker->context.stop)
        job->status = pf_patch_rows(job->slot, worker->samples, job->count, &worker->error);
    if (job->slot->layout->may_blank_rows)
        zero_blank_rows(job);
    job->ended = pf_now();
    if (job->pads)
        job->times.transform = job->ended - job->started;
    else
        account(worker, job);
    pf_cpu_keep_clock(false);
    worker->job = NULL;
}
