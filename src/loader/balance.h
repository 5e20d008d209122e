/* Weights that make every class equally likely. */
#ifndef PF_LOADER_BALANCE_H
#define PF_LOADER_BALANCE_H

#include "order/order.h"

/* Reads the field for each of the order's members. A category's missing rows get no weight. */
pinfeed_status pf_balance_weights(const pf_order *order, pinfeed_source *source, const char *name,
                                  pinfeed_error *error);

#endif
