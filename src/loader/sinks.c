#include "loader/sinks.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/thread.h"
#include "base/util.h"
#include "loader/tuning.h"
#include "pipeline/plan/sparse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPARSE_ENTRY_BYTES = sizeof(float) + sizeof(uint32_t),
    /* Reading the clock for every shorter row would cost more than 1%. */
    TIMED_ROW_BYTES = 256 << 10,
    SHORT_ROW_SAMPLING = 61,
    ROWS_TOUCHED = 8,
    ROW_START_BYTES = 6 * PF_CACHE_LINE
};

static pf_slot_sink *self_of(pf_sink *sink) {
    return (pf_slot_sink *)sink;
}

/* Any row of a mapped file may wait for a disk. */
static bool is_stopped(const pf_slot_sink *self) {
    return atomic_load_explicit(self->stop, memory_order_relaxed);
}

static uint8_t *row_address(const pf_slot_sink *self, uint32_t row) {
    return self->staging + row * self->row_bytes;
}

static const uint8_t *sample_address(const void *base, size_t stride, const pf_sample *sample) {
    return (const uint8_t *)base + (size_t)sample->index * stride;
}

/* A shuffled row is a miss in the cache and in the TLB, which can overlap the rows before it. A
 * miss in the TLB stalls even a prefetch, so those of several rows are taken together. */
static inline void prefetch_ahead(const void *base, size_t stride, const pf_sample *samples,
                                  size_t at, size_t count) {
    at += 2;
    for (size_t i = at; at % ROWS_TOUCHED == 2 && i < PF_MIN(at + ROWS_TOUCHED, count); i++)
        __builtin_prefetch(sample_address(base, stride, &samples[i]));
    for (size_t i = PF_CACHE_LINE; at < count && i < PF_MIN(stride, ROW_START_BYTES);
         i += PF_CACHE_LINE)
        __builtin_prefetch(sample_address(base, stride, &samples[at]) + i, 0, 2);
}

/* 0 after the last sample. */
static uintptr_t next_address(const void *base, size_t stride, const pf_sample *samples, size_t at,
                              size_t count) {
    return at + 1 < count ? (uintptr_t)sample_address(base, stride, &samples[at + 1]) : 0;
}

/* Returns 0 for a row that is not timed. */
static uint64_t start_timing(pf_slot_sink *self) {
    bool timed = self->row_bytes >= TIMED_ROW_BYTES || ++self->rows_seen % SHORT_ROW_SAMPLING == 0;
    return timed ? pf_now() : 0;
}

static void stop_timing(pf_slot_sink *self, uint64_t start) {
    if (start)
        self->transform_ns +=
            (pf_now() - start) * (self->row_bytes >= TIMED_ROW_BYTES ? 1 : SHORT_ROW_SAMPLING);
}

/* Keeps the first value that the plan would change, for pf_sink_check(). */
static void find_misfit(pf_slot_sink *self, uint32_t row, const void *values, size_t pixels) {
    const pinfeed_plan *about = &self->plan->description;
    size_t count = pixels * about->channels;
    size_t at = pf_find_misfit(about->output_dtype, values, about->input_dtype, count);
    if (at < count && !self->misfit) {
        self->misfit = pf_load_integer(values, about->input_dtype, at);
        self->misfit_row = row;
    }
}

pinfeed_status pf_sink_check(const pf_slot_sink *sink, pinfeed_error *error) {
    if (!sink->misfit)
        return PINFEED_OK;
    const pinfeed_plan *about = &sink->plan->description;
    bool is_negative = sink->misfit < 0 && about->input_dtype == PINFEED_INT64;
    return PF_FAIL(
        error, PINFEED_ERROR_DATA,
        "sample %" PRId64 ": the field \"%s\" has the value %s%" PRIu64
        ", which %s cannot hold; %s",
        sink->slot->indices[sink->misfit_row], sink->slot->layout->fields[sink->field].largest.name,
        is_negative ? "-" : "", is_negative ? -(uint64_t)sink->misfit : (uint64_t)sink->misfit,
        pinfeed_dtype_name(about->output_dtype),
        about->output_dtype == PINFEED_INT32 ? "use `dtype=int64`" : "load it as it is stored");
}

/* Dense rows that are staged as they are. */

static void copy_put(pf_sink *sink, uint32_t row, const void *bytes) {
    pf_slot_sink *self = self_of(sink);
    if (self->row_bytes)
        pf_copy_row(row_address(self, row), bytes, self->row_bytes, 0, self->output.streaming);
}

static inline void gather_words(const pf_slot_sink *self, const void *base, size_t stride,
                                const pf_sample *samples, size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++)
        memcpy(self->staging + samples[i].row * bytes, sample_address(base, stride, &samples[i]),
               bytes);
}

