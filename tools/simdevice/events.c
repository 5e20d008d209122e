/* Events that fail. The driver's own event completes, and the layer changes what the program hears
 * of it: real failures differ between drivers, and hang some. */
#include "events.h"
#include "objects.h"
#include "timer.h"

#include <stdlib.h>

static cl_int first_failure(cl_uint count, const cl_event *events) {
    cl_int failure = CL_SUCCESS;
    lock();
    for (cl_uint i = 0; events && i < count && failure == CL_SUCCESS; i++) {
        const object *record = object_find(events[i]);
        if (record)
            failure = record->failure;
    }
    unlock();
    return failure;
}

void inherit_failure(cl_event event, cl_uint wait_count, const cl_event *waits) {
    if (!wait_count || first_failure(wait_count, waits) == CL_SUCCESS)
        return;
    lock();
    object_get(event, EVENT)->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    unlock();
}

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
    cl_int status = driver.clWaitForEvents(count, events);
    if (status == CL_SUCCESS && first_failure(count, events) != CL_SUCCESS)
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return status;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t capacity, void *value,
                             size_t *size) {
    cl_int status = driver.clGetEventInfo(event, name, capacity, value, size);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value &&
        *(cl_int *)value == CL_COMPLETE)
        *(cl_int *)value = first_failure(1, &event);
    return status;
}

/* A write began when it took the simulated bus, not when the driver copied it. */
static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t capacity,
                                 void *value, size_t *size) {
    cl_int status = driver.clGetEventProfilingInfo(event, name, capacity, value, size);
    if (status != CL_SUCCESS || !value ||
        (name != CL_PROFILING_COMMAND_START && name != CL_PROFILING_COMMAND_SUBMIT))
        return status;
    lock();
    const object *record = object_find(event);
    uint64_t transfer_ns = record ? record->transfer_ns : 0;
    unlock();
    cl_ulong queued = 0, *time = value;
    driver.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued,
                                   NULL);
    *time = *time > queued + transfer_ns ? *time - transfer_ns : queued;
    return CL_SUCCESS;
}

/* A callback that is to come late, or with another status. It holds a reference to its event. */
typedef struct callback {
    void (*notify)(cl_event event, cl_int status, void *user);
    void *user;
    cl_event event;
    cl_int status;
    uint64_t delay_ns;
} callback;

static void deliver(void *argument) {
    callback *pending = argument;
    pending->notify(pending->event, pending->status, pending->user);
    driver.clReleaseEvent(pending->event);
    free(pending);
}

static void intercept(cl_event event, cl_int status, void *argument) {
    (void)event, (void)status;
    const callback *pending = argument;
    if (pending->delay_ns)
        timer_run_at(deliver, argument, now_ns() + pending->delay_ns);
    else
        deliver(argument);
}

static cl_int set_event_callback(cl_event event, cl_int when,
                                 void (*notify)(cl_event, cl_int, void *), void *user) {
    lock();
    bool callbacks = sim.settings.callbacks;
    uint64_t delay_ns = sim.settings.callback_delay_us * 1000;
    unlock();
    if (!callbacks)
        return CL_SUCCESS;
    cl_int failure = first_failure(1, &event);
    if ((failure == CL_SUCCESS && !delay_ns) || when != CL_COMPLETE || !notify)
        return driver.clSetEventCallback(event, when, notify, user);

    callback *pending = malloc(sizeof *pending);
    if (!pending)
        return CL_OUT_OF_HOST_MEMORY;
    *pending = (callback){notify, user, event, failure, delay_ns};
    driver.clRetainEvent(event);
    cl_int status = driver.clSetEventCallback(event, when, intercept, pending);
    if (status != CL_SUCCESS) {
        driver.clReleaseEvent(event);
        free(pending);
    }
    return status;
}

void install_events(cl_icd_dispatch *table) {
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clSetEventCallback = set_event_callback;
}
