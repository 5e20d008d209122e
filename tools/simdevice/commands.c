/* Commands that start late, fail, stall or misbehave. */
#include "install.h"
#include "objects.h"
#include "timer.h"

#include <stdlib.h>
#include <string.h>

/* A gate itself takes about this long, so shorter delays go without. */
enum { SHORTEST_DELAY_NS = 5000 };

typedef struct command {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    bool blocking;

    /* Its fate. */
    uint64_t due; /* 0: now */
    uint64_t transfer_ns;
    cl_int failure;
    bool skipped; /* a marker takes its place */
    bool early;   /* the program gets an event that is already complete */

    cl_event gate;
    cl_event *gated_waits;
    cl_event event;
} command;

/* The functions down to begin() need the lock. */

static bool inject(trigger when, uint64_t occurrence) {
    sim.history.faults += hits(when, occurrence);
    return hits(when, occurrence);
}

static size_t cut_to(uint64_t limit, size_t bytes) {
    sim.history.faults += bytes > limit;
    return bytes > limit ? limit : bytes;
}

static uint64_t delay_ns(uint64_t fixed_us) {
    sim.history.random = sim.history.random * 6364136223846793005u + 1442695040888963407u;
    return (fixed_us + (sim.history.random >> 32) % (sim.settings.jitter_us + 1)) * 1000;
}

static void decide_failure(command *c, bool fails, bool stalls) {
    if (!fails && !stalls)
        return;
    c->failure = sim.settings.error;
    c->skipped = true;
    if (stalls)
        c->due = NEVER;
}

/* Writes take the bus in turn. The driver copies at the end of a write's turn, which is the
 * latest that a real device could read the host's memory. */
static void decide_write(command *c, const void *data, size_t bytes) {
    const settings *set = &sim.settings;
    history *past = &sim.history;
    bool pinned = is_pinned(data, bytes);
    uint64_t number = ++past->writes;
    past->blocking_writes += c->blocking;
    past->pageable_writes += !pinned;
    past->written_bytes += bytes;

    uint64_t bandwidth = pinned ? set->bandwidth : set->pageable_bandwidth;
    if (bandwidth)
        c->transfer_ns = (uint64_t)((double)bytes * 1e9 / (double)bandwidth);
    uint64_t start = now_ns() + delay_ns(set->delay_us);
    c->due = past->bus_free = (start > past->bus_free ? start : past->bus_free) + c->transfer_ns;

    c->early = !c->blocking && inject(set->early_write, number);
    c->blocking |= inject(set->block_write, number);
    if (number > set->lose_after) {
        past->lost = true;
        past->faults++;
    }
    decide_failure(c, inject(set->fail_write, number) || past->lost,
                   inject(set->stall_write, number));
}

static void decide_late_start(command *c) {
    c->due = now_ns() + delay_ns(sim.settings.kernel_delay_us);
    if (sim.settings.ignore_waits) {
        c->wait_count = 0;
        c->waits = NULL;
    }
}

static cl_event create_user_event(cl_command_queue queue, cl_int *status) {
    cl_context context;
    *status = driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    return *status == CL_SUCCESS ? driver.clCreateUserEvent(context, status) : NULL;
}

static cl_int add_gate(command *c) {
    if (c->wait_count && !c->waits)
        return CL_INVALID_EVENT_WAIT_LIST;
    c->gated_waits = calloc((size_t)c->wait_count + 1, sizeof(cl_event));
    if (!c->gated_waits)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status;
    c->gate = create_user_event(c->queue, &status);
    if (c->wait_count)
        memcpy(c->gated_waits, c->waits, c->wait_count * sizeof(cl_event));
    c->gated_waits[c->wait_count++] = c->gate;
    c->waits = c->gated_waits;
    return status;
}

/* Returns whether the caller is to enqueue the real command, without blocking, and then end(). */
static bool begin(command *c, cl_int *status) {
    *status = c->due > now_ns() + SHORTEST_DELAY_NS ? add_gate(c) : CL_SUCCESS;
    if (*status == CL_SUCCESS && c->skipped)
        *status = driver.clEnqueueMarkerWithWaitList(c->queue, c->wait_count, c->waits, &c->event);
    return *status == CL_SUCCESS && !c->skipped;
}

static cl_int end(command *c, cl_int status, cl_event *event) {
    free(c->gated_waits);
    if (c->gate)
        timer_open_at(c->gate, status == CL_SUCCESS ? c->due : 0);
    if (status == CL_SUCCESS && c->blocking) {
        status = driver.clWaitForEvents(1, &c->event);
        if (c->failure)
            status = c->failure;
    }
    if (c->event && (status != CL_SUCCESS || !event || c->early))
        driver.clReleaseEvent(c->event);
    if (status != CL_SUCCESS || !event)
        return status;

    if (c->early) {
        *event = create_user_event(c->queue, &status);
        return *event ? driver.clSetUserEventStatus(*event, CL_COMPLETE) : status;
    }
    lock();
    object *record = object_get(c->event, EVENT);
    record->failure = c->failure;
    record->transfer_ns = c->transfer_ns;
    unlock();
    *event = c->event;
    return CL_SUCCESS;
}

