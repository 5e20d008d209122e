/* Devices as the rest of the library sees them. */
#ifndef PF_DEVICE_DEVICE_H
#define PF_DEVICE_DEVICE_H

#include <pinfeed/backend.h>

/* Checks a string's form without starting a driver. NULL means $PINFEED_DEVICE, else "auto". */
pinfeed_status pf_device_check_string(const char *string, pinfeed_error *error);

/* Whether PINFEED_TRANSFER_ZERO_COPY can work. */
bool pf_device_shares_memory(const pinfeed_device *device);

/* PINFEED_ERROR_USAGE, with the remedy, in a child after fork(). */
pinfeed_status pf_device_check_process(const pinfeed_device *device, pinfeed_error *error);

/* Why the Nth plug-in that crashed or hung as it was loaded is ignored; NULL past the last. */
const char *pf_plugin_failure(size_t index);

pinfeed_device *pf_buffer_device(const pinfeed_buffer *buffer);

#endif
