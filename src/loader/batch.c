/* A batch in the consumer's hands. */
#include "base/error.h"
#include "device/call.h"
#include "loader/ring.h"

#include <string.h>

const pinfeed_batch_info *pinfeed_batch_get_info(const pinfeed_batch *batch) {
    return batch ? &batch->info : NULL;
}

const pinfeed_tensor *pinfeed_batch_field(const pinfeed_batch *batch, size_t index) {
    return batch && index < batch->info.field_count ? &batch->fields[index].tensor : NULL;
}

const pinfeed_tensor *pinfeed_batch_find_field(const pinfeed_batch *batch, const char *name) {
    for (size_t i = 0; batch && name && i < batch->info.field_count; i++)
        if (strcmp(batch->fields[i].tensor.name, name) == 0)
            return &batch->fields[i].tensor;
    return NULL;
}

const char *pinfeed_batch_text(const pinfeed_batch *batch, size_t field, uint32_t row,
                               size_t *size) {
    if (!pinfeed_batch_field(batch, field) || !batch->layout->fields[field].is_text ||
        !batch->fields[field].heap || row >= batch->info.rows || !size)
        return NULL;
    const uint8_t *heap = batch->fields[field].heap;
    const pinfeed_row_extent *extent = (const pinfeed_row_extent *)heap + row;
    *size = batch->blank[row] ? 0 : extent->width;
    return (const char *)heap + extent->offset;
}

/* A tensor is the first member of its field. */
static size_t number_of(const pinfeed_batch *batch, const pinfeed_tensor *tensor) {
    return (size_t)((const pf_slot_field *)tensor - batch->fields);
}

static void pad_text(const pinfeed_batch *batch, const pinfeed_tensor *tensor, char *data) {
    size_t row_bytes = tensor->bytes / batch->info.rows, size = 0;
    memset(data, 0, tensor->bytes);
    for (uint32_t row = 0; row < batch->info.rows; row++) {
        const char *text = pinfeed_batch_text(batch, number_of(batch, tensor), row, &size);
        if (text)
            memcpy(data + row * row_bytes, text, size < row_bytes ? size : row_bytes);
    }
}

static pinfeed_status check_batch(const pinfeed_batch *batch, pinfeed_error *error) {
    if (!batch)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the batch is NULL");
    return pf_ring_check_process(batch->ring, error);
}

pinfeed_status pinfeed_batch_read(const pinfeed_batch *batch, const char *field, void *data,
                                  size_t capacity, pinfeed_error *error) {
    PF_TRY(check_batch(batch, error));
    const pinfeed_tensor *tensor = pinfeed_batch_find_field(batch, field);
    if (!tensor)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the batch has no field \"%s\"",
                       field ? field : "");
    if (!tensor->bytes)
        return PINFEED_OK;
    bool is_text = pinfeed_batch_text(batch, number_of(batch, tensor), 0, &(size_t){0});
    if (!tensor->handle && !is_text)
        return PF_FAIL(error, PINFEED_ERROR_USAGE, "the batch has not kept \"%s\"", field);
    if (!data || capacity < tensor->bytes)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "\"%s\" has %zu bytes, but there is room for %zu", field, tensor->bytes,
                       data ? capacity : 0);
    if (is_text) {
        pad_text(batch, tensor, data);
        return PINFEED_OK;
    }
    return pf_device_read(batch->info.device, tensor->handle, tensor->offset, data, tensor->bytes,
                          pf_ring_device_timeout_ms(batch->ring), error);
}

pinfeed_status pinfeed_batch_detach(pinfeed_batch *batch, pinfeed_error *error) {
    PF_TRY(check_batch(batch, error));
    return pf_ring_detach(batch->ring, batch, NULL, error);
}

pinfeed_status pinfeed_batch_keep_fields(pinfeed_batch *batch, const bool *keep,
                                         pinfeed_error *error) {
    PF_TRY(check_batch(batch, error));
    if (!keep)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the list of fields to keep is NULL");
    PF_TRY(pf_ring_detach(batch->ring, batch, keep, error));
    pf_slot_trim(batch, keep);
    return PINFEED_OK;
}

void pinfeed_batch_release(pinfeed_batch *batch) {
    if (check_batch(batch, NULL) == PINFEED_OK)
        pf_ring_give_back(batch->ring, batch, NULL, NULL);
}

pinfeed_status pinfeed_batch_release_after(pinfeed_batch *batch, void *event,
                                           pinfeed_error *error) {
    PF_TRY(check_batch(batch, error));
    const pf_layout *layout = batch->layout;
    if (event && !layout->backend->import_event)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the backend \"%s\" cannot wait for the program's events; wait for yours, "
                       "then release the batch",
                       layout->backend->name);
    if (event) {
        pinfeed_error cause;
        cause.message[0] = '\0';
        pinfeed_status status = layout->backend->import_event(layout->handle, event, &cause);
        if (status != PINFEED_OK)
            return PF_FAIL(error, status, "%s", cause.message);
    }
    return pf_ring_give_back(batch->ring, batch, event, error);
}
