/* The last-level caches of a machine, and how much of them some CPUs can count on. */
#ifndef PF_TOPOLOGY_CACHES_H
#define PF_TOPOLOGY_CACHES_H

#include "topology/cpus.h"

/* Stands in where nothing describes the caches: one chiplet's, or a small server's. */
enum { PF_USUAL_CACHE_BYTES = 32 << 20 };

typedef struct pf_caches {
    uint64_t bytes[PF_MAX_CPUS]; /* of each CPU's last level; 0 if unknown */
    uint16_t owner[PF_MAX_CPUS]; /* one CPU of that cache, the same for all that share it */
} pf_caches;

/* Adds what Linux says of `cpus`, where nothing is known yet. `root` goes before /sys. */
void pf_caches_read(pf_caches *caches, const char *root, const pf_cpus *cpus);

/* The bytes that `workers` threads on the CPUs `own` can fill. Each cache is divided evenly among
 * its CPUs that are in `own` or `others`. */
uint64_t pf_caches_share(const pf_caches *caches, const pf_cpus *own, const pf_cpus *others,
                         uint32_t workers);

#endif