static void copy_gather(pf_sink *sink, const void *base, size_t stride, const pf_sample *samples,
                        size_t count) {
    pf_slot_sink *self = self_of(sink);
    switch (self->row_bytes) {
    case 0: return;
    case 1: gather_words(self, base, stride, samples, count, 1); return;
    case 4: gather_words(self, base, stride, samples, count, 4); return;
    case 8: gather_words(self, base, stride, samples, count, 8); return;
    default: break;
    }
    for (size_t i = 0; i < count && !is_stopped(self); i++) {
        prefetch_ahead(base, stride, samples, i, count);
        pf_copy_row(row_address(self, samples[i].row), sample_address(base, stride, &samples[i]),
                    self->row_bytes, next_address(base, stride, samples, i, count),
                    self->output.streaming);
    }
}

static void *copy_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)height, (void)width;
    return row_address(self_of(sink), row);
}

static void close_nothing(pf_sink *sink, uint32_t row) {
    (void)sink, (void)row;
}

/* Dense rows whose plan runs on the host. */

static void transform_row(pf_slot_sink *self, uint32_t row, const void *bytes) {
    const pinfeed_plan *description = &self->plan->description;
    if (self->plan->narrows)
        find_misfit(self, row, bytes, description->height * description->width);
    self->output.bytes = row_address(self, row);
    pf_plan_run_row(self->plan, bytes, description->height, description->width, &self->output);
}

static void transform_put(pf_sink *sink, uint32_t row, const void *bytes) {
    uint64_t start = start_timing(self_of(sink));
    transform_row(self_of(sink), row, bytes);
    stop_timing(self_of(sink), start);
}

static void transform_gather(pf_sink *sink, const void *base, size_t stride,
                             const pf_sample *samples, size_t count) {
    pf_slot_sink *self = self_of(sink);
    uint64_t start = pf_now();
    for (size_t i = 0; i < count && !is_stopped(self); i++) {
        prefetch_ahead(base, stride, samples, i, count);
        uintptr_t next = next_address(base, stride, samples, i, count);
        self->output.next[0] = (pf_upcoming){next, next ? self->plan->input_row_bytes : 0};
        transform_row(self, samples[i].row, sample_address(base, stride, &samples[i]));
    }
    self->transform_ns += pf_now() - start;
}

static void *transform_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row, (void)height, (void)width;
    return self_of(sink)->row_scratch;
}

static void transform_close(pf_sink *sink, uint32_t row) {
    transform_put(sink, row, self_of(sink)->row_scratch);
}

/* Ragged rows, sequences and CSR rows, packed behind their extent table in the order that they
 * arrive. */

static uint8_t *reserve(pf_slot_sink *self, uint32_t row, uint32_t height, uint32_t width,
                        size_t bytes) {
    uint8_t *table = pf_slot_extents(self->slot, self->field);
    size_t offset =
        atomic_fetch_add_explicit(&self->slot->fields[self->field].used,
                                  pf_round_up(bytes, PF_ROW_ALIGNMENT), memory_order_relaxed);
    ((pinfeed_row_extent *)table)[row] = (pinfeed_row_extent){offset, height, width};
    return table + offset;
}

static void write_size(const pf_slot_sink *self, uint32_t row, uint64_t height, uint64_t width) {
    size_t field = self->slot->layout->fields[self->field].size_field;
    int32_t size[] = {(int32_t)height, (int32_t)width};
    size_t bytes = self->plan->item_width ? sizeof *size : sizeof size;
    memcpy(pf_slot_staging(self->slot, field) + row * bytes, size, bytes);
}

static void *ragged_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    pf_slot_sink *self = self_of(sink);
    const pinfeed_plan *description = &self->plan->description;
    write_size(self, row, height, width);
    if (self->plan->item_width) {
        width = height * (uint32_t)self->plan->item_width;
        height = 1;
    }
    return reserve(self, row, height, width,
                   description->channels * pinfeed_dtype_size(description->input_dtype) * height *
                       width);
}

static void narrowed_close(pf_sink *sink, uint32_t row) {
    pf_slot_sink *self = self_of(sink);
    const uint8_t *table = pf_slot_extents(self->slot, self->field);
    pinfeed_row_extent extent = ((const pinfeed_row_extent *)table)[row];
    find_misfit(self, row, table + extent.offset, (size_t)extent.height * extent.width);
}

/* Images whose last actions run on the device, as records that are packed in the same way. A source
 * that runs no ops still gives finished rows. */

static void *open_record(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width,
                         const pf_record *record, size_t bytes) {
    pf_slot_sink *self = self_of(sink);
    if (self->plan->description.kind == PINFEED_FIELD_RAGGED)
        write_size(self, row, height, width);
    pf_batch_passes_add(&self->slot->fields[self->field].passes, record);
    return reserve(self, row, height, width, bytes);
}

static void *finished_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    pf_form form = sink->deferral->output;
    if (self_of(sink)->plan->description.kind == PINFEED_FIELD_RAGGED)
        form.size = (pf_extent){width, height};
    return pf_defer_nothing(sink, row, form.size, form.type.channels);
}

static void finished_put(pf_sink *sink, uint32_t row, const void *bytes) {
    memcpy(finished_open(sink, row, 0, 0), bytes, self_of(sink)->plan->input_row_bytes);
}

