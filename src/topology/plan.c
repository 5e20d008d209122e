#include "topology/plan.h"

#include "base/util.h"

#include <stdio.h>
#include <string.h>

/* Part `index` of `parts`, cut so that the CPUs of a core stay together. With more parts than
 * CPUs, parts share them evenly. */
static pf_cpus take_part(const pf_machine *machine, const pf_cpus *cpus, uint32_t index,
                         uint32_t parts) {
    uint64_t count = pf_cpus_count(cpus);
    uint64_t first = count * (index % parts) / parts;
    uint64_t end = PF_MAX(count * (index % parts + 1) / parts, first + 1);

    /* The topology's CPUs in its order, then any that it lacks. */
    pf_cpus part = {0};
    uint32_t known = pf_cpus_count(&machine->all);
    for (uint32_t at = 0, seen = 0; at < known + PF_MAX_CPUS && seen < end; at++) {
        uint32_t cpu = at < known ? machine->order[at] : at - known;
        if (!pf_cpus_has(cpus, cpu) || (at >= known && pf_cpus_has(&machine->all, cpu)))
            continue;
        if (seen++ >= first)
            pf_cpus_add(&part, cpu);
    }
    return part;
}

void pf_cpu_plan_set(pf_cpu_plan *plan, const pf_cpus *cpus) {
    plan->cpus = *cpus;
    plan->locality.cpu_count = pf_cpus_count(cpus);
    pf_cpus_format(cpus, plan->locality.cpus, sizeof plan->locality.cpus);
}

void pf_plan_cpus(const pf_machine *machine, const pf_cpu_limits *limits,
                  const pf_placement_request *request, pf_cpu_plan *plan) {
    pinfeed_locality *locality = &plan->locality;
    *locality = (pinfeed_locality){.struct_size = sizeof *locality,
                                   .package = machine->unknown ? -1 : machine->package,
                                   .memory_node = machine->unknown ? -1 : machine->memory_node};

    pf_cpus near = pf_cpus_intersect(&machine->near, &limits->allowed);
    const char *why_far = !request->bind     ? "binding is off"
                          : machine->unknown ? machine->unknown
                          : !pf_cpus_count(&near)
                              ? "the CPUs next to the device are not allowed to this process"
                              : NULL;
    if (why_far)
        snprintf(locality->note, sizeof locality->note, "%s; using the allowed CPUs", why_far);
    const pf_cpus *usable = why_far ? &limits->allowed : &near;

    uint32_t ranks = PF_MAX(request->local_size, 1);
    pf_cpus share;
    if (limits->already_shared)
        share = *usable;
    else if (!why_far && machine->peer_count == ranks && machine->peer_index == request->local_rank)
        /* Each rank has a device of its own, so only the neighbours' ranks want these CPUs. */
        share = take_part(machine, usable, machine->neighbour_index, machine->neighbour_count);
    else
        share = take_part(machine, usable, request->local_rank, ranks);
    pf_cpu_plan_set(plan, request->bind ? &share : usable);

    plan->workers = pf_cpus_count(&share);
    if (limits->quota)
        plan->workers = PF_MIN(plan->workers, PF_MAX(limits->quota / ranks, 1));
    if (request->workers)
        plan->workers = request->workers;
    /* Other ranks run on the rest of the allowed CPUs or, if a launcher chose those, on any. */
    pf_cpus others = limits->allowed;
    if (limits->already_shared)
        memset(&others, 0xff, sizeof others);
    plan->cache_bytes = pf_caches_share(&machine->caches, &share, &others, plan->workers);
}
