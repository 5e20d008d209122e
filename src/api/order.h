/* What a loader shares with an order on its own. */
#ifndef PF_API_ORDER_H
#define PF_API_ORDER_H

#include "order/order.h"

#include <pinfeed/order.h>

/* As pinfeed_order_step(). */
pinfeed_status pf_describe_step(const pf_order *order, pf_cursor at, pinfeed_step *step,
                                int64_t *indices, pinfeed_error *error);

#endif
