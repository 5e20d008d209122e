/* A slot's memory and shapes. */
#include "loader/slot.h"

#include "base/error.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

static pinfeed_status allocate_part(const pf_layout *layout, const pf_part *plan, uint32_t number,
                                    pf_slot_part *part, pinfeed_error *error) {
    const pinfeed_backend *backend = layout->backend;
    void *handle;
    void *address;
    if (layout->zero_copy) {
        PF_TRY(backend->alloc_shared(layout->handle, plan->bytes, &handle, &address, error));
        *part = (pf_slot_part){.buffer = handle, .address = address};
        return PINFEED_OK;
    }
    if (plan->outputs)
        handle = pinfeed_buffer_handle(plan->outputs[number]);
    else
        PF_TRY(backend->alloc_buffer(layout->handle, plan->bytes, &handle, error));
    part->buffer = handle;
    if (layout->pinned) {
        PF_TRY(backend->alloc_pinned(layout->handle, plan->bytes, &handle, &address, error));
        part->pinned = handle;
    } else if (!(address = pf_alloc_aligned(plan->bytes))) {
        return PF_NO_MEMORY(error);
    }
    part->address = address;
    return PINFEED_OK;
}

static void free_part(const pf_layout *layout, const pf_part *plan, const pf_slot_part *part) {
    if (!part->buffer)
        return;
    if (layout->zero_copy) {
        layout->backend->free_shared(layout->handle, part->buffer, part->address);
        return;
    }
    if (part->pinned)
        layout->backend->free_pinned(layout->handle, part->pinned, part->address);
    else
        free(part->address);
    if (!plan->outputs)
        layout->backend->free_buffer(layout->handle, part->buffer);
}

static pinfeed_status allocate_column(pf_slot *slot, size_t index, uint32_t number,
                                      pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    const pf_column *plan = &layout->columns[index];
    pf_slot_column *column = &slot->columns[index];
    if (plan->heap_bytes && !(column->heap = pf_alloc_aligned(plan->heap_bytes)))
        return PF_NO_MEMORY(error);
    column->tensor = plan->largest;
    if (plan->plan) {
        column->height = plan->plan->output_height;
        column->width = plan->plan->output_width;
    }
    if (!plan->on_device) {
        column->tensor.handle = slot->parts[plan->part].buffer;
        column->tensor.offset = plan->offset;
    } else if (plan->outputs) {
        column->tensor.handle = pinfeed_buffer_handle(plan->outputs[number]);
    } else {
        PF_TRY(layout->backend->alloc_buffer(layout->handle, plan->largest.bytes,
                                             &column->tensor.handle, error));
        column->output = column->tensor.handle;
    }
    return PINFEED_OK;
}

static pinfeed_status allocate(pf_slot *slot, uint32_t number, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    slot->parts = calloc(layout->part_count, sizeof *slot->parts);
    slot->columns = calloc(layout->column_count, sizeof *slot->columns);
    size_t plan_commands = layout->column_count * (layout->zero_row ? (size_t)layout->rows + 1 : 1);
    slot->commands = calloc(layout->part_count + plan_commands, sizeof *slot->commands);
    slot->blank = calloc(layout->rows, sizeof *slot->blank);
    slot->indices = calloc(layout->rows, sizeof *slot->indices);
    slot->padding = calloc(layout->rows, sizeof *slot->padding);
    if (!slot->parts || !slot->columns || !slot->commands || !slot->indices || !slot->padding ||
        !slot->blank)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < layout->part_count; i++)
        PF_TRY(allocate_part(layout, &layout->parts[i], number, &slot->parts[i], error));
    for (size_t i = 0; i < layout->column_count; i++)
        PF_TRY(allocate_column(slot, i, number, error));
    slot->info = (pinfeed_batch_info){.indices = slot->indices,
                                      .padding = slot->padding,
                                      .field_count = layout->column_count,
                                      .device = layout->device};
    return PINFEED_OK;
}

