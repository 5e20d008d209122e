#include "probe.h"

#include "../flags.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void sleep_for(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

void probe_step(probe *p, const char *step) {
    strncpy(p->finding->step, step, sizeof p->finding->step - 1);
    p->finding->steps++;
    p->error.message[0] = '\0';
}

void conclude(probe *p, verdict result, const char *advice, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(p->finding->message, sizeof p->finding->message, format, arguments);
    va_end(arguments);
    snprintf(p->finding->advice, sizeof p->finding->advice, "%s", advice ? advice : "");
    p->finding->verdict = result;
}

void probe_expect(probe *p, pinfeed_status status) {
    if (status == PINFEED_OK)
        return;
    p->error.message[sizeof p->error.message - 1] = '\0';
    GIVE_UP(p,
            status == PINFEED_ERROR_MEMORY
                ? "Free some memory, or raise `ulimit -l`, and try again."
                : "Try a newer driver, or report this to the vendor.",
            "An error came %s: %s", p->finding->step,
            p->error.message[0] ? respell(p->error.message).text : pinfeed_status_name(status));
}

void probe_open(probe *p) {
    probe_step(p, "while opening the device");
    pinfeed_status status = pinfeed_device_open(p->asked, &p->device, &p->error);
    if (status != PINFEED_OK) {
        p->finding->malformed_device = status == PINFEED_ERROR_ARGUMENT;
        GIVE_UP(p, "`pinfeed devices` lists what exists.", "%s", p->error.message);
    }
    p->info = pinfeed_device_get_info(p->device);
    p->backend = pinfeed_device_backend(p->device);
    p->handle = pinfeed_device_handle(p->device);
    snprintf(p->finding->device, sizeof p->finding->device, "%s", p->info->string);
    snprintf(p->finding->device_name, sizeof p->finding->device_name, "%s", p->info->name);
}

static void free_resource(probe *p, const struct resource *resource) {
    switch (resource->kind) {
    case MEMORY: free(resource->handle); break;
    case PINNED:
        BACKEND_STEP(p, free_pinned);
        p->backend->free_pinned(p->handle, resource->handle, resource->address);
        break;
    case BUFFER:
        BACKEND_STEP(p, free_buffer);
        p->backend->free_buffer(p->handle, resource->handle);
        break;
    case QUEUE:
        BACKEND_STEP(p, destroy_queue);
        p->backend->destroy_queue(p->handle, resource->handle);
        break;
    case PLAN:
        BACKEND_STEP(p, destroy_plan);
        p->backend->destroy_plan(p->handle, resource->handle);
        break;
    }
}

void probe_free_since(probe *p, size_t count) {
    while (p->resource_count > count)
        free_resource(p, &p->resources[--p->resource_count]);
}

void probe_close(probe *p) {
    probe_free_since(p, 0);
    probe_step(p, "while closing the device");
    pinfeed_device_release(p->device);
}

static void *keep(probe *p, resource_kind kind, void *handle, void *address) {
    if (!handle)
        GIVE_UP(p, "A backend's handles must never be NULL.", "Success came with no handle %s.",
                p->finding->step);
    if (p->resource_count == COUNT(p->resources))
        GIVE_UP(p, "Report this to pinfeed.", "The check holds too many resources.");
    p->resources[p->resource_count++] = (struct resource){kind, handle, address};
    return handle;
}

void *probe_memory(probe *p, size_t bytes) {
    void *memory = calloc(bytes, 1);
    if (!memory)
        GIVE_UP(p, "Free some memory and try again.", "The check is out of memory.");
    /* Touching a large block page by page would take longer than its check. */
    size_t skipped = -(uintptr_t)memory % (2 * MIB);
    if (bytes >= skipped + 2 * MIB)
        madvise((char *)memory + skipped, (bytes - skipped) / MIB * MIB, MADV_HUGEPAGE);
    return keep(p, MEMORY, memory, NULL);
}

static bool has_run_out(probe *p, pinfeed_status status) {
    if (status != PINFEED_ERROR_MEMORY)
        probe_expect(p, status);
    return status == PINFEED_ERROR_MEMORY;
}

void *probe_try_pinned(probe *p, size_t bytes) {
    if (!p->backend->alloc_pinned)
        return probe_memory(p, bytes);
    void *pinned = NULL, *address = NULL;
    BACKEND_STEP(p, alloc_pinned);
    if (has_run_out(p, p->backend->alloc_pinned(p->handle, bytes, &pinned, &address, &p->error)))
        return NULL;
    keep(p, PINNED, address ? pinned : NULL, address);
    return address;
}

void *probe_try_buffer(probe *p, size_t bytes) {
    void *buffer = NULL;
    BACKEND_STEP(p, alloc_buffer);
    if (has_run_out(p, p->backend->alloc_buffer(p->handle, bytes, &buffer, &p->error)))
        return NULL;
    return keep(p, BUFFER, buffer, NULL);
}

static void *needed(probe *p, void *allocated) {
    probe_expect(p, allocated ? PINFEED_OK : PINFEED_ERROR_MEMORY);
    return allocated;
}

void *probe_pinned(probe *p, size_t bytes) {
    return needed(p, probe_try_pinned(p, bytes));
}

void *probe_buffer(probe *p, size_t bytes) {
    return needed(p, probe_try_buffer(p, bytes));
}

void *probe_queue(probe *p, bool timed) {
    void *queue = NULL;
    BACKEND(p, create_queue, timed, &queue);
    return keep(p, QUEUE, queue, NULL);
}

