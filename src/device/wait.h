/* Waiting for events, on drivers whose callbacks come at once, late or never.
 *
 * A waiter polls often, until the device's callbacks have come before a few polls in a row. Then it
 * relies on them for a while. Only polling can show that one is late, so the trust runs out. */
#ifndef PF_DEVICE_WAIT_H
#define PF_DEVICE_WAIT_H

#include "base/thread.h"

/* A failed event may never call back, so no wait for a device is longer than this. */
#define PF_LONGEST_POLL_NS (20 * PF_MILLISECOND)

/* A callback that was asked for. Zeroed, it is none. */
typedef struct pf_watch {
    pf_notifier *notifier;
    uint32_t number; /* among the notifier's */
} pf_watch;

/* Asks for the notifier to be woken when the event ends, if the backend can do that. */
pf_watch pf_device_watch(const pinfeed_device *device, void *event, pf_notifier *notifier);
/* Judges the callback of an event that was waited for, and has just been seen complete. */
void pf_device_judge_callback(pinfeed_device *device, pf_watch watch);
bool pf_device_trusts_callbacks(const pinfeed_device *device);

/* When to look again at a watched event that has been pending since `since`. */
uint64_t pf_device_next_poll(const pinfeed_device *device, uint64_t since, uint64_t now);

/* Sleeps until a backend's event has completed (OK) or failed, or until the deadline (TIMEOUT). */
pinfeed_status pf_device_wait(pinfeed_device *device, void *event, uint64_t deadline,
                              pinfeed_error *error);

#endif
