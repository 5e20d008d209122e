/* Sets of CPUs, by the operating system's numbers. */
#ifndef PF_TOPOLOGY_CPUS_H
#define PF_TOPOLOGY_CPUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The most that Linux can be built for. */
enum { PF_MAX_CPUS = 8192 };

/* Laid out as the kernel's affinity mask. */
typedef struct pf_cpus {
    uint64_t words[PF_MAX_CPUS / 64];
} pf_cpus;

static inline void pf_cpus_add(pf_cpus *cpus, uint32_t cpu) {
    cpus->words[cpu / 64] |= (uint64_t)1 << cpu % 64;
}

static inline bool pf_cpus_has(const pf_cpus *cpus, uint32_t cpu) {
    return cpu < PF_MAX_CPUS && (cpus->words[cpu / 64] >> cpu % 64 & 1);
}

uint32_t pf_cpus_count(const pf_cpus *cpus);
pf_cpus pf_cpus_intersect(const pf_cpus *a, const pf_cpus *b);

/* As in "0-5,12-17". A list that does not fit ends in "...". `size` is at least 16. */
void pf_cpus_format(const pf_cpus *cpus, char *text, size_t size);
/* Reads such a list, as far as it makes sense. */
pf_cpus pf_cpus_parse(const char *text);

/* The affinity of a process, or with 0 of the calling thread. The kernel has already cut it to
 * the cgroup's CPUs. Every online CPU if the kernel will not say. */
pf_cpus pf_cpus_allowed(pid_t process);

#endif
