/* The half of a layout that depends on the device: the transfer mode, where each plan runs, and
 * which fields share a buffer. */
#include "loader/layout.h"

#include "base/error.h"
#include "base/util.h"
#include "device/device.h"

#include <stdlib.h>

enum {
    FIELD_ALIGNMENT = 512, /* lets a consumer make a sub-buffer of a packed field */
    /* Below this, one write is cheaper than an unmap and a map. */
    SMALLEST_MAPPED_BATCH = 256 << 10,
    CACHED_BYTES = 24 << 20
};

static uint64_t output_bytes(const pf_layout *layout) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < layout->column_count; i++)
        bytes += layout->columns[i].largest.bytes;
    return bytes;
}

static pinfeed_status choose_transfer(pf_layout *layout, const pinfeed_loader_options *options,
                                      pinfeed_error *error) {
    const pinfeed_device_info *info = pinfeed_device_get_info(layout->device);
    bool coherent = pinfeed_device_flags(layout->device) & PINFEED_BACKEND_COHERENT;
    layout->blocking = options->non_blocking == PINFEED_OFF;
    if (options->transfer == PINFEED_TRANSFER_AUTO)
        layout->zero_copy = info->auto_transfer == PINFEED_TRANSFER_ZERO_COPY &&
                            !layout->blocking && options->pin_memory != PINFEED_OFF &&
                            !layout->output_count &&
                            (coherent || output_bytes(layout) >= SMALLEST_MAPPED_BATCH);
    else
        layout->zero_copy = options->transfer == PINFEED_TRANSFER_ZERO_COPY;
    if (layout->zero_copy && !pf_device_shares_memory(layout->device))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "zero-copy needs unified memory, which %s (%s) does not have; use the "
                       "transfer mode staged or auto",
                       info->string, info->name);
    layout->maps = layout->zero_copy && !coherent;
    layout->copies_on_cpu = !layout->zero_copy && info->type == PINFEED_DEVICE_CPU;
    layout->pinned = options->pin_memory != PINFEED_OFF && info->pinned_memory;
    return PINFEED_OK;
}

static pinfeed_status offer_plans(pf_layout *layout, pinfeed_switch wish, pinfeed_error *error) {
    /* A CPU device would run the plan on the same cores, in a second pass over memory. */
    bool host_is_faster =
        layout->zero_copy && pinfeed_device_get_info(layout->device)->type <= PINFEED_DEVICE_CPU;
    if (!layout->backend->prepare_plan || wish == PINFEED_OFF ||
        (wish == PINFEED_AUTO && host_is_faster))
        return PINFEED_OK;
    for (size_t i = 0; i < layout->column_count; i++) {
        pf_column *column = &layout->columns[i];
        if (!column->plan || column->plan->identity || !column->largest.bytes)
            continue;
        pinfeed_status status = layout->backend->prepare_plan(
            layout->handle, &column->plan->description, &column->prepared, error);
        if (status == PINFEED_OK)
            column->on_device = layout->has_device_plans = true;
        else if (status != PINFEED_ERROR_UNSUPPORTED)
            return status;
    }
    return PINFEED_OK;
}

static bool has_extents(const pf_column *column) {
    return column->plan && column->plan->description.kind != PINFEED_FIELD_DENSE;
}

static size_t input_bytes(const pf_column *column, uint32_t rows) {
    size_t row_bytes = column->plan->input_row_bytes;
    return has_extents(column)
               ? pf_extent_table_bytes(rows) + rows * pf_round_up(row_bytes, PF_ROW_ALIGNMENT)
               : rows * row_bytes;
}

static void place(pf_layout *layout, size_t index, size_t part_index) {
    pf_column *column = &layout->columns[index];
    pf_part *part = &layout->parts[part_index];
    column->part = part_index;
    column->offset = pf_round_up(part->bytes, FIELD_ALIGNMENT);
    part->bytes = column->offset + PF_MAX(column->staged_bytes, 1);
    part->last_column = index;
    part->outputs = column->on_device ? NULL : column->outputs;
}

/* An upload ends where its last column does, so a column whose length varies must come last. */
static void assign_parts(pf_layout *layout, bool pack) {
    size_t shared = PF_NO_COLUMN;
    for (int varying = 0; varying <= 1; varying++) {
        for (size_t i = 0; i < layout->column_count; i++) {
            const pf_column *column = &layout->columns[i];
            if ((column->heap_bytes || (column->on_device && has_extents(column))) != varying)
                continue;
            bool may_share = pack && (column->on_device || !column->outputs);
            if (may_share && shared == PF_NO_COLUMN)
                shared = layout->part_count++;
            place(layout, i, may_share ? shared : layout->part_count++);
            if (may_share && varying)
                shared = PF_NO_COLUMN;
        }
    }
}

