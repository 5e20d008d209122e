/* The backend "host": ordinary memory as a device. */
#include "../built_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Devices and queues have no state, but a handle is never NULL. */
static char stateless;

static pinfeed_status count_devices(uint32_t *count, pinfeed_error *error) {
    (void)error;
    *count = 1;
    return PINFEED_OK;
}

static pinfeed_status describe_device(uint32_t index, pinfeed_backend_device *description,
                                      pinfeed_error *error) {
    (void)index, (void)error;
    long pages = sysconf(_SC_PHYS_PAGES);
    description->type = PINFEED_DEVICE_HOST;
    description->flags = PINFEED_BACKEND_UNIFIED_MEMORY | PINFEED_BACKEND_COHERENT;
    description->memory_bytes = pages > 0 ? (uint64_t)pages * (uint64_t)getpagesize() : 0;
    snprintf(description->name, sizeof description->name, "host memory");
    snprintf(description->vendor, sizeof description->vendor, "pinfeed");
    snprintf(description->driver, sizeof description->driver, "%s", PF_VERSION);
    return PINFEED_OK;
}

static pinfeed_status open_device(uint32_t index, void **device, pinfeed_error *error) {
    (void)index, (void)error;
    *device = &stateless;
    return PINFEED_OK;
}

static void close_device(void *device) {
    (void)device;
}

static pinfeed_status create_queue(void *device, bool timed, void **queue, pinfeed_error *error) {
    (void)device, (void)timed, (void)error;
    *queue = &stateless;
    return PINFEED_OK;
}

static void release_nothing(void *device, void *handle) {
    (void)device, (void)handle;
}

static pinfeed_status alloc_buffer(void *device, size_t bytes, void **buffer,
                                   pinfeed_error *error) {
    (void)device;
    bool huge = bytes >= HUGE_PAGE;
    if (posix_memalign(buffer, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) {
        *buffer = NULL;
        snprintf(error->message, sizeof error->message,
                 "out of memory for a buffer of %zu bytes; use a smaller batch", bytes);
        return error->status = PINFEED_ERROR_MEMORY;
    }
    if (huge)
        madvise(*buffer, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return PINFEED_OK;
}

static void free_buffer(void *device, void *buffer) {
    (void)device;
    free(buffer);
}

static pinfeed_status alloc_shared(void *device, size_t bytes, void **buffer, void **address,
                                   pinfeed_error *error) {
    pinfeed_status status = alloc_buffer(device, bytes, buffer, error);
    *address = *buffer;
    return status;
}

static void free_shared(void *device, void *buffer, void *address) {
    (void)address;
    free_buffer(device, buffer);
}

static pinfeed_status write_buffer(void *device, void *queue, void *buffer, size_t offset,
                                   const void *data, size_t bytes, bool blocking, void **done,
                                   pinfeed_error *error) {
    (void)device, (void)queue, (void)blocking, (void)error;
    memmove((char *)buffer + offset, data, bytes);
    *done = NULL;
    return PINFEED_OK;
}

static pinfeed_status read_buffer(void *device, void *queue, void *buffer, size_t offset,
                                  void *data, size_t bytes, pinfeed_error *error) {
    (void)device, (void)queue, (void)error;
    memmove(data, (const char *)buffer + offset, bytes);
    return PINFEED_OK;
}

static pinfeed_status poll_event(void *device, void *event, pinfeed_error *error) {
    (void)device, (void)event, (void)error;
    return PINFEED_OK;
}

const pinfeed_backend *pf_host_backend(void) {
    static const pinfeed_backend backend = {
        .version = PINFEED_BACKEND_VERSION,
        .struct_size = sizeof backend,
        .name = "host",
        .count_devices = count_devices,
        .describe_device = describe_device,
        .open_device = open_device,
        .close_device = close_device,
        .create_queue = create_queue,
        .destroy_queue = release_nothing,
        .alloc_buffer = alloc_buffer,
        .free_buffer = free_buffer,
        .write = write_buffer,
        .read = read_buffer,
        .poll_event = poll_event,
        .release_event = release_nothing,
        .alloc_shared = alloc_shared,
        .free_shared = free_shared,
    };
    return &backend;
}