void pf_sink_pad_rows(pf_slot_sink *sink, uint32_t first_row, uint32_t count) {
    const pf_slot_field *field = &sink->slot->fields[sink->field];
    const pinfeed_row_extent *extents = (const pinfeed_row_extent *)field->heap;
    size_t row_bytes = field->tensor.bytes / sink->slot->step.rows;
    sink->output.height = field->height;
    sink->output.width = field->width;
    for (uint32_t row = first_row; row_bytes && row < first_row + count; row++) {
        sink->output.bytes = sink->staging + row * row_bytes;
        pf_plan_run_row(sink->plan, field->heap + extents[row].offset, extents[row].height,
                        extents[row].width, &sink->output);
    }
}

static pinfeed_status put_sparse(pf_sink *sink, uint32_t row, const pf_sparse_row *sparse,
                                 pinfeed_error *error) {
    pf_slot_sink *self = self_of(sink);
    if (is_stopped(self))
        return PF_FAIL(error, PINFEED_CANCELLED, "the read was cancelled");
    size_t most = self->plan->input_row_bytes / SPARSE_ENTRY_BYTES;
    if (sparse->count > most)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the row has %zu stored values, but none had more than %zu when the data "
                       "was opened; it must not change while it is read",
                       sparse->count, most);
    pf_clean_row clean;
    PF_TRY(pf_sparse_clean(sparse->values, sparse->value_dtype, sparse->columns,
                           sparse->column_dtype, sparse->count, self->plan->description.channels,
                           self->row_scratch, &clean, error));
    if (self->slot->layout->fields[self->field].on_device) {
        uint8_t *to =
            reserve(self, row, 1, (uint32_t)clean.count, clean.count * SPARSE_ENTRY_BYTES);
        size_t half = clean.count * sizeof(float);
        pf_copy_row(to, clean.values, half, sparse->next[0].start, false);
        pf_copy_row(to + half, clean.columns, half, sparse->next[1].start, false);
        return PINFEED_OK;
    }
    uint64_t start = start_timing(self);
    self->output.bytes = row_address(self, row);
    memcpy(self->output.next, sparse->next, sizeof sparse->next);
    pf_plan_run_sparse(self->plan, clean.values, clean.columns, clean.count, &self->output);
    stop_timing(self, start);
    return PINFEED_OK;
}

pinfeed_status pf_sink_init(pf_slot_sink *sink, const pf_layout *layout, size_t field,
                            const atomic_bool *stop, pinfeed_error *error) {
    const pf_plan *plan = layout->fields[field].plan;
    bool on_host = !layout->fields[field].on_device && !plan->identity;
    size_t row_scratch_bytes = 0;
    *sink = (pf_slot_sink){.plan = plan,
                           .stop = stop,
                           .field = field,
                           .row_bytes = on_host ? plan->output_row_bytes : plan->input_row_bytes,
                           .output = {.height = plan->output_height, .width = plan->output_width}};
    if (layout->fields[field].ops) {
        sink->sink = (pf_sink){finished_put,
                               pf_gather_by_putting,
                               finished_open,
                               close_nothing,
                               .deferral = pf_device_ops_deferral(layout->fields[field].ops),
                               .open_record = open_record};
    } else if (plan->description.kind == PINFEED_FIELD_CSR) {
        sink->sink = (pf_sink){.put_sparse = put_sparse};
        row_scratch_bytes = pf_sparse_scratch_bytes(plan->input_row_bytes / SPARSE_ENTRY_BYTES);
    } else if (plan->description.kind == PINFEED_FIELD_RAGGED) {
        sink->sink =
            (pf_sink){.open = ragged_open, .close = plan->narrows ? narrowed_close : close_nothing};
    } else if (on_host) {
        sink->sink =
            (pf_sink){transform_put, transform_gather, transform_open, .close = transform_close};
        row_scratch_bytes = plan->input_row_bytes;
    } else {
        sink->sink = (pf_sink){copy_put, copy_gather, copy_open, .close = close_nothing};
    }
    sink->sink.pad_value = plan->pad_value;
    sink->row_scratch = pf_alloc_aligned(row_scratch_bytes);
    sink->output.scratch = pf_alloc_aligned(on_host ? plan->scratch_bytes : 0);
    return sink->row_scratch && sink->output.scratch ? PINFEED_OK : PF_NO_MEMORY(error);
}

void pf_sink_clear(pf_slot_sink *sink) {
    free(sink->row_scratch);
    free(sink->output.scratch);
}

void pf_sink_aim(pf_slot_sink *sink, pf_slot *slot, uint32_t first_row, uint32_t count) {
    const pinfeed_plan *description = &sink->plan->description;
    sink->slot = slot;
    sink->misfit = 0;
    sink->sink.takes_packets =
        slot->offers_packets && sink->sink.deferral && sink->sink.deferral->decodes;
    sink->output.streaming = pf_tuning_streams_row(slot, sink->row_bytes);
    sink->staging = pf_slot_staging(slot, sink->field);
    if (description->kind == PINFEED_FIELD_DENSE &&
        slot->layout->fields[sink->field].size_field != PF_NO_FIELD)
        for (uint32_t row = first_row; row < first_row + count; row++)
            write_size(sink, row, description->height, description->width);
}
