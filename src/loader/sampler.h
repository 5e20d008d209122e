/* From the caller's options to an order. */
#ifndef PF_LOADER_SAMPLER_H
#define PF_LOADER_SAMPLER_H

#include "order/order.h"

/* `options` and `ranks` are complete. Clear the order afterwards, even after a failure. */
pinfeed_status pf_order_create(pinfeed_source *source, const pinfeed_loader_options *options,
                               const pinfeed_ranks *ranks, pf_order *order, pinfeed_error *error);

/* An order that is dealt like `base` and holds the caller's indices. Clear it likewise. */
pinfeed_status pf_order_create_custom(const pf_order *base, const pinfeed_source *source,
                                      const int64_t *indices, size_t count,
                                      const uint32_t *batch_sizes, size_t batch_count,
                                      pf_order *order, pinfeed_error *error);

void pf_order_clear(pf_order *order);

#endif
