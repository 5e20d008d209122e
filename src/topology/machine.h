/* A machine's CPUs, as seen from one PCI device. */
#ifndef PF_TOPOLOGY_MACHINE_H
#define PF_TOPOLOGY_MACHINE_H

#include "topology/caches.h"

#include <pinfeed/core.h>

typedef struct pf_machine {
    pf_cpus all;                 /* empty if no topology was loaded */
    uint16_t order[PF_MAX_CPUS]; /* the CPUs of `all`, with those that share a core together */
    pf_caches caches;
    const char *unknown; /* why the device's place is unknown; NULL if the rest is set */
    pf_cpus near;
    int32_t package;     /* -1 if the near CPUs span several */
    int32_t memory_node; /* likewise */
    /* The devices of the same model, this one included, in the order of their addresses; and
     * those among them that have the same near CPUs. */
    uint32_t peer_index;
    uint32_t peer_count;
    uint32_t neighbour_index;
    uint32_t neighbour_count;
} pf_machine;

/* Fills a zeroed `machine` from an XML file, or with NULL from this machine. Only a bad file is
 * an error. With no file and no such address it loads nothing: merely starting hwloc takes
 * milliseconds and, through its plug-ins, maps libOpenCL. */
pinfeed_status pf_machine_load(const char *xml, const char *pci_address, pf_machine *machine,
                               pinfeed_error *error);

#endif
