/* The choice of CPUs, as a pure function, so that tests can make it for any machine. */
#ifndef PF_TOPOLOGY_PLAN_H
#define PF_TOPOLOGY_PLAN_H

#include "topology/machine.h"

#include <pinfeed/device.h>

typedef struct pf_placement_request {
    const char *pci_address; /* "" if unknown */
    const char *topology;    /* an XML file, or NULL */
    uint32_t local_rank;     /* the CPUs are shared out among local ranks */
    uint32_t local_size;     /* at least 1 */
    uint32_t workers;        /* 0: choose */
    bool bind;
} pf_placement_request;

/* What the process may use. */
typedef struct pf_cpu_limits {
    pf_cpus allowed;
    uint32_t quota;      /* in CPUs, for all local ranks together; 0: none */
    bool already_shared; /* a launcher gave `allowed` to this rank alone */
} pf_cpu_limits;

typedef struct pf_cpu_plan {
    pf_cpus cpus; /* never empty */
    uint32_t workers;
    uint64_t cache_bytes; /* of the last level, that the workers can fill */
    pinfeed_locality locality;
} pf_cpu_plan;

void pf_plan_cpus(const pf_machine *machine, const pf_cpu_limits *limits,
                  const pf_placement_request *request, pf_cpu_plan *plan);
/* Replaces the plan's CPUs, in its locality too. */
void pf_cpu_plan_set(pf_cpu_plan *plan, const pf_cpus *cpus);

#endif
