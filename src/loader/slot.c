#include "loader/slot.h"

#include "base/error.h"
#include "base/util.h"
#include "device/activity.h"
#include "device/call.h"
#include "loader/fallback.h"

#include <stdio.h>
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

static void free_staging(const pf_layout *layout, pf_slot_part *part) {
    if (layout->zero_copy)
        return;
    if (part->pinned)
        layout->backend->free_pinned(layout->handle, part->pinned, part->address);
    else
        free(part->address);
    *part = (pf_slot_part){.buffer = part->buffer};
}

static void free_part(const pf_layout *layout, const pf_part *plan, pf_slot_part *part) {
    if (!part->buffer)
        return;
    free_staging(layout, part);
    if (layout->zero_copy)
        layout->backend->free_shared(layout->handle, part->buffer, part->address);
    else if (!plan->outputs)
        layout->backend->free_buffer(layout->handle, part->buffer);
    *part = (pf_slot_part){0};
}

static pinfeed_status allocate_field(pf_slot *slot, size_t index, uint32_t number,
                                     pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    const pf_field_layout *plan = &layout->fields[index];
    pf_slot_field *field = &slot->fields[index];
    if (plan->heap_bytes && !(field->heap = pf_alloc_aligned(plan->heap_bytes)))
        return PF_NO_MEMORY(error);
    field->tensor = plan->largest;
    if (plan->plan) {
        field->height = plan->plan->output_height;
        field->width = plan->plan->output_width;
    }
    if (plan->is_text)
        return PINFEED_OK;
    if (!plan->on_device) {
        field->tensor.handle = slot->parts[plan->part].buffer;
        field->tensor.offset = plan->offset;
    } else if (plan->outputs) {
        field->tensor.handle = pinfeed_buffer_handle(plan->outputs[number]);
    } else {
        PF_TRY(layout->backend->alloc_buffer(layout->handle, plan->largest.bytes,
                                             &field->tensor.handle, error));
        field->output = field->tensor.handle;
    }
    return PINFEED_OK;
}

static pinfeed_status allocate(pf_slot *slot, uint32_t number, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    PF_IN_DRIVER(layout->backend->name);
    slot->parts = calloc(layout->part_count, sizeof *slot->parts);
    slot->fields = calloc(layout->field_count, sizeof *slot->fields);
    size_t plan_commands = layout->field_count * (layout->zero_row ? (size_t)layout->rows + 1 : 1);
    for (size_t i = 0; i < layout->field_count; i++)
        plan_commands += layout->fields[i].ops ? pf_device_ops_commands(layout->fields[i].ops) : 0;
    slot->commands = calloc(layout->part_count + plan_commands + pf_patch_commands(layout),
                            sizeof *slot->commands);
    slot->blank = calloc(layout->rows, sizeof *slot->blank);
    slot->indices = calloc(layout->rows, sizeof *slot->indices);
    slot->padding = calloc(layout->rows, sizeof *slot->padding);
    slot->keys = calloc(layout->tail ? layout->rows : 1, sizeof *slot->keys);
    if (!slot->keys || !slot->parts || !slot->fields || !slot->commands || !slot->indices ||
        !slot->padding || !slot->blank)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < layout->part_count; i++)
        PF_TRY(allocate_part(layout, &layout->parts[i], number, &slot->parts[i], error));
    for (size_t i = 0; i < layout->field_count; i++)
        PF_TRY(allocate_field(slot, i, number, error));
    slot->info = (pinfeed_batch_info){.indices = slot->indices,
                                      .padding = slot->padding,
                                      .field_count = layout->field_count,
                                      .device = layout->device};
    return PINFEED_OK;
}

pinfeed_status pf_slot_create(struct pf_ring *ring, const pf_layout *layout, uint32_t number,
                              pf_slot **out, pinfeed_error *error) {
    pf_slot *slot = calloc(1, sizeof *slot);
    if (!slot)
        return PF_NO_MEMORY(error);
    slot->ring = ring;
    slot->layout = layout;
    pinfeed_status status = allocate(slot, number, error);
    if (status != PINFEED_OK) {
        pf_slot_destroy(slot);
        pf_error_prefix(error, "cannot allocate %s for a batch",
                        pf_size_text(layout->slot_bytes).text);
        if (status == PINFEED_ERROR_MEMORY)
            pf_error_append(error, "; use a smaller `batch_size` or less `prefetch`");
        return status;
    }
    *out = slot;
    return PINFEED_OK;
}

static void forget_skips(pf_slot *slot) {
    while (slot->skips) {
        pf_skip *skip = slot->skips;
        slot->skips = skip->next;
        free(skip);
    }
}

