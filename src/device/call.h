/* Blocking calls into a driver, with a time limit.
 *
 * Such a call cannot be interrupted, so it runs on a thread of its own, which the caller leaves
 * behind when the time is up. Until that thread returns, the device counts as hung. */
#ifndef PF_DEVICE_CALL_H
#define PF_DEVICE_CALL_H

#include <pinfeed/device.h>

typedef struct pf_call pf_call;

/* `call` is NULL if it runs on the caller's thread after all. */
typedef pinfeed_status pf_call_body(pf_call *call, void *arguments, pinfeed_error *error);

/* The body gets a copy of the arguments. `what` begins the message, as in "a write". */
pinfeed_status pf_device_call(pinfeed_device *device, const char *what, uint32_t timeout_ms,
                              pf_call_body *body, void *arguments, size_t size,
                              pinfeed_error *error);

/* While it is, nothing that such a call may use can be freed. */
bool pf_device_is_hung(const pinfeed_device *device);

/* Reads back from a backend's buffer, on the device's own queue. */
pinfeed_status pf_device_read(pinfeed_device *device, void *handle, size_t offset, void *data,
                              size_t bytes, uint32_t timeout_ms, pinfeed_error *error);

#endif
