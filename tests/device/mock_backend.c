#include "mock_backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

mock_settings mock;

static struct {
    void *target;
    const void *data;
    size_t bytes;
    atomic_int status;
    pinfeed_waker *_Atomic waker;
} held;

void mock_reset(void) {
    mock = (mock_settings){.devices = {{.type = PINFEED_DEVICE_CPU, .name = "Mock"}},
                           .device_count = 1};
}

void mock_finish_write(pinfeed_status status) {
    if (status == PINFEED_OK)
        memcpy(held.target, held.data, held.bytes);
    held.status = status;
    pinfeed_waker *waker = held.waker;
    if (waker)
        waker->wake(waker);
}

static pinfeed_status attempt(pinfeed_error *error) {
    mock.entries++;
    if (++mock.calls != mock.fail_call)
        return PINFEED_OK;
    snprintf(error->message, sizeof error->message, "injected");
    return PINFEED_ERROR_DEVICE;
}

static pinfeed_status make(size_t bytes, void **object, pinfeed_error *error) {
    if (attempt(error) != PINFEED_OK)
        return PINFEED_ERROR_DEVICE;
    *object = calloc(1, bytes);
    mock.objects++;
    return PINFEED_OK;
}

static void end(void *device, void *object) {
    (void)device;
    mock.entries++;
    mock.objects--;
    free(object);
}

static pinfeed_status count_devices(uint32_t *count, pinfeed_error *error) {
    *count = mock.device_count;
    return attempt(error);
}

static pinfeed_status describe_device(uint32_t index, pinfeed_backend_device *description,
                                      pinfeed_error *error) {
    *description = mock.devices[index];
    description->struct_size = sizeof *description;
    return attempt(error);
}

static pinfeed_status open_device(uint32_t index, void **device, pinfeed_error *error) {
    (void)index;
    mock.opened++;
    return make(1, device, error);
}

static void close_device(void *device) {
    end(NULL, device);
}

static pinfeed_status create_queue(void *device, bool timed, void **queue, pinfeed_error *error) {
    (void)device, (void)timed;
    mock.queues++;
    return make(1, queue, error);
}

static pinfeed_status flush(void *device, void *queue, pinfeed_error *error) {
    (void)device, (void)queue;
    return attempt(error);
}

static pinfeed_status alloc_buffer(void *device, size_t bytes, void **buffer,
                                   pinfeed_error *error) {
    (void)device;
    return make(bytes, buffer, error);
}

static pinfeed_status alloc_pinned(void *device, size_t bytes, void **pinned, void **address,
                                   pinfeed_error *error) {
    pinfeed_status status = alloc_buffer(device, bytes, pinned, error);
    *address = *pinned;
    return status;
}

static void free_pinned(void *device, void *pinned, void *address) {
    (void)address;
    end(device, pinned);
}

static pinfeed_status write_buffer(void *device, void *queue, void *buffer, size_t offset,
                                   const void *data, size_t bytes, bool blocking, void **done,
                                   pinfeed_error *error) {
    (void)device, (void)queue;
    if (make(1, done, error) != PINFEED_OK)
        return PINFEED_ERROR_DEVICE;
    held.target = (char *)buffer + offset;
    held.data = data;
    held.bytes = bytes;
    held.waker = NULL;
    held.status = PINFEED_TIMEOUT;
    if (blocking || !mock.holds_writes)
        mock_finish_write(PINFEED_OK);
    return PINFEED_OK;
}

static pinfeed_status read_buffer(void *device, void *queue, void *buffer, size_t offset,
                                  void *data, size_t bytes, pinfeed_error *error) {
    (void)device, (void)queue;
    memcpy(data, (char *)buffer + offset, bytes);
    return attempt(error);
}

static pinfeed_status poll_event(void *device, void *event, pinfeed_error *error) {
    (void)device, (void)event, (void)error;
    mock.entries++;
    return held.status;
}

static void watch_event(void *device, void *event, pinfeed_waker *waker) {
    (void)device, (void)event;
    if (!mock.misses_wakers)
        held.waker = waker;
}

const pinfeed_backend mock_backend = {
    .version = PINFEED_BACKEND_VERSION,
    .struct_size = sizeof mock_backend,
    .name = "mock",
    .count_devices = count_devices,
    .describe_device = describe_device,
    .open_device = open_device,
    .close_device = close_device,
    .create_queue = create_queue,
    .destroy_queue = end,
    .flush = flush,
    .alloc_buffer = alloc_buffer,
    .free_buffer = end,
    .alloc_pinned = alloc_pinned,
    .free_pinned = free_pinned,
    .write = write_buffer,
    .read = read_buffer,
    .poll_event = poll_event,
    .release_event = end,
    .watch_event = watch_event,
};