void pf_slot_destroy(pf_slot *slot) {
    const pf_layout *layout = slot->layout;
    PF_IN_DRIVER(layout->backend->name);
    pf_slot_forget_commands(slot);
    forget_skips(slot);
    if (slot->fence)
        layout->backend->release_event(layout->handle, slot->fence);
    for (size_t i = 0; slot->fields && i < layout->field_count; i++) {
        if (slot->fields[i].output)
            layout->backend->free_buffer(layout->handle, slot->fields[i].output);
        free(slot->fields[i].fallback);
        free(slot->fields[i].heap);
    }
    for (size_t i = 0; slot->parts && i < layout->part_count; i++)
        free_part(layout, &layout->parts[i], &slot->parts[i]);
    free(slot->parts);
    free(slot->fields);
    free(slot->commands);
    free(slot->indices);
    free(slot->padding);
    free(slot->blank);
    free(slot->keys);
    free(slot);
}

static bool keeps_part(const pf_layout *layout, size_t part, const bool *keep) {
    for (size_t i = 0; i < layout->field_count; i++)
        if (keep[i] && layout->fields[i].part == part && !layout->fields[i].on_device)
            return true;
    return false;
}

#define SWAP(type, a, b)                                                                           \
    do {                                                                                           \
        type swapped = (a);                                                                        \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

void pf_slot_exchange(pf_slot *leaving, pf_slot *fresh, const bool *keep) {
    const pf_layout *layout = leaving->layout;
    if (layout->maps) /* a held slot is unmapped, and a free one must be mapped */
        return;
    for (size_t i = 0; i < layout->part_count; i++) {
        bool kept = keeps_part(layout, i, keep);
        if (!kept || !layout->zero_copy)
            SWAP(pf_slot_part, leaving->parts[i], fresh->parts[i]);
        if (kept && !layout->zero_copy) /* only its staging goes */
            SWAP(void *, leaving->parts[i].buffer, fresh->parts[i].buffer);
    }
    for (size_t i = 0; i < layout->field_count; i++) {
        pf_slot_field *field = &fresh->fields[i];
        if (layout->fields[i].is_text) /* its heap is the field itself */
            continue;
        SWAP(uint8_t *, leaving->fields[i].heap, field->heap);
        if (!keep[i])
            SWAP(void *, leaving->fields[i].output, field->output);
        field->tensor.handle = layout->fields[i].on_device
                                   ? field->output
                                   : fresh->parts[layout->fields[i].part].buffer;
    }
}

void pf_slot_trim(pf_slot *slot, const bool *keep) {
    const pf_layout *layout = slot->layout;
    if (pf_device_is_hung(layout->device))
        return;
    PF_IN_DRIVER(layout->backend->name);
    for (size_t i = 0; i < layout->part_count; i++)
        if (keeps_part(layout, i, keep))
            free_staging(layout, &slot->parts[i]);
        else
            free_part(layout, &layout->parts[i], &slot->parts[i]);
    for (size_t i = 0; i < layout->field_count; i++) {
        pf_slot_field *field = &slot->fields[i];
        if (keep[i] && layout->fields[i].is_text)
            continue;
        free(field->heap);
        free(field->fallback);
        field->heap = field->fallback = NULL;
        if (keep[i])
            continue;
        if (field->output)
            layout->backend->free_buffer(layout->handle, field->output);
        field->output = field->tensor.handle = NULL;
    }
}

void pf_slot_begin(pf_slot *slot, const pf_step *step) {
    slot->state = PF_SLOT_READING;
    slot->step = *step;
    slot->discarded = slot->fell_back = false;
    slot->error.status = PINFEED_OK;
    forget_skips(slot);
    for (size_t i = 0; i < slot->layout->field_count; i++) {
        atomic_store_explicit(&slot->fields[i].used, pf_extent_table_bytes(step->rows),
                              memory_order_relaxed);
        slot->fields[i].passes = (pf_batch_passes){0};
    }
}

static void fit_largest_row(pf_slot *slot, size_t index) {
    const pf_plan *plan = slot->layout->fields[index].plan;
    const pinfeed_row_extent *extents = (const pinfeed_row_extent *)pf_slot_extents(slot, index);
    pf_slot_field *field = &slot->fields[index];
    uint32_t height = 0;
    uint32_t width = 0;
    for (uint32_t row = 0; row < slot->step.rows; row++) {
        height = PF_MAX(height, extents[row].height);
        width = PF_MAX(width, extents[row].width);
    }
    field->height = height;
    field->width = width;
    pf_plan_pad(plan, &field->height, &field->width);
    pf_plan_fit_shape(plan, field->height, field->width, field->tensor.shape + 1);
}

void pf_slot_settle(pf_slot *slot) {
    const pf_layout *layout = slot->layout;
    uint32_t rows = slot->step.rows;
    for (size_t i = 0; i < layout->field_count; i++) {
        const pf_plan *plan = layout->fields[i].plan;
        pinfeed_tensor *tensor = &slot->fields[i].tensor;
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

/* The commands on the device. Each keeps its event until it is seen complete, because a queue may
 * carry on past a failed command. */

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
    size_t last = slot->layout->parts[part].last_field;
    const pf_field_layout *field = &slot->layout->fields[last];
    if (!field->on_device)
        return field->offset + slot->fields[last].tensor.bytes;
    if (field->plan->description.kind == PINFEED_FIELD_DENSE && !field->ops)
        return field->offset + slot->step.rows * field->plan->input_row_bytes;
    return field->offset + slot->fields[last].used;
}

static pinfeed_status retype_buffers(const pf_slot *slot, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    for (size_t i = 0; i < layout->field_count; i++) {
        const pf_field_layout *field = &layout->fields[i];
        const pinfeed_tensor *tensor = &slot->fields[i].tensor;
        if (field->is_text)
            continue;
        bool ends_part = layout->parts[field->part].last_field == i;
        bool owns_part = ends_part && !field->offset && !field->on_device;
        pinfeed_array_type type = {tensor->dtype, tensor->ndim, .shape = tensor->shape};
        if (owns_part || field->on_device)
            PF_TRY(layout->backend->retype_buffer(layout->handle, tensor->handle, &type, error));
        if (ends_part && !owns_part) {
            int64_t bytes = (int64_t)filled_bytes(slot, field->part);
            type = (pinfeed_array_type){PINFEED_UINT8, 1, &bytes,
                                        .for_plan = field->on_device && !field->offset};
            PF_TRY(layout->backend->retype_buffer(layout->handle, slot->parts[field->part].buffer,
                                                  &type, error));
        }
    }
    return PINFEED_OK;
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

/* Unmapped staging is read back, on the queue that unmapped it. */
static pinfeed_status run_on_host(pf_slot *slot, size_t index, void *queue, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    const pf_field_layout *place = &layout->fields[index];
    const pf_slot_part *part = &slot->parts[place->part];
    pf_slot_field *field = &slot->fields[index];
    if (!field->fallback && !(field->fallback = pf_alloc_aligned(place->largest.bytes)))
        return PF_NO_MEMORY(error);
    void *copy = NULL;
    if (!part->address && !(copy = pf_alloc_aligned(place->staged_bytes)))
        return PF_NO_MEMORY(error);
    pinfeed_plan_run run = {.rows = slot->step.rows,
                            .input = copy ? copy : pf_slot_staging(slot, index),
                            .output = field->fallback,
                            .output_height = field->height,
                            .output_width = field->width};
    pinfeed_status status = PINFEED_OK;
    if (copy)
        status = layout->backend->read(layout->handle, queue, part->buffer, place->offset, copy,
                                       place->staged_bytes, error);
    uint8_t *finished = NULL;
    if (status == PINFEED_OK && place->ops) {
        status = pf_device_ops_run_on_host(place->ops, run.input, run.rows, &finished, error);
        run.input = finished;
    }
    if (status == PINFEED_OK)
        status = pf_fall_back(place->plan, &run, field->tensor.bytes / run.rows, error);
    free(finished);
    if (status == PINFEED_OK && pf_is_patched(&place->patching)) {
        pf_patched patched = pf_slot_patched(slot, index, field->fallback);
        for (uint32_t row = 0; row < run.rows; row++)
            pf_erase_row(&patched, row);
        pf_mix_lines(&patched, 0, UINT64_MAX);
    }
    free(copy);
    return status;
}

/* `error` has the refusal. If the device is lost, this write fails too. */
static pinfeed_status write_hosts_result(pf_slot *slot, size_t index, const pf_queues *queues,
                                         void **done, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    const pf_slot_field *field = &slot->fields[index];
    slot->fell_back = true;
    snprintf(slot->error.message, sizeof slot->error.message, "%.*s",
             (int)sizeof error->message - 1, error->message);
    /* A launch is also refused after a failed upload, behind which a read could hang. */
    pinfeed_status so_far = pf_slot_poll(slot, error);
    if (so_far != PINFEED_TIMEOUT)
        PF_TRY(so_far);
    PF_TRY(run_on_host(slot, index, queues->copy, error));
    slot->uploaded_bytes += field->tensor.bytes;
    *done = NULL;
    return layout->backend->write(layout->handle, queues->kernel, field->tensor.handle, 0,
                                  field->fallback, field->tensor.bytes, layout->blocking, done,
                                  error);
}

static void record_kernel(void *slot, void *event) {
    record(slot, event, true);
}

static pinfeed_status run_patches(pf_slot *slot, size_t index, void *queue, void **last,
                                  pinfeed_error *error) {
    if (!pf_is_patched(&slot->layout->fields[index].patching))
        return PINFEED_OK;
    pf_patched patched = pf_slot_patched(slot, index, slot->fields[index].tensor.handle);
    pinfeed_status status = pf_submit_patches(&patched, queue, record_kernel, slot, error);
    if (slot->command_count)
        *last = slot->commands[slot->command_count - 1].event;
    return status;
}

static pinfeed_status run_plans(pf_slot *slot, const pf_queues *queues, void *uploaded, void **last,
                                pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    void *queue = queues->kernel;
    for (size_t i = 0; i < layout->field_count; i++) {
        const pf_field_layout *field = &layout->fields[i];
        if (!field->on_device || !slot->fields[i].tensor.bytes)
            continue;
        pinfeed_plan_run run = {.struct_size = sizeof run,
                                .rows = slot->step.rows,
                                .input = slot->parts[field->part].buffer,
                                .input_offset = field->offset,
                                .output = slot->fields[i].tensor.handle,
                                .output_height = slot->fields[i].height,
                                .output_width = slot->fields[i].width,
                                .after = uploaded};
        void *done = NULL;
        bool launched =
            (!field->ops || pf_device_ops_run(field->ops, queue, &slot->fields[i].passes, &run,
                                              record_kernel, slot, error) == PINFEED_OK) &&
            layout->backend->run_plan(layout->handle, queue, field->prepared, &run, &done,
                                      pf_cleared(error)) == PINFEED_OK;
        if (launched && record(slot, done, true))
            *last = done;
        if (!launched || run_patches(slot, i, queue, last, error) != PINFEED_OK) {
            PF_TRY(write_hosts_result(slot, i, queues, &done, error));
            if (record(slot, done, false))
                *last = done;
        }
        PF_TRY(zero_blank_rows(slot, &slot->fields[i].tensor, queue, last, error));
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

pinfeed_status pf_slot_submit(pf_slot *slot, const pf_queues *queues, pf_notifier *notifier,
                              pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    void *last = NULL;
    PF_IN_DRIVER(layout->backend->name);
    slot->uploaded_bytes = 0;
    if (layout->backend->retype_buffer)
        PF_TRY(retype_buffers(slot, error));
    PF_TRY(flush_after(upload(slot, queues->copy, &last, error), layout, queues->copy, error));
    if (layout->has_device_plans)
        PF_TRY(flush_after(run_plans(slot, queues, last, &last, error), layout, queues->kernel,
                           error));
    slot->watch = last ? pf_device_watch(layout->device, last, notifier) : (pf_watch){0};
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
    PF_IN_DRIVER(slot->layout->backend->name);
    return flush_after(map_parts(slot, queues->copy, error), slot->layout, queues->copy, error);
}

pinfeed_status pf_slot_poll(pf_slot *slot, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    for (; slot->completed < slot->command_count; slot->completed++) {
        PF_IN_DRIVER(layout->backend->name);
        PF_TRY(layout->backend->poll_event(layout->handle, slot->commands[slot->completed].event,
                                           error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_slot_poll_fence(pf_slot *slot, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    if (!slot->fence)
        return PINFEED_OK;
    PF_IN_DRIVER(layout->backend->name);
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
    for (size_t i = 0; i < slot->command_count; i++) {
        PF_IN_DRIVER(slot->layout->backend->name);
        slot->layout->backend->release_event(slot->layout->handle, slot->commands[i].event);
    }
    slot->command_count = 0;
    slot->completed = 0;
    slot->stalled_ns = 0;
    slot->watched = NULL;
}

bool pf_slot_drain(pf_slot *slot, uint64_t deadline) {
    pinfeed_device *device = slot->layout->device;
    pinfeed_error ignored;
    if (pf_device_is_hung(device))
        return false;
    for (size_t i = slot->completed; i < slot->command_count; i++)
        if (pf_device_wait(device, slot->commands[i].event, deadline, &ignored) == PINFEED_TIMEOUT)
            return false;
    return !slot->fence || (pinfeed_device_flags(device) & PINFEED_BACKEND_DEFERS_FREE) ||
           pf_device_wait(device, slot->fence, deadline, &ignored) != PINFEED_TIMEOUT;
}
