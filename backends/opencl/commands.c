#include "commands.h"

#include "context.h"
#include "guard.h"

pinfeed_status pf_cl_complete(cl_event event, pinfeed_error *error) {
    cl_int code = PF_CL(WaitForEvents, 1, &event);
    PF_CL(ReleaseEvent, event);
    return pf_cl_check(code, "a command on the device", error);
}

pinfeed_status pf_cl_flush_event(cl_event event, cl_command_queue except, pinfeed_error *error) {
    cl_command_queue queue = NULL;
    PF_CL_TRY(
        PF_CL_CALL(error, GetEventInfo, event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL));
    return queue && queue != except ? PF_CL_CALL(error, Flush, queue) : PINFEED_OK;
}

pinfeed_status pf_cl_create_queue(void *device, bool timed, void **queue, pinfeed_error *error) {
    const pf_cl_device *self = device;
    PF_CL_TRY(pf_cl_check_process(error));
    cl_int code;
    *queue = PF_CL(CreateCommandQueue, self->context, self->traits.id,
                   timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    return pf_cl_check(code, "clCreateCommandQueue", error);
}

void pf_cl_destroy_queue(void *device, void *queue) {
    (void)device;
    if (!pf_cl_forked())
        PF_CL(ReleaseCommandQueue, queue);
}

pinfeed_status pf_cl_flush(void *device, void *queue, pinfeed_error *error) {
    (void)device;
    PF_CL_TRY(pf_cl_check_process(error));
    return PF_CL_CALL(error, Flush, queue);
}

pinfeed_status pf_cl_write(void *device, void *queue, void *buffer, size_t offset, const void *data,
                           size_t bytes, bool blocking, void **done, pinfeed_error *error) {
    (void)device;
    PF_CL_TRY(pf_cl_check_process(error));
    cl_event event;
    PF_CL_TRY(PF_CL_CALL(error, EnqueueWriteBuffer, queue, buffer, blocking, offset, bytes, data, 0,
                         NULL, &event));
    if (done)
        *done = blocking ? NULL : event;
    return blocking || !done ? pf_cl_complete(event, error) : PINFEED_OK;
}

pinfeed_status pf_cl_read(void *device, void *queue, void *buffer, size_t offset, void *data,
                          size_t bytes, pinfeed_error *error) {
    (void)device;
    PF_CL_TRY(pf_cl_check_process(error));
    cl_event event;
    PF_CL_TRY(PF_CL_CALL(error, EnqueueReadBuffer, queue, buffer, CL_TRUE, offset, bytes, data, 0,
                         NULL, &event));
    return pf_cl_complete(event, error);
}

static pinfeed_status query_state(cl_event event, cl_int *state, pinfeed_error *error) {
    return PF_CL_CALL(error, GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *state,
                      state, NULL);
}

pinfeed_status pf_cl_poll_event(void *device, void *event, pinfeed_error *error) {
    (void)device;
    PF_CL_TRY(pf_cl_check_process(error));
    cl_int state;
    PF_CL_TRY(query_state(event, &state, error));
    if (state > CL_COMPLETE)
        return PINFEED_TIMEOUT;
    /* Intel's runtime calls a failed command complete. Waiting tells, and cannot block now. */
    if (state == CL_COMPLETE)
        state = PF_CL(WaitForEvents, 1, &(cl_event){event});
    if (state == CL_SUCCESS)
        return PINFEED_OK;
    /* PoCL gives every failure the code -1, whose name would mislead. */
    return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                      "a command failed on the device, with OpenCL status %d; the device may be "
                      "lost or out of memory, so run `pinfeed doctor` to check it",
                      state);
}

void pf_cl_release_event(void *device, void *event) {
    (void)device;
    if (!pf_cl_forked())
        PF_CL(ReleaseEvent, event);
}

static void CL_CALLBACK wake(cl_event event, cl_int state, void *argument) {
    (void)event;
    (void)state;
    pinfeed_waker *waker = argument;
    waker->wake(waker);
}

void pf_cl_watch_event(void *device, void *event, pinfeed_waker *waker) {
    const pf_cl_device *self = device;
    if (pf_cl_forked())
        return;
    PF_CL(SetEventCallback, event, CL_COMPLETE, wake, waker);
    /* Oclgrind completes commands inside the flush, and ignores a callback that comes later. */
    if (self->traits.single_threaded && pf_cl_poll_event(device, event, NULL) != PINFEED_TIMEOUT)
        waker->wake(waker);
}

pinfeed_status pf_cl_import_event(void *device, void *event, pinfeed_error *error) {
    const pf_cl_device *self = device;
    PF_CL_TRY(pf_cl_check_process(error));
    cl_context context = NULL;
    cl_int code = PF_CL(GetEventInfo, event, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    if (code != CL_INVALID_EVENT)
        PF_CL_TRY(pf_cl_check(code, "clGetEventInfo", error));
    if (context != self->context)
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "the event is not of the batch's OpenCL context; make your queue on "
                          "pinfeed_opencl_context(), or give pinfeed your context with "
                          "pinfeed_opencl_wrap_device()");
    /* A finished event needs no flush, and its queue may be gone. */
    cl_int state;
    PF_CL_TRY(query_state(event, &state, error));
    if (state > CL_COMPLETE)
        PF_CL_TRY(pf_cl_flush_event(event, NULL, error));
    return PF_CL_CALL(error, RetainEvent, event);
}

static bool query_time(cl_event event, cl_profiling_info what, uint64_t *time) {
    return PF_CL(GetEventProfilingInfo, event, what, sizeof *time, time, NULL) == CL_SUCCESS;
}

bool pf_cl_event_times(void *device, void *event, pinfeed_event_times *times) {
    (void)device;
    return !pf_cl_forked() && query_time(event, CL_PROFILING_COMMAND_QUEUED, &times->queued) &&
           query_time(event, CL_PROFILING_COMMAND_START, &times->started) &&
           query_time(event, CL_PROFILING_COMMAND_END, &times->ended) && times->ended != 0 &&
           times->queued <= times->started && times->started <= times->ended;
}

/* PoCL hangs on work that depends on a failed event, and rusticl on one that was not flushed. */
pinfeed_status pf_cl_prepare_wait(void *device, cl_command_queue queue, cl_event *after,
                                  pinfeed_error *error) {
    pinfeed_status status = *after ? pf_cl_poll_event(device, *after, error) : PINFEED_OK;
    if (status == PINFEED_TIMEOUT)
        return pf_cl_flush_event(*after, queue, error);
    *after = NULL;
    return status;
}
