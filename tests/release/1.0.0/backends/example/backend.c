/* A complete pinfeed plug-in, for a make-believe accelerator. Copy this folder, and replace the
 * engine's calls with your driver's. docs/backends.md walks through it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "engine.h"
#include "transform.h"

#include <pinfeed/backend.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define DEVICE_MEMORY ((size_t)4 << 30)

typedef struct example_device {
    atomic_size_t used_bytes;
} example_device;

/* Device memory and pinned memory alike. To pinfeed it is only a handle. */
typedef struct example_memory {
    uint8_t *data;
    size_t bytes;
} example_memory;

static pinfeed_status fail(pinfeed_error *error, pinfeed_status status, const char *message) {
    error->status = status;
    snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

static pinfeed_status no_memory(pinfeed_error *error) {
    return fail(error, PINFEED_ERROR_MEMORY, "the example backend is out of host memory");
}

/* Devices */

/* Start your driver here. If it is missing, fail and say what to install. */
static pinfeed_status count_devices(uint32_t *count, pinfeed_error *error) {
    (void)error;
    *count = 1;
    return PINFEED_OK;
}

/* Real hardware also fills pci_address, which brings pinfeed's threads and staging near it. */
static pinfeed_status describe_device(uint32_t index, pinfeed_backend_device *description,
                                      pinfeed_error *error) {
    (void)index, (void)error;
    description->type = PINFEED_DEVICE_ACCELERATOR;
    description->memory_bytes = DEVICE_MEMORY;
    description->max_buffer_bytes = DEVICE_MEMORY;
    snprintf(description->name, sizeof description->name, "Example accelerator");
    snprintf(description->vendor, sizeof description->vendor, "pinfeed");
    snprintf(description->driver, sizeof description->driver, "example 1.0");
    return PINFEED_OK;
}

static pinfeed_status open_device(uint32_t index, void **device, pinfeed_error *error) {
    (void)index;
    *device = calloc(1, sizeof(example_device));
    return *device ? PINFEED_OK : no_memory(error);
}

static void close_device(void *device) {
    free(device);
}

static pinfeed_status create_queue(void *device, bool timed, void **queue, pinfeed_error *error) {
    (void)device, (void)timed;
    *queue = engine_queue_create();
    return *queue ? PINFEED_OK
                  : fail(error, PINFEED_ERROR_SYSTEM,
                         "the example backend cannot start a copy thread; check `ulimit -u`");
}

static void destroy_queue(void *device, void *queue) {
    (void)device;
    engine_queue_destroy(queue);
}

/* Memory */

static example_memory *map_memory(size_t bytes) {
    example_memory *memory = malloc(sizeof *memory);
    if (!memory)
        return NULL;
    memory->bytes = bytes;
    memory->data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory->data != MAP_FAILED)
        return memory;
    free(memory);
    return NULL;
}

static void unmap_memory(example_memory *memory) {
    munmap(memory->data, memory->bytes);
    free(memory);
}

static pinfeed_status alloc_buffer(void *device, size_t bytes, void **buffer,
                                   pinfeed_error *error) {
    atomic_size_t *used = &((example_device *)device)->used_bytes;
    *buffer = atomic_fetch_add(used, bytes) + bytes <= DEVICE_MEMORY && bytes <= DEVICE_MEMORY
                  ? map_memory(bytes)
                  : NULL;
    if (*buffer)
        return PINFEED_OK;
    atomic_fetch_sub(used, bytes);
    return fail(error, PINFEED_ERROR_MEMORY, "the example accelerator's memory is full");
}

static void free_buffer(void *device, void *buffer) {
    atomic_fetch_sub(&((example_device *)device)->used_bytes, ((example_memory *)buffer)->bytes);
    unmap_memory(buffer);
}

/* A real driver registers these pages for DMA. Our copy thread can do without the lock, so a low
 * memlock limit is no failure here. */
static pinfeed_status alloc_pinned(void *device, size_t bytes, void **pinned, void **address,
                                   pinfeed_error *error) {
    (void)device;
    example_memory *memory = map_memory(bytes);
    if (!memory)
        return no_memory(error);
    mlock(memory->data, bytes);
    *pinned = memory;
    *address = memory->data;
    return PINFEED_OK;
}