pinfeed_status pf_slot_create(pinfeed_loader *loader, const pf_layout *layout, uint32_t number,
                              pf_slot **out, pinfeed_error *error) {
    pf_slot *slot = calloc(1, sizeof *slot);
    if (!slot)
        return PF_NO_MEMORY(error);
    slot->loader = loader;
    slot->layout = layout;
    pinfeed_status status = allocate(slot, number, error);
    if (status != PINFEED_OK) {
        pf_slot_destroy(slot);
        pf_error_prefix(error, "cannot allocate %s for a batch",
                        pf_size_text(layout->slot_bytes).text);
        if (status == PINFEED_ERROR_MEMORY)
            pf_error_append(error, "; use a smaller batch size or less prefetch");
        return status;
    }
    *out = slot;
    return PINFEED_OK;
}

void pf_slot_destroy(pf_slot *slot) {
    const pf_layout *layout = slot->layout;
    pf_slot_forget_commands(slot);
    pf_slot_forget_skips(slot);
    if (slot->fence)
        layout->backend->release_event(layout->handle, slot->fence);
    for (size_t i = 0; slot->columns && i < layout->column_count; i++) {
        if (slot->columns[i].output)
            layout->backend->free_buffer(layout->handle, slot->columns[i].output);
        free(slot->columns[i].heap);
    }
    for (size_t i = 0; slot->parts && i < layout->part_count; i++)
        free_part(layout, &layout->parts[i], &slot->parts[i]);
    free(slot->parts);
    free(slot->columns);
    free(slot->commands);
    free(slot->indices);
    free(slot->padding);
    free(slot->blank);
    free(slot);
}

void pf_slot_forget_skips(pf_slot *slot) {
    while (slot->skips) {
        pf_skip *skip = slot->skips;
        slot->skips = skip->next;
        free(skip);
    }
}

void pf_slot_begin(pf_slot *slot, const pf_step *step) {
    slot->state = PF_SLOT_READING;
    slot->step = *step;
    slot->discarded = false;
    slot->error.status = PINFEED_OK;
    pf_slot_forget_skips(slot);
    for (size_t i = 0; i < slot->layout->column_count; i++)
        atomic_store_explicit(&slot->columns[i].used, pf_extent_table_bytes(step->rows),
                              memory_order_relaxed);
}

static void fit_largest_row(pf_slot *slot, size_t index) {
    const pf_plan *plan = slot->layout->columns[index].plan;
    const pinfeed_row_extent *extents = (const pinfeed_row_extent *)pf_slot_extents(slot, index);
    pf_slot_column *column = &slot->columns[index];
    uint32_t height = 0;
    uint32_t width = 0;
    for (uint32_t row = 0; row < slot->step.rows; row++) {
        height = PF_MAX(height, extents[row].height);
        width = PF_MAX(width, extents[row].width);
    }
    column->height = pf_round_up(height, plan->pad_divisor);
    column->width = pf_round_up(width, plan->pad_divisor);
    size_t height_axis = plan->description.channels_first ? 2 : 1;
    column->tensor.shape[height_axis] = (int64_t)column->height;
    column->tensor.shape[height_axis + 1] = (int64_t)column->width;
}

void pf_slot_settle(pf_slot *slot) {
    const pf_layout *layout = slot->layout;
    uint32_t rows = slot->step.rows;
    for (size_t i = 0; i < layout->column_count; i++) {
        const pf_plan *plan = layout->columns[i].plan;
        pinfeed_tensor *tensor = &slot->columns[i].tensor;
        if (plan && plan->description.kind == PINFEED_FIELD_RAGGED)
            fit_largest_row(slot, i);
        tensor->shape[0] = rows;
        tensor->bytes = pinfeed_dtype_size(tensor->dtype);
        for (uint32_t axis = 0; axis < tensor->ndim; axis++)
            tensor->bytes *= (size_t)tensor->shape[axis];
    }
    uint32_t padding = 0;
    for (uint32_t row = 0; row < rows; row++)
        padding += slot->padding[row];
    slot->info.epoch = slot->step.start.epoch;
    slot->info.position = slot->step.start.position;
    slot->info.rows = rows;
    slot->info.samples = rows - padding;
}