static pinfeed_status measure(pf_layout *layout, pinfeed_error *error) {
    uint64_t largest_buffer = 0;
    uint64_t host_bytes = (uint64_t)layout->rows * (sizeof(int64_t) + 2 * sizeof(bool));
    for (size_t i = 0; i < layout->part_count; i++) {
        const pf_part *part = &layout->parts[i];
        layout->staging_bytes += part->bytes;
        layout->device_bytes += part->outputs ? 0 : part->bytes;
        host_bytes += layout->zero_copy ? 0 : part->bytes;
        largest_buffer = PF_MAX(largest_buffer, part->bytes);
    }
    for (size_t i = 0; i < layout->column_count; i++) {
        const pf_column *column = &layout->columns[i];
        host_bytes += column->heap_bytes;
        if (column->on_device && !column->outputs) {
            layout->device_bytes += column->largest.bytes;
            largest_buffer = PF_MAX(largest_buffer, column->largest.bytes);
        }
    }
    layout->slot_bytes = host_bytes + layout->device_bytes;

    const pinfeed_device_info *info = pinfeed_device_get_info(layout->device);
    layout->stays_cached = layout->copies_on_cpu || (info->type <= PINFEED_DEVICE_CPU &&
                                                     layout->staging_bytes <= CACHED_BYTES / 2);
    bool one_too_large = info->max_buffer_bytes && largest_buffer > info->max_buffer_bytes;
    if (one_too_large || (info->memory_bytes && layout->device_bytes > info->memory_bytes))
        return PF_FAIL(
            error, PINFEED_ERROR_MEMORY,
            "%s (%s) cannot hold a batch of %u rows: it needs %s, and the device's %s "
            "is %s; use a smaller batch size",
            info->string, info->name, layout->rows,
            pf_size_text(one_too_large ? largest_buffer : layout->device_bytes).text,
            one_too_large ? "largest buffer" : "memory",
            pf_size_text(one_too_large ? info->max_buffer_bytes : info->memory_bytes).text);
    return PINFEED_OK;
}

pinfeed_status pf_layout_attach(pf_layout *layout, pinfeed_device *device,
                                const pinfeed_loader_options *options, pinfeed_error *error) {
    layout->device = pinfeed_device_retain(device);
    layout->backend = pinfeed_device_backend(device);
    layout->handle = pinfeed_device_handle(device);
    layout->parts = calloc(layout->column_count, sizeof *layout->parts);
    if (!layout->parts)
        return PF_NO_MEMORY(error);
    PF_TRY(choose_transfer(layout, options, error));
    PF_TRY(offer_plans(layout, options->device_transforms, error));

    uint64_t packed_bytes = 0;
    size_t longest_device_row = 0;
    for (size_t i = 0; i < layout->column_count; i++) {
        pf_column *column = &layout->columns[i];
        column->staged_bytes =
            column->on_device ? input_bytes(column, layout->rows) : column->largest.bytes;
        if (!column->on_device && column->plan &&
            column->plan->description.kind == PINFEED_FIELD_RAGGED) {
            column->heap_bytes = input_bytes(column, layout->rows);
            layout->has_heaps = true;
        }
        packed_bytes += column->staged_bytes + FIELD_ALIGNMENT;
        if (column->on_device)
            longest_device_row = PF_MAX(longest_device_row, column->largest.bytes / layout->rows);
    }
    if (layout->may_blank_rows && longest_device_row &&
        !(layout->zero_row = calloc(longest_device_row, 1)))
        return PF_NO_MEMORY(error);
    uint64_t largest_buffer = pinfeed_device_get_info(device)->max_buffer_bytes;
    assign_parts(layout,
                 options->pack_fields && (!largest_buffer || packed_bytes <= largest_buffer));
    return measure(layout, error);
}

bool pf_layout_fits_cache(const pf_layout *layout, uint32_t slots) {
    return layout->copies_on_cpu ||
           (layout->stays_cached && slots * layout->staging_bytes <= CACHED_BYTES);
}

void pf_layout_detach(pf_layout *layout) {
    for (size_t i = 0; i < layout->column_count; i++) {
        pf_column *column = &layout->columns[i];
        if (column->on_device)
            layout->backend->destroy_plan(layout->handle, column->prepared);
        column->on_device = false;
        column->heap_bytes = 0;
    }
    free(layout->parts);
    free(layout->zero_row);
    pinfeed_device_release(layout->device);
    *layout = (pf_layout){.rows = layout->rows,
                          .columns = layout->columns,
                          .column_count = layout->column_count,
                          .index_column = layout->index_column,
                          .may_blank_rows = layout->may_blank_rows,
                          .output_count = layout->output_count};
}