static void free_pinned(void *device, void *pinned, void *address) {
    (void)device, (void)address;
    unmap_memory(pinned);
}

/* Copies */

static void run_copy(const engine_command *command) {
    memcpy(command->to, command->from, command->count);
}

/* With `done` NULL it blocks. A blocking copy is queued too, so that it keeps its place. */
static pinfeed_status copy(void *queue, void *to, const void *from, size_t bytes, void **done,
                           pinfeed_error *error) {
    engine_command command = {.run = run_copy, .to = to, .from = from, .count = bytes};
    engine_event *event = engine_submit(queue, &command);
    if (!event)
        return no_memory(error);
    if (done) {
        *done = event;
    } else {
        engine_event_wait(event);
        engine_event_release(event);
    }
    return PINFEED_OK;
}

static pinfeed_status write_buffer(void *device, void *queue, void *buffer, size_t offset,
                                   const void *data, size_t bytes, bool blocking, void **done,
                                   pinfeed_error *error) {
    (void)device;
    *done = NULL;
    return copy(queue, ((example_memory *)buffer)->data + offset, data, bytes,
                blocking ? NULL : done, error);
}

static pinfeed_status read_buffer(void *device, void *queue, void *buffer, size_t offset,
                                  void *data, size_t bytes, pinfeed_error *error) {
    (void)device;
    return copy(queue, data, ((example_memory *)buffer)->data + offset, bytes, NULL, error);
}

/* Events */

static pinfeed_status poll_event(void *device, void *event, pinfeed_error *error) {
    (void)device, (void)error;
    return engine_event_is_complete(event) ? PINFEED_OK : PINFEED_TIMEOUT;
}

static void release_event(void *device, void *event) {
    (void)device;
    engine_event_release(event);
}

static void watch_event(void *device, void *event, pinfeed_waker *waker) {
    (void)device;
    engine_event_watch(event, waker);
}

/* The engine starts commands by itself. A driver that batches them would flush here. */
static pinfeed_status import_event(void *device, void *event, pinfeed_error *error) {
    (void)device, (void)error;
    engine_event_retain(event);
    return PINFEED_OK;
}

static bool event_times(void *device, void *event, pinfeed_event_times *times) {
    (void)device;
    *times = engine_event_times(event);
    return true;
}

/* Transforms */

static pinfeed_status prepare_plan(void *device, const pinfeed_plan *plan, void **prepared,
                                   pinfeed_error *error) {
    (void)device;
    if (!transform_accepts(plan))
        return fail(error, PINFEED_ERROR_UNSUPPORTED,
                    "the example accelerator only turns dense uint8 into float32");
    *prepared = transform_create(plan);
    return *prepared ? PINFEED_OK : no_memory(error);
}

static pinfeed_status run_plan(void *device, void *queue, void *prepared,
                               const pinfeed_plan_run *run, void **done, pinfeed_error *error) {
    (void)device;
    const example_memory *input = run->input, *output = run->output;
    engine_command command;
    if (!transform_command(prepared, run, input->data + run->input_offset, output->data, &command))
        return no_memory(error);
    *done = engine_submit(queue, &command);
    if (*done)
        return PINFEED_OK;
    transform_discard(&command);
    return no_memory(error);
}

static void destroy_plan(void *device, void *prepared) {
    (void)device;
    free(prepared);
}

const pinfeed_backend *pinfeed_backend_query(uint32_t max_version) {
    static const pinfeed_backend backend = {
        .version = PINFEED_BACKEND_VERSION,
        .struct_size = sizeof backend,
        .name = "example",

        .count_devices = count_devices,
        .describe_device = describe_device,
        .open_device = open_device,
        .close_device = close_device,
        .create_queue = create_queue,
        .destroy_queue = destroy_queue,
        .alloc_buffer = alloc_buffer,
        .free_buffer = free_buffer,
        .write = write_buffer,
        .read = read_buffer,
        .poll_event = poll_event,
        .release_event = release_event,

        /* The rest is optional. */
        .alloc_pinned = alloc_pinned,
        .free_pinned = free_pinned,
        .watch_event = watch_event,
        .import_event = import_event,
        .event_times = event_times,
        .prepare_plan = prepare_plan,
        .run_plan = run_plan,
        .destroy_plan = destroy_plan,
    };
    return max_version >= backend.version ? &backend : NULL;
}
