/* How many requests a client has under way. There is no limit until a server says that it is
 * crowded, and successes widen it again. Zeroed memory is ready. Safe on any thread and across
 * fork(). */
#ifndef PF_STORAGE_REMOTE_THROTTLE_H
#define PF_STORAGE_REMOTE_THROTTLE_H

#include "base/error.h"

#include <stdatomic.h>

typedef struct pf_throttle {
    _Atomic uint64_t successes;
    /* Under PF_LOCK_REMOTE. */
    uint32_t generation; /* of the process that `running` counts for */
    uint64_t running, most;
} pf_throttle;

typedef enum pf_crowding { PF_SERVED, PF_CROWDED, PF_NO_SIGN } pf_crowding;

/* Waits for a place, unless it is cancelled. */
pinfeed_status pf_throttle_enter(pf_throttle *throttle, pinfeed_error *error);
void pf_throttle_leave(pf_throttle *throttle, pf_crowding sign);

#endif
