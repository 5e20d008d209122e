/* A batch in the consumer's hands. */
#include "loader/loader.h"

#include "base/error.h"
#include "device/device.h"

#include <string.h>

const pinfeed_batch_info *pinfeed_batch_get_info(const pinfeed_batch *batch) {
    return batch ? &batch->info : NULL;
}

const pinfeed_tensor *pinfeed_batch_field(const pinfeed_batch *batch, size_t index) {
    return batch && index < batch->info.field_count ? &batch->columns[index].tensor : NULL;
}

const pinfeed_tensor *pinfeed_batch_find_field(const pinfeed_batch *batch, const char *name) {
    for (size_t i = 0; batch && name && i < batch->info.field_count; i++)
        if (strcmp(batch->columns[i].tensor.name, name) == 0)
            return &batch->columns[i].tensor;
    return NULL;
}

static pinfeed_status check_batch(const pinfeed_batch *batch, pinfeed_error *error) {
    if (!batch)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the batch is NULL");
    return pf_loader_check(batch->loader, error);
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
    if (!data || capacity < tensor->bytes)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "\"%s\" has %zu bytes, but there is room for %zu", field, tensor->bytes,
                       data ? capacity : 0);
    return pf_device_read(batch->info.device, tensor->handle, tensor->offset, data, tensor->bytes,
                          error);
}

static bool is_in_ring(const pinfeed_batch *batch) {
    return batch->state == PF_SLOT_HELD && !batch->loader->stopping;
}

pinfeed_status pinfeed_batch_detach(pinfeed_batch *batch, pinfeed_error *error) {
    PF_TRY(check_batch(batch, error));
    pinfeed_loader *loader = batch->loader;
    pthread_mutex_lock(&loader->lock);
    bool needs_replacing = is_in_ring(batch);
    pthread_mutex_unlock(&loader->lock);
    if (!needs_replacing)
        return PINFEED_OK;
    if (loader->layout.output_count)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "a batch in the caller's own buffers cannot be detached; copy it, or give "
                       "more output buffers");

    pf_slot *replacement;
    pinfeed_error cause = {0};
    pinfeed_status status = pf_slot_create(loader, &loader->layout, 0, &replacement, &cause);
    if (status != PINFEED_OK)
        return PF_FAIL(error, status, "%s", cause.message);
    pthread_mutex_lock(&loader->lock);
    needs_replacing = is_in_ring(batch);
    if (needs_replacing) {
        batch->state = PF_SLOT_DETACHED;
        loader->ring.held--;
        pf_ring_recycle(loader, replacement);
    }
    pthread_mutex_unlock(&loader->lock);
    if (!needs_replacing)
        pf_slot_destroy(replacement);
    return PINFEED_OK;
}

static pinfeed_status give_back(pinfeed_batch *batch, void *fence, pinfeed_error *error) {
    pinfeed_loader *loader = batch->loader;
    pthread_mutex_lock(&loader->lock);
    if (batch->state != PF_SLOT_HELD && batch->state != PF_SLOT_DETACHED) {
        pthread_mutex_unlock(&loader->lock);
        if (fence)
            loader->layout.backend->release_event(loader->layout.handle, fence);
        return PF_FAIL(error, PINFEED_ERROR_USAGE, "the batch has already been released");
    }
    batch->fence = fence;
    bool recycles = is_in_ring(batch);
    if (recycles) {
        if (loader->trace.spans)
            pf_trace_add(&loader->trace,
                         &(pf_span){"hold", PF_TRACK_HELD, .batch = batch->step.start,
                                    batch->taken_at, pf_now()});
        loader->ring.held--;
        pf_ring_recycle(loader, batch);
    }
    pthread_mutex_unlock(&loader->lock);
    if (!recycles && !pf_slot_drain(batch, pf_now() + pf_loader_device_timeout(loader)))
        return PINFEED_OK; /* the device may still use the buffers, so they stay for good */
    if (!recycles)
        pf_slot_destroy(batch);
    pf_loader_release(loader);
    return PINFEED_OK;
}

void pinfeed_batch_release(pinfeed_batch *batch) {
    if (check_batch(batch, NULL) == PINFEED_OK)
        give_back(batch, NULL, NULL);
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
    return give_back(batch, event, error);
}
