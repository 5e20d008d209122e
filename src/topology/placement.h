/* Which CPUs and memory node a loader uses. */
#ifndef PF_TOPOLOGY_PLACEMENT_H
#define PF_TOPOLOGY_PLACEMENT_H

#include "topology/plan.h"

typedef struct pf_placement pf_placement;

/* While it lives, other placements in the process prefer other CPUs. */
pinfeed_status pf_placement_create(const pf_placement_request *request, pf_placement **out,
                                   pinfeed_error *error);
void pf_placement_destroy(pf_placement *placement);

const pinfeed_locality *pf_placement_locality(const pf_placement *placement);
/* The request's number, or one that follows the usable CPUs and the cgroup's quota. */
uint32_t pf_placement_workers(const pf_placement *placement);
/* How much of the last-level caches those workers can fill. */
uint64_t pf_placement_cache_bytes(const pf_placement *placement);
/* False if binding is off or would change nothing. */
bool pf_placement_binds(const pf_placement *placement);
/* Binds the calling thread, which is one of ours, and the memory that it touches first. Returns
 * false if the CPUs could not be bound; a memory node that refuses is no failure. */
bool pf_placement_bind_thread(const pf_placement *placement);

#endif
