/* Pinned memory, device buffers and events. */
#include "base/error.h"
#include "base/memory.h"
#include "base/util.h"
#include "device/call.h"
#include "device/device.h"
#include "device/handle.h"
#include "device/wait.h"

#include <stdlib.h>

/* An upload or a read that takes longer than this is taken to be stuck. */
enum { COPY_LIMIT_MS = 60000 };

struct pinfeed_pinned {
    pinfeed_device *device;
    void *handle; /* NULL if it is ordinary memory */
    void *address;
};

struct pinfeed_buffer {
    _Atomic size_t references;
    pinfeed_device *device;
    void *handle;
    size_t bytes;
    /* Under the queue's lock. The queue runs in order, so it stands for every earlier upload. */
    pinfeed_event *last_upload;
};

struct pinfeed_event {
    _Atomic size_t references;
    pinfeed_device *device;
    void *handle;
};

static pinfeed_status check_allocation(const pinfeed_device *device, size_t bytes, bool has_out,
                                       pinfeed_error *error) {
    if (!device || !has_out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "allocating needs a device and `out`");
    PF_TRY(pf_device_check_process(device, error));
    const pinfeed_device_info *info = &device->card.info;
    uint64_t limit = info->max_buffer_bytes ? info->max_buffer_bytes : (uint64_t)1 << 47;
    if (bytes > limit)
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "%s cannot hold a buffer of %s: its limit is %s; use a smaller batch",
                       info->string, pf_size_text(bytes).text, pf_size_text(limit).text);
    return PINFEED_OK;
}

pinfeed_status pinfeed_pinned_create(pinfeed_device *device, size_t bytes, pinfeed_pinned **out,
                                     pinfeed_error *error) {
    if (out)
        *out = NULL;
    PF_TRY(check_allocation(device, bytes, out != NULL, error));
    pinfeed_pinned *pinned = calloc(1, sizeof *pinned);
    if (!pinned)
        return PF_NO_MEMORY(error);
    PF_CAUSE(cause);
    pinfeed_status status = PINFEED_OK;
    if (device->backend->alloc_pinned) {
        status = device->backend->alloc_pinned(device->handle, PF_MAX(bytes, 1), &pinned->handle,
                                               &pinned->address, &cause);
    } else {
        pinned->address = pf_alloc_aligned(bytes);
        if (!pinned->address)
            status = PF_NO_MEMORY(&cause);
    }
    if (status != PINFEED_OK) {
        free(pinned);
        return pf_backend_result(status, &cause, error);
    }
    pinned->device = pinfeed_device_retain(device);
    *out = pinned;
    return PINFEED_OK;
}

void pinfeed_pinned_destroy(pinfeed_pinned *pinned) {
    if (!pinned)
        return;
    pinfeed_device *device = pinned->device;
    if (!device->backend->free_pinned)
        free(pinned->address);
    else if (!pf_device_is_inherited(device))
        device->backend->free_pinned(device->handle, pinned->handle, pinned->address);
    pinfeed_device_release(device);
    free(pinned);
}

void *pinfeed_pinned_data(const pinfeed_pinned *pinned) {
    return pinned ? pinned->address : NULL;
}

pinfeed_status pinfeed_buffer_adopt(pinfeed_device *device, void *handle, size_t bytes,
                                    pinfeed_buffer **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    if (!device || !handle || !out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "a buffer needs a device, a handle and `out`");
    PF_TRY(pf_device_check_process(device, error));
    pinfeed_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return PF_NO_MEMORY(error);
    buffer->references = 1;
    buffer->device = pinfeed_device_retain(device);
    buffer->handle = handle;
    buffer->bytes = bytes;
    *out = buffer;
    return PINFEED_OK;
}

pinfeed_status pinfeed_buffer_create(pinfeed_device *device, size_t bytes, pinfeed_buffer **out,
                                     pinfeed_error *error) {
    if (out)
        *out = NULL;
    PF_TRY(check_allocation(device, bytes, out != NULL, error));
    PF_CAUSE(cause);
    void *handle = NULL;
    pinfeed_status status =
        device->backend->alloc_buffer(device->handle, PF_MAX(bytes, 1), &handle, &cause);
    PF_TRY(pf_backend_result(status, &cause, error));
    status = pinfeed_buffer_adopt(device, handle, bytes, out, error);
    if (status != PINFEED_OK)
        device->backend->free_buffer(device->handle, handle);
    return status;
}

pinfeed_buffer *pinfeed_buffer_retain(pinfeed_buffer *buffer) {
    if (buffer)
        buffer->references++;
    return buffer;
}

static pinfeed_status finish_upload(pinfeed_device *device, void *event, pinfeed_error *error) {
    pinfeed_status status = pf_device_wait(device, event, pf_deadline(COPY_LIMIT_MS), error);
    if (status != PINFEED_TIMEOUT)
        return status;
    device->stuck = true;
    return PF_FAIL(error, PINFEED_ERROR_DEVICE,
                   "an upload to %s has not completed in %d s; run `pinfeed doctor`",
                   device->card.string, COPY_LIMIT_MS / 1000);
}

