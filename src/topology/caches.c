#include "topology/caches.h"

#include "base/system.h"
#include "base/util.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A virtual machine is shown the whole cache of a socket, but not the guests that share it. */
enum { MOST_BYTES_FOR_A_THREAD = 16 << 20 };

/* Linux lists a CPU's caches from the first level to the last, with sizes such as "32768K". */
static void read_last_level(pf_caches *caches, const char *root, uint32_t cpu) {
    char folder[PATH_MAX], size[32], list[1024] = "";
    for (unsigned index = 0;; index++) {
        snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu%u/cache/index%u", root, cpu,
                 index);
        if (!pf_read_text(folder, "size", size, sizeof size) ||
            !pf_read_text(folder, "shared_cpu_list", list, sizeof list))
            break;
        caches->bytes[cpu] = strtoull(size, NULL, 10) * PF_KIB;
    }
    caches->owner[cpu] = (uint16_t)cpu;
    pf_cpus sharing = pf_cpus_parse(list);
    for (uint32_t other = 0; other < PF_MAX_CPUS; other++) {
        if (pf_cpus_has(&sharing, other)) {
            caches->bytes[other] = caches->bytes[cpu];
            caches->owner[other] = (uint16_t)cpu;
        }
    }
}

void pf_caches_read(pf_caches *caches, const char *root, const pf_cpus *cpus) {
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++)
        if (pf_cpus_has(cpus, cpu) && !caches->bytes[cpu])
            read_last_level(caches, root, cpu);
}

uint64_t pf_caches_share(const pf_caches *caches, const pf_cpus *own, const pf_cpus *others,
                         uint32_t workers) {
    uint16_t users[PF_MAX_CPUS] = {0};
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++)
        if (caches->bytes[cpu] && (pf_cpus_has(own, cpu) || pf_cpus_has(others, cpu)))
            users[caches->owner[cpu]]++;
    double total = 0;
    uint64_t largest = 0;
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++) {
        if (caches->bytes[cpu] && pf_cpus_has(own, cpu)) {
            total += (double)caches->bytes[cpu] / users[caches->owner[cpu]];
            largest = PF_MAX(largest, caches->bytes[cpu]);
        }
    }
    if (!largest)
        return PF_USUAL_CACHE_BYTES;
    /* A worker fills one cache at a time. The consumer counts as a thread. */
    total = PF_MIN(total, (double)workers * (double)largest);
    return (uint64_t)(PF_MIN(total, (workers + 1.0) * MOST_BYTES_FOR_A_THREAD) + 0.5);
}
