/* Whether a saved state may be resumed. */
#ifndef PF_API_STATE_H
#define PF_API_STATE_H

#include "order/order.h"

#include <pinfeed/state.h>

/* Copies `given` into *state, if it fits the run that has `ours` and `order`. A state that fits but
 * has another order fingerprint stands for the order after pf_order_swap_windows(). */
pinfeed_status pf_import_state(const pinfeed_state *given, pinfeed_state ours,
                               const pf_order *order, pinfeed_state *state, pinfeed_error *error);
/* Refuses a struct that is too old to hold it. */
pinfeed_status pf_export_state(const pinfeed_state *state, pinfeed_state *out,
                               pinfeed_error *error);

#endif