void pinfeed_buffer_release(pinfeed_buffer *buffer) {
    if (!buffer || --buffer->references > 0)
        return;
    pinfeed_device *device = buffer->device;
    if (buffer->last_upload && !device->stuck)
        finish_upload(device, buffer->last_upload->handle, NULL);
    bool in_use = (buffer->last_upload && device->stuck) || pf_device_is_hung(device);
    pinfeed_event_destroy(buffer->last_upload);
    if (!pf_device_is_inherited(device) && !in_use)
        device->backend->free_buffer(device->handle, buffer->handle);
    pinfeed_device_release(device);
    free(buffer);
}

size_t pinfeed_buffer_size(const pinfeed_buffer *buffer) {
    return buffer ? buffer->bytes : 0;
}

void *pinfeed_buffer_handle(const pinfeed_buffer *buffer) {
    return buffer ? buffer->handle : NULL;
}

pinfeed_device *pf_buffer_device(const pinfeed_buffer *buffer) {
    return buffer->device;
}

static pinfeed_status check_range(const pinfeed_buffer *buffer, size_t offset, bool has_data,
                                  size_t bytes, pinfeed_error *error) {
    if (!buffer || (bytes && !has_data))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "a copy needs a buffer and host memory");
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%zu bytes at offset %zu do not fit in a buffer of %zu bytes", bytes, offset,
                       buffer->bytes);
    return pf_device_check_process(buffer->device, error);
}

static pinfeed_status submit_upload(pinfeed_buffer *buffer, size_t offset, const void *data,
                                    size_t bytes, bool blocking, pinfeed_event *event,
                                    pinfeed_error *error) {
    pinfeed_device *device = buffer->device;
    const pinfeed_backend *backend = device->backend;
    PF_TRY(pf_device_lock_queue(device, error));
    PF_CAUSE(cause);
    void *done = NULL;
    pinfeed_event *earlier = NULL;
    pinfeed_status status = backend->write(device->handle, device->queue, buffer->handle, offset,
                                           data, bytes, blocking, &done, &cause);
    if (status == PINFEED_OK && done) {
        event->handle = done;
        event->references++;
        earlier = buffer->last_upload;
        buffer->last_upload = event;
        if (backend->flush)
            status = backend->flush(device->handle, device->queue, &cause);
    }
    pf_device_unlock_queue(device);
    pinfeed_event_destroy(earlier);
    return pf_backend_result(status, &cause, error);
}

pinfeed_status pinfeed_buffer_upload(pinfeed_buffer *buffer, size_t offset, const void *data,
                                     size_t bytes, pinfeed_event **done, pinfeed_error *error) {
    if (done)
        *done = NULL;
    PF_TRY(check_range(buffer, offset, data != NULL, bytes, error));
    pinfeed_event *event = calloc(1, sizeof *event);
    if (!event)
        return PF_NO_MEMORY(error);
    event->references = 1;
    event->device = pinfeed_device_retain(buffer->device);
    pinfeed_status status =
        bytes ? submit_upload(buffer, offset, data, bytes, !done, event, error) : PINFEED_OK;
    if (status == PINFEED_OK && done) {
        *done = event;
        return status;
    }
    /* After a failed flush too: the caller has no event, and may free `data` at once. */
    pinfeed_status finished =
        finish_upload(buffer->device, event->handle, status == PINFEED_OK ? error : NULL);
    pinfeed_event_destroy(event);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow an atomic reference count */
    return status == PINFEED_OK ? finished : status;
}

pinfeed_status pinfeed_buffer_read(pinfeed_buffer *buffer, size_t offset, void *data, size_t bytes,
                                   pinfeed_error *error) {
    PF_TRY(check_range(buffer, offset, data != NULL, bytes, error));
    pinfeed_device *device = buffer->device;
    PF_TRY(pf_device_lock_queue(device, error));
    pinfeed_event *upload = buffer->last_upload;
    if (upload)
        upload->references++;
    pf_device_unlock_queue(device);
    /* Behind a failed upload, a read would hang on some drivers and give stale bytes on others. */
    pinfeed_status status = upload ? finish_upload(device, upload->handle, error) : PINFEED_OK;
    pinfeed_event_destroy(upload);
    PF_TRY(status);
    return pf_device_read(device, buffer->handle, offset, data, bytes, COPY_LIMIT_MS, error);
}

pinfeed_status pinfeed_event_wait(pinfeed_event *event, int64_t timeout_ms, pinfeed_error *error) {
    if (!event)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "pinfeed_event_wait() needs an event");
    return pf_device_wait(event->device, event->handle, pf_deadline(timeout_ms), error);
}

void *pinfeed_event_handle(const pinfeed_event *event) {
    return event ? event->handle : NULL;
}

void pinfeed_event_destroy(pinfeed_event *event) {
    if (!event || --event->references > 0)
        return;
    pinfeed_device *device = event->device;
    if (event->handle && !pf_device_is_inherited(device))
        device->backend->release_event(device->handle, event->handle);
    pinfeed_device_release(device);
    free(event);
}
