/* A slot's commands on the device. Each keeps its event until it is seen complete, because a queue
 * may carry on past a failed command. */
#include "loader/slot.h"

#include "base/error.h"
#include "device/device.h"

static void *record(pf_slot *slot, void *event, bool is_kernel) {
    if (event)
        slot->commands[slot->command_count++] = (pf_command){event, is_kernel};
    return event;
}

static pinfeed_status flush(const pf_layout *layout, void *queue, pinfeed_error *error) {
    return layout->backend->flush ? layout->backend->flush(layout->handle, queue, error)
                                  : PINFEED_OK;
}

static size_t filled_bytes(const pf_slot *slot, size_t part) {
    size_t last = slot->layout->parts[part].last_column;
    const pf_column *column = &slot->layout->columns[last];
    if (!column->on_device)
        return column->offset + slot->columns[last].tensor.bytes;
    if (column->plan->description.kind == PINFEED_FIELD_DENSE)
        return column->offset + slot->step.rows * column->plan->input_row_bytes;
    return column->offset + slot->columns[last].used;
}

static pinfeed_status upload(pf_slot *slot, void *queue, void **last, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    for (size_t i = 0; i < layout->part_count; i++) {
        pf_slot_part *part = &slot->parts[i];
        size_t bytes = filled_bytes(slot, i);
        void *done = NULL;
        if (layout->maps) {
            PF_TRY(layout->backend->unmap(layout->handle, queue, part->buffer, part->address, &done,
                                          error));
            part->address = NULL;
        } else if (!layout->zero_copy && bytes) {
            PF_TRY(layout->backend->write(layout->handle, queue, part->buffer, 0, part->address,
                                          bytes, layout->blocking, &done, error));
            slot->uploaded_bytes += bytes;
        }
        if (record(slot, done, false))
            *last = done;
    }
    return PINFEED_OK;
}

static pinfeed_status zero_blank_rows(pf_slot *slot, const pinfeed_tensor *tensor, void *queue,
                                      void **last, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    size_t row_bytes = tensor->bytes / slot->step.rows;
    for (uint32_t row = 0; layout->zero_row && row < slot->step.rows; row++) {
        void *done = NULL;
        if (slot->blank[row])
            PF_TRY(layout->backend->write(layout->handle, queue, tensor->handle, row * row_bytes,
                                          layout->zero_row, row_bytes, layout->blocking, &done,
                                          error));
        if (record(slot, done, false))
            *last = done;
    }
    return PINFEED_OK;
}

static pinfeed_status run_plans(pf_slot *slot, void *queue, void *uploaded, void **last,
                                pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    for (size_t i = 0; i < layout->column_count; i++) {
        const pf_column *column = &layout->columns[i];
        if (!column->on_device || !slot->columns[i].tensor.bytes)
            continue;
        pinfeed_plan_run run = {.struct_size = sizeof run,
                                .rows = slot->step.rows,
                                .input = slot->parts[column->part].buffer,
                                .input_offset = column->offset,
                                .output = slot->columns[i].tensor.handle,
                                .output_height = slot->columns[i].height,
                                .output_width = slot->columns[i].width,
                                .after = uploaded};
        void *done = NULL;
        PF_TRY(
            layout->backend->run_plan(layout->handle, queue, column->prepared, &run, &done, error));
        if (record(slot, done, true))
            *last = done;
        PF_TRY(zero_blank_rows(slot, &slot->columns[i].tensor, queue, last, error));
    }
    return PINFEED_OK;
}

/* What was enqueued before a failure must still start, or it could never be drained. */
static pinfeed_status flush_after(pinfeed_status status, const pf_layout *layout, void *queue,
                                  pinfeed_error *error) {
    pinfeed_error ignored;
    pinfeed_status flushed = flush(layout, queue, status == PINFEED_OK ? error : &ignored);
    return status == PINFEED_OK ? flushed : status;
}

pinfeed_status pf_slot_submit(pf_slot *slot, const pf_queues *queues, pinfeed_waker *waker,
                              pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    void *last = NULL;
    slot->uploaded_bytes = 0;
    PF_TRY(flush_after(upload(slot, queues->copy, &last, error), layout, queues->copy, error));
    if (layout->has_device_plans)
        PF_TRY(flush_after(run_plans(slot, queues->kernel, last, &last, error), layout,
                           queues->kernel, error));
    if (last && layout->backend->watch_event)
        layout->backend->watch_event(layout->handle, last, waker);
    return PINFEED_OK;
}

static pinfeed_status map_parts(pf_slot *slot, void *queue, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    for (size_t i = 0; i < layout->part_count; i++) {
        void *address = NULL;
        void *done = NULL;
        PF_TRY(layout->backend->map(layout->handle, queue, slot->parts[i].buffer,
                                    layout->parts[i].bytes, &address, &done, error));
        slot->parts[i].address = address;
        record(slot, done, false);
    }
    return PINFEED_OK;
}

pinfeed_status pf_slot_map(pf_slot *slot, const pf_queues *queues, pinfeed_error *error) {
    return flush_after(map_parts(slot, queues->copy, error), slot->layout, queues->copy, error);
}

pinfeed_status pf_slot_poll(pf_slot *slot, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    for (; slot->completed < slot->command_count; slot->completed++)
        PF_TRY(layout->backend->poll_event(layout->handle, slot->commands[slot->completed].event,
                                           error));
    return PINFEED_OK;
}

pinfeed_status pf_slot_poll_fence(pf_slot *slot, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    if (!slot->fence)
        return PINFEED_OK;
    pinfeed_status status = layout->backend->poll_event(layout->handle, slot->fence, error);
    if (status == PINFEED_TIMEOUT)
        return status;
    layout->backend->release_event(layout->handle, slot->fence);
    slot->fence = NULL;
    slot->watched = NULL;
    if (status != PINFEED_OK)
        pf_error_prefix(error, "the event that a batch was released with failed");
    return status;
}

void pf_slot_forget_commands(pf_slot *slot) {
    for (size_t i = 0; i < slot->command_count; i++)
        slot->layout->backend->release_event(slot->layout->handle, slot->commands[i].event);
    slot->command_count = 0;
    slot->completed = 0;
    slot->stalled_ns = 0;
    slot->watched = NULL;
}

bool pf_slot_drain(pf_slot *slot, uint64_t deadline) {
    pinfeed_device *device = slot->layout->device;
    pinfeed_error ignored;
    for (size_t i = slot->completed; i < slot->command_count; i++)
        if (pf_device_wait(device, slot->commands[i].event, deadline, &ignored) == PINFEED_TIMEOUT)
            return false;
    return !slot->fence || (pinfeed_device_flags(device) & PINFEED_BACKEND_DEFERS_FREE) ||
           pf_device_wait(device, slot->fence, deadline, &ignored) != PINFEED_TIMEOUT;
}