/* Follows the write with another, of one wrong byte. */
static cl_int corrupt_byte(command *c, cl_mem buffer, size_t offset, uint8_t right) {
    static const uint8_t wrong[] = {0x5a, 0xa5};
    cl_event write = c->event;
    c->event = NULL;
    cl_int status = driver.clEnqueueWriteBuffer(c->queue, buffer, CL_FALSE, offset, 1,
                                                &wrong[right == wrong[0]], 1, &write, &c->event);
    driver.clReleaseEvent(write);
    return status;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, const void *data, cl_uint wait_count,
                           const cl_event *waits, cl_event *event) {
    command c = {.queue = queue, .wait_count = wait_count, .waits = waits, .blocking = blocking};
    lock();
    decide_write(&c, data, bytes);
    bool corrupt = bytes && inject(sim.settings.corrupt_write, sim.history.writes);
    bytes = cut_to(sim.settings.write_limit, bytes);
    unlock();
    cl_int status;
    if (begin(&c, &status)) {
        status = driver.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, bytes, data,
                                             c.wait_count, c.waits, &c.event);
        if (status == CL_SUCCESS && corrupt)
            status =
                corrupt_byte(&c, buffer, offset + bytes / 2, ((const uint8_t *)data)[bytes / 2]);
    }
    return end(&c, status, event);
}

static cl_int set_kernel_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    lock();
    object *record = object_find(kernel);
    if (record && index < KERNEL_ARGUMENTS)
        memcpy(&record->arguments[index], value && size == sizeof(cl_mem) ? value : &(cl_mem){NULL},
               sizeof(cl_mem));
    unlock();
    return driver.clSetKernelArg(kernel, index, size, value);
}

/* Follows the kernel with zeros, past the limit in each of its buffers. */
static cl_int erase_tails(command *c, cl_kernel kernel, uint64_t limit) {
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < KERNEL_ARGUMENTS && status == CL_SUCCESS; i++) {
        lock();
        cl_mem buffer = object_get(kernel, KERNEL)->arguments[i];
        const object *record = object_find(buffer);
        size_t bytes = record ? record->device_bytes + record->pinned_bytes : 0;
        size_t kept = cut_to(limit, bytes);
        unlock();
        if (kept == bytes)
            continue;
        cl_event before = c->event;
        c->event = NULL;
        status = driver.clEnqueueFillBuffer(c->queue, buffer, "", 1, kept, bytes - kept, 1, &before,
                                            &c->event);
        driver.clReleaseEvent(before);
    }
    return status;
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                         const size_t *offset, const size_t *global, const size_t *local,
                         cl_uint wait_count, const cl_event *waits, cl_event *event) {
    command c = {.queue = queue, .wait_count = wait_count, .waits = waits};
    uint64_t group = 1;
    for (cl_uint axis = 0; local && axis < axes; axis++)
        group *= local[axis];
    lock();
    if (group > sim.settings.kernel_group) {
        unlock();
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    uint64_t limit = sim.settings.kernel_limit, number = ++sim.history.kernel_runs;
    decide_late_start(&c);
    c.skipped = inject(sim.settings.skip_kernel, number);
    decide_failure(&c, inject(sim.settings.fail_kernel, number),
                   inject(sim.settings.stall_kernel, number));
    unlock();
    cl_int status;
    if (begin(&c, &status)) {
        status = driver.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local,
                                               c.wait_count, c.waits, &c.event);
        if (status == CL_SUCCESS && limit != UINT64_MAX)
            status = erase_tails(&c, kernel, limit);
    }
    return end(&c, status, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t bytes, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    command c = {.queue = queue, .wait_count = wait_count, .waits = waits};
    lock();
    decide_late_start(&c);
    unlock();
    cl_int status;
    if (begin(&c, &status))
        status = driver.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes,
                                            c.wait_count, c.waits, &c.event);
    return end(&c, status, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t bytes, void *data, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    command c = {.queue = queue, .wait_count = wait_count, .waits = waits, .blocking = blocking};
    /* A blocking read goes at once: a delay would hide a batch that was handed out too early. */
    lock();
    if (!blocking)
        decide_late_start(&c);
    bytes = cut_to(sim.settings.read_limit, bytes);
    unlock();
    cl_int status;
    if (begin(&c, &status))
        status = driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, bytes, data,
                                            c.wait_count, c.waits, &c.event);
    return end(&c, status, event);
}

void install_commands(cl_icd_dispatch *table) {
    table->clEnqueueWriteBuffer = write_buffer;
    table->clSetKernelArg = set_kernel_argument;
    table->clEnqueueNDRangeKernel = run_kernel;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueReadBuffer = read_buffer;
}
