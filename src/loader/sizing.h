/* Sharing the memory budget between the ring and the source's caches. The ring comes first. */
#ifndef PF_LOADER_SIZING_H
#define PF_LOADER_SIZING_H

#include "loader/layout.h"
#include "order/order.h"

typedef struct pf_sizes {
    uint64_t budget;
    uint32_t slots;
    uint64_t cache_bytes; /* what is left */
    pf_index_tally indexes;
} pf_sizes;

/* Fits up to `wanted` slots of an attached layout into the budget and the device. */
pinfeed_status pf_size_ring(const pf_layout *layout, pinfeed_source *source, const pf_order *order,
                            const pinfeed_loader_options *options, uint32_t local_ranks,
                            uint32_t wanted, pf_sizes *sizes, pinfeed_error *error);

#endif
