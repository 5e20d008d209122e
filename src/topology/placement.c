#include "topology/placement.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/system.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLICY_PREFERRED = 1, MAX_NODES = 1024 }; /* MPOL_PREFERRED, which needs no libnuma */

struct pf_placement {
    pf_cpu_plan plan;
    pf_cpus claimed;
    bool binds;
};

/* How many placements expect to keep each CPU busy. It is only a hint, so races do no harm. */
static _Atomic uint32_t claims[PF_MAX_CPUS];

/* Leaves out the CPUs that other placements have claimed, if enough remain, and claims one for
 * each worker. Threads are never narrowed to their claim: the kernel balances better, and it
 * alone sees the loaders of other processes. */
static void claim_cpus(pf_placement *placement) {
    pf_cpu_plan *plan = &placement->plan;
    pf_cpus unclaimed = {0};
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++)
        if (pf_cpus_has(&plan->cpus, cpu) && !atomic_load(&claims[cpu]))
            pf_cpus_add(&unclaimed, cpu);
    if (pf_cpus_count(&unclaimed) < plan->workers)
        return;
    pf_cpu_plan_set(plan, &unclaimed);
    for (uint32_t cpu = 0, left = plan->workers; left; cpu++) {
        if (pf_cpus_has(&unclaimed, cpu)) {
            atomic_fetch_add(&claims[cpu], 1);
            pf_cpus_add(&placement->claimed, cpu);
            left--;
        }
    }
}

/* mpirun and srun can bind each rank to its own part of what they themselves may use. */
static bool launcher_has_shared(const pf_cpus *allowed, uint32_t local_size) {
    pid_t launcher = getppid();
    if (local_size < 2 || launcher == 0)
        return false;
    pf_cpus whole = pf_cpus_allowed(launcher);
    return (uint64_t)pf_cpus_count(allowed) * local_size <= pf_cpus_count(&whole);
}

/* Empty `limits->allowed` stands for every CPU of the topology. */
static pinfeed_status make_plan(const pf_placement_request *request, pf_cpu_limits *limits,
                                pf_cpu_plan *plan, pinfeed_error *error) {
    pf_machine *machine = calloc(1, sizeof *machine);
    if (!machine)
        return PF_NO_MEMORY(error);
    const char *address = request->bind && request->pci_address ? request->pci_address : "";
    pinfeed_status status = pf_machine_load(request->topology, address, machine, error);
    if (status == PINFEED_OK) {
        if (!pf_cpus_count(&limits->allowed))
            limits->allowed = machine->all;
        /* Unless hwloc was started for the device, the files that it would read serve. */
        if (!request->topology)
            pf_caches_read(&machine->caches, "", &limits->allowed);
        pf_plan_cpus(machine, limits, request, plan);
    }
    free(machine);
    return status;
}

pinfeed_status pf_placement_create(const pf_placement_request *request, pf_placement **out,
                                   pinfeed_error *error) {
    *out = NULL;
    pf_cpu_limits limits = {.allowed = pf_cpus_allowed(0),
                            .quota = request->workers ? 0 : pf_cpu_quota("")};
    limits.already_shared = launcher_has_shared(&limits.allowed, request->local_size);
    pf_cpu_plan plan;
    PF_TRY(make_plan(request, &limits, &plan, error));

    pf_placement *placement = calloc(1, sizeof *placement);
    if (!placement)
        return PF_NO_MEMORY(error);
    placement->plan = plan;
    if (request->bind)
        claim_cpus(placement);
    placement->binds = memcmp(&placement->plan.cpus, &limits.allowed, sizeof limits.allowed) != 0;
    *out = placement;
    return PINFEED_OK;
}

void pf_placement_destroy(pf_placement *placement) {
    if (!placement)
        return;
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++)
        if (pf_cpus_has(&placement->claimed, cpu))
            atomic_fetch_sub(&claims[cpu], 1);
    free(placement);
}

const pinfeed_locality *pf_placement_locality(const pf_placement *placement) {
    return &placement->plan.locality;
}

uint32_t pf_placement_workers(const pf_placement *placement) {
    return placement->plan.workers;
}

uint64_t pf_placement_cache_bytes(const pf_placement *placement) {
    return placement->plan.cache_bytes;
}

bool pf_placement_binds(const pf_placement *placement) {
    return placement->binds;
}

bool pf_placement_bind_thread(const pf_placement *placement) {
    if (!placement->binds)
        return true;
    int32_t node = placement->plan.locality.memory_node;
    if (node >= 0 && node < MAX_NODES) {
        uint64_t nodes[MAX_NODES / 64] = {0};
        nodes[node / 64] = (uint64_t)1 << node % 64;
        syscall(SYS_set_mempolicy, POLICY_PREFERRED, nodes, (unsigned long)MAX_NODES + 1);
    }
    const pf_cpus *cpus = &placement->plan.cpus;
    return sched_setaffinity(0, sizeof *cpus, (const cpu_set_t *)cpus) == 0;
}

pinfeed_status pinfeed_device_locate(const pinfeed_device_info *info, const char *topology,
                                     pinfeed_locality *locality, pinfeed_error *error) {
    if (!info)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the device to locate is NULL");
    pf_placement_request request = {
        .pci_address = info->pci_address, .topology = topology, .local_size = 1, .bind = true};
    pf_cpu_limits limits = {0};
    if (!topology)
        limits.allowed = pf_cpus_allowed(0);
    pf_cpu_plan plan;
    PF_TRY(make_plan(&request, &limits, &plan, error));
    return pf_sized_export(locality, &plan.locality, sizeof plan.locality, "pinfeed_locality",
                           error);
}
