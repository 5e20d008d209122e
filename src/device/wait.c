#include "device/wait.h"

#include "base/error.h"
#include "base/util.h"
#include "device/activity.h"
#include "device/device.h"
#include "device/handle.h"

enum { SHORTEST_POLL_NS = 50000, PROOFS = 4, TRUSTED_WAITS = 64 };

pf_watch pf_device_watch(const pinfeed_device *device, void *event, pf_notifier *notifier) {
    if (!device->backend->watch_event)
        return (pf_watch){0};
    PF_IN_DRIVER(device->backend->name);
    pf_watch watch = {notifier, ++notifier->callbacks_asked};
    device->backend->watch_event(device->handle, event, &notifier->waker);
    return watch;
}

/* A callback does not say which event it is for, so they are counted. After one that never came,
 * all seem late, which only costs polls. */
void pf_device_judge_callback(pinfeed_device *device, pf_watch watch) {
    if (!watch.notifier)
        return;
    bool has_come = (int32_t)(watch.notifier->callbacks - watch.number) >= 0;
    device->callback_was_late = !has_come;
    device->prompt_callbacks =
        has_come ? (device->prompt_callbacks + 1) % (PROOFS + TRUSTED_WAITS) : 0;
}

bool pf_device_trusts_callbacks(const pinfeed_device *device) {
    return device->prompt_callbacks >= PROOFS;
}

uint64_t pf_device_next_poll(const pinfeed_device *device, uint64_t since, uint64_t now) {
    if (pf_device_trusts_callbacks(device))
        return now + PF_LONGEST_POLL_NS;
    /* A share of the time so far bounds the delay. It is large while a callback is likely. */
    uint64_t share = device->backend->watch_event && !device->callback_was_late ? 2 : 8;
    return now + pf_clamp((now - PF_MIN(since, now)) / share, SHORTEST_POLL_NS, PF_LONGEST_POLL_NS);
}

static pinfeed_status poll_event(const pinfeed_device *device, void *event, pinfeed_error *cause) {
    PF_IN_DRIVER(device->backend->name);
    return device->backend->poll_event(device->handle, event, cause);
}

pinfeed_status pf_device_wait(pinfeed_device *device, void *event, uint64_t deadline,
                              pinfeed_error *error) {
    PF_TRY(pf_device_check_process(device, error));
    if (!event)
        return PINFEED_OK;
    pf_watch watch = {0};
    for (uint64_t since = 0;;) {
        uint32_t seen = pf_notifier_count(device->notifier);
        PF_CAUSE(cause);
        pinfeed_status status = poll_event(device, event, &cause);
        if (status != PINFEED_TIMEOUT) {
            pf_device_judge_callback(device, watch);
            return pf_backend_result(status, &cause, error);
        }
        uint64_t now = pf_now();
        if (now >= deadline)
            return PF_FAIL(error, PINFEED_TIMEOUT, "the command on %s has not completed yet",
                           device->card.string);
        if (!since) {
            since = now;
            watch = pf_device_watch(device, event, device->notifier);
        }
        pf_notifier_wait(device->notifier, seen,
                         PF_MIN(deadline, pf_device_next_poll(device, since, now)));
    }
}