void *probe_plan(probe *p, size_t row_bytes) {
    if (!p->backend->prepare_plan)
        return NULL;
    pinfeed_plan plan = {.struct_size = sizeof plan,
                         .input_dtype = PINFEED_UINT8,
                         .output_dtype = PINFEED_FLOAT32,
                         .height = 1,
                         .width = row_bytes,
                         .channels = 1};
    void *prepared = NULL;
    BACKEND_STEP(p, prepare_plan);
    pinfeed_status status = p->backend->prepare_plan(p->handle, &plan, &prepared, &p->error);
    if (status == PINFEED_ERROR_UNSUPPORTED)
        return NULL;
    probe_expect(p, status);
    return keep(p, PLAN, prepared, NULL);
}

void *probe_submit_write(probe *p, void *queue, void *buffer, size_t offset, const void *data,
                         size_t bytes) {
    void *event = NULL;
    BACKEND(p, write, queue, buffer, offset, data, bytes, false, &event);
    return event;
}

void probe_flush(probe *p, void *queue) {
    if (p->backend->flush)
        BACKEND(p, flush, queue);
}

void *probe_write(probe *p, void *queue, void *buffer, const void *data, size_t bytes) {
    void *event = probe_submit_write(p, queue, buffer, 0, data, bytes);
    probe_flush(p, queue);
    return event;
}

void *probe_run_plan(probe *p, void *queue, void *plan, void *input, void *output, uint32_t rows,
                     size_t row_bytes, void *after) {
    pinfeed_plan_run run = {.struct_size = sizeof run,
                            .rows = rows,
                            .input = input,
                            .output = output,
                            .output_height = 1,
                            .output_width = row_bytes,
                            .after = after};
    void *event = NULL;
    BACKEND(p, run_plan, queue, plan, &run, &event);
    probe_flush(p, queue);
    return event;
}

bool probe_is_complete(probe *p, void *event) {
    pinfeed_status status =
        event ? p->backend->poll_event(p->handle, event, &p->error) : PINFEED_OK;
    if (status != PINFEED_TIMEOUT)
        probe_expect(p, status);
    return status == PINFEED_OK;
}

/* It relies on poll_event() alone, and sleeps for a twentieth of the time waited so far: timings
 * stay close, and a wait that never ends looks idle to the doctor, who ends it. */
void probe_wait(probe *p, void *event) {
    probe_step(p, "while waiting for an event to complete");
    for (double start = now(); !probe_is_complete(p, event);)
        sleep_for(fmax((now() - start) / 20, 5e-6));
}

void probe_release(probe *p, void *event) {
    BACKEND_STEP(p, release_event);
    if (event)
        p->backend->release_event(p->handle, event);
}

void probe_finish(probe *p, void *event) {
    probe_wait(p, event);
    probe_release(p, event);
}

size_t probe_fit(const probe *p, size_t bytes) {
    uint64_t largest = p->info->max_buffer_bytes, memory = p->info->memory_bytes;
    while (bytes > 4 * KIB && ((largest && bytes > largest) || (memory && bytes > memory / 16)))
        bytes /= 2;
    return bytes;
}

size_t probe_fit_few(const probe *p, size_t bytes) {
    uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    const uint64_t limits[] = {p->info->max_buffer_bytes, p->info->memory_bytes / 3, host / 8};
    for (size_t i = 0; i < COUNT(limits); i++)
        if (limits[i] && limits[i] < bytes)
            bytes = limits[i];
    return bytes < 8 * KIB ? 8 * KIB : bytes;
}

size_t probe_large_size(probe *p, size_t limit) {
    limit = probe_fit(p, limit);
    size_t held = p->resource_count, bytes = limit < 64 * KIB ? limit : 64 * KIB;
    void *queue = probe_queue(p, false), *buffer = probe_buffer(p, limit);
    void *data = probe_pinned(p, limit);
    for (; bytes * 4 <= limit; bytes *= 4) {
        double start = now();
        probe_finish(p, probe_write(p, queue, buffer, data, bytes));
        if (now() - start > 0.02)
            break;
    }
    /* Events are not yet known to be truthful, and the source is about to be freed. */
    uint8_t first;
    BACKEND(p, read, queue, buffer, 0, &first, 1);
    probe_free_since(p, held);
    return bytes;
}

void fill_pattern(void *data, size_t bytes, uint64_t seed) {
    uint64_t state = seed * 0x9e3779b97f4a7c15u + 1;
    for (size_t at = 0; at < bytes; at += sizeof state) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint64_t word = state ^ state >> 32;
        if (bytes - at >= sizeof word)
            memcpy((uint8_t *)data + at, &word, sizeof word);
        else
            memcpy((uint8_t *)data + at, &word, bytes - at);
    }
}

difference compare_bytes(const void *got, const void *expected, size_t bytes) {
    difference found = {0};
    if (memcmp(got, expected, bytes) == 0)
        return found;
    const uint8_t *a = got, *b = expected;
    size_t wrong = 0, first = 0;
    for (size_t at = 0; at < bytes; at++)
        if (a[at] != b[at] && wrong++ == 0)
            first = at;
    found.first = first;
    snprintf(found.text, sizeof found.text, "%s of %s bytes, first at byte %s (0x%02x for 0x%02x)",
             count_text(wrong).text, count_text(bytes).text, count_text(first).text, a[first],
             b[first]);
    return found;
}
