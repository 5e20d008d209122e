#include "device/call.h"

#include "base/error.h"
#include "base/util.h"
#include "device/activity.h"
#include "device/device.h"
#include "device/handle.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Time is counted in slices, so that a suspended process does not blame the device. */
enum { SLICE_MS = 50, READ_PIECE = 4 << 20 };

struct pf_call {
    pinfeed_device *device;
    pf_call_body *body;
    pinfeed_error error;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    uint64_t waited_ms; /* since the last progress */
    bool ended;
    bool abandoned; /* the thread now owns the call, and a reference to the device */
    pinfeed_status status;
    max_align_t arguments[];
};

static void destroy(pf_call *call) {
    pthread_cond_destroy(&call->changed);
    pthread_mutex_destroy(&call->lock);
    free(call);
}

static void *run(void *argument) {
    pf_call *call = argument;
    pinfeed_status status = call->body(call, call->arguments, &call->error);
    pthread_mutex_lock(&call->lock);
    call->status = status;
    call->ended = true;
    bool abandoned = call->abandoned;
    pthread_mutex_unlock(&call->lock);
    pthread_cond_signal(&call->changed);
    if (abandoned) {
        call->device->hung_calls--;
        pinfeed_device_release(call->device);
        destroy(call);
    }
    return NULL;
}

/* False if it has abandoned the call. */
static bool await(pf_call *call, uint32_t timeout_ms) {
    pthread_mutex_lock(&call->lock);
    while (!call->ended && call->waited_ms < timeout_ms) {
        uint64_t until = pf_deadline(SLICE_MS);
        struct timespec limit = {(time_t)(until / PF_SECOND), (long)(until % PF_SECOND)};
        if (pthread_cond_timedwait(&call->changed, &call->lock, &limit) != 0)
            call->waited_ms += SLICE_MS;
    }
    bool ended = call->ended;
    if (!ended) {
        call->abandoned = true;
        pinfeed_device_retain(call->device)->hung_calls++;
    }
    pthread_mutex_unlock(&call->lock);
    return ended;
}

static pf_call *create(pinfeed_device *device, pf_call_body *body, void *arguments, size_t size) {
    pf_call *call = malloc(sizeof *call + size);
    if (!call)
        return NULL;
    *call = (pf_call){.device = device, .body = body, .lock = PTHREAD_MUTEX_INITIALIZER};
    memcpy(call->arguments, arguments, size);
    pthread_condattr_t clock;
    pthread_condattr_init(&clock);
    pthread_condattr_setclock(&clock, CLOCK_MONOTONIC);
    pthread_cond_init(&call->changed, &clock);
    pthread_condattr_destroy(&clock);
    return call;
}

/* The host cannot hang, and a framework's calls depend on the calling thread's stream. */
static bool stays_on_thread(const pinfeed_device *device) {
    return device->generation == 0 || device->backend->retype_buffer;
}

pinfeed_status pf_device_call(pinfeed_device *device, const char *what, uint32_t timeout_ms,
                              pf_call_body *body, void *arguments, size_t size,
                              pinfeed_error *error) {
    if (stays_on_thread(device))
        return body(NULL, arguments, error);
    pf_call *call = create(device, body, arguments, size);
    if (!call)
        return PF_NO_MEMORY(error);
    pthread_t thread;
    if (pf_thread_start(&thread, "pinfeed-call", run, call, NULL) != PINFEED_OK) {
        destroy(call);
        return body(NULL, arguments, error);
    }
    if (!await(call, timeout_ms)) {
        pthread_detach(thread);
        return PF_FAIL(error, PINFEED_ERROR_DEVICE,
                       "%s did not complete within %u ms on %s; check the device with `pinfeed "
                       "doctor`, or raise `device_timeout`",
                       what, timeout_ms, device->card.string);
    }
    pthread_join(thread, NULL);
    pinfeed_status status = pf_backend_result(call->status, &call->error, error);
    destroy(call);
    return status;
}

bool pf_device_is_hung(const pinfeed_device *device) {
    return device->hung_calls > 0;
}

/* Reading back. */

typedef struct read_request {
    pinfeed_device *device;
    void *handle;
    size_t offset;
    uint8_t *data;
    size_t bytes;
} read_request;

static pinfeed_status read_range(const read_request *request, size_t first, void *data,
                                 size_t bytes, pinfeed_error *error) {
    pinfeed_device *device = request->device;
    PF_IN_DRIVER(device->backend->name);
    PF_TRY(pf_device_lock_queue(device, error));
    PF_CAUSE(cause);
    pinfeed_status status = device->backend->read(device->handle, device->queue, request->handle,
                                                  request->offset + first, data, bytes, &cause);
    pf_device_unlock_queue(device);
    return pf_backend_result(status, &cause, error);
}

/* False once the caller has gone, and may have freed `to`. */
static bool deliver(pf_call *call, void *to, const void *from, size_t bytes) {
    pthread_mutex_lock(&call->lock);
    bool wanted = !call->abandoned;
    if (wanted)
        memcpy(to, from, bytes);
    call->waited_ms = 0;
    pthread_mutex_unlock(&call->lock);
    return wanted;
}

/* A driver that wakes up late must not write into the caller's memory, so it never sees that. */
static pinfeed_status read_in_pieces(pf_call *call, void *arguments, pinfeed_error *error) {
    const read_request *request = arguments;
    if (!call)
        return read_range(request, 0, request->data, request->bytes, error);
    void *piece = malloc(PF_MIN(request->bytes, READ_PIECE));
    pinfeed_status status = piece ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t first = 0; first < request->bytes && status == PINFEED_OK; first += READ_PIECE) {
        size_t bytes = PF_MIN(request->bytes - first, READ_PIECE);
        status = read_range(request, first, piece, bytes, error);
        if (status == PINFEED_OK && !deliver(call, request->data + first, piece, bytes))
            break;
    }
    free(piece);
    return status;
}

pinfeed_status pf_device_read(pinfeed_device *device, void *handle, size_t offset, void *data,
                              size_t bytes, uint32_t timeout_ms, pinfeed_error *error) {
    PF_TRY(pf_device_check_process(device, error));
    read_request request = {device, handle, offset, data, bytes};
    return bytes ? pf_device_call(device, "reading back", timeout_ms, read_in_pieces, &request,
                                  sizeof request, error)
                 : PINFEED_OK;
}
