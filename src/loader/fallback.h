/* Runs a field's plan on the host, for a batch whose launch the device has refused. */
#ifndef PF_LOADER_FALLBACK_H
#define PF_LOADER_FALLBACK_H

#include "loader/slot.h"

/* Turns the field's staged input into its tensor's bytes, in the field's `fallback`. If staging is
 * unmapped, the input is read back on `queue`, which must be the one that unmapped it. */
pinfeed_status pf_fall_back(pf_slot *slot, size_t field, void *queue, pinfeed_error *error);

#endif
