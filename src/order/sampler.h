/* From the caller's options to an order. Of the data, only its number of samples is needed, or
 * PINFEED_LENGTH_UNKNOWN. Clear the order afterwards, even after a failure. */
#ifndef PF_ORDER_SAMPLER_H
#define PF_ORDER_SAMPLER_H

#include "order/order.h"

/* Chooses the members. The three structs are complete. For a sampler that balances, the caller then
 * balances its `weights`, before it finishes the order. */
pinfeed_status pf_order_begin(int64_t samples, const pinfeed_sampler *sampler,
                              const pinfeed_loader_options *options, const pinfeed_ranks *ranks,
                              pf_order *order, pinfeed_error *error);
pinfeed_status pf_order_finish(pf_order *order, pinfeed_error *error);

/* Both steps, for a mixture. The split and the shuffle apply within each source. */
pinfeed_status pf_order_create_mixed(const pf_mix_parts *mix, const pinfeed_sampler *sampler,
                                     const pinfeed_loader_options *options,
                                     const pinfeed_ranks *ranks, pf_order *order,
                                     pinfeed_error *error);

/* A finished order that is dealt like `base` and holds the caller's indices. */
pinfeed_status pf_order_create_custom(const pf_order *base, int64_t samples, const int64_t *indices,
                                      size_t count, const uint32_t *batch_sizes, size_t batch_count,
                                      pf_order *order, pinfeed_error *error);

void pf_order_clear(pf_order *order);

#endif
