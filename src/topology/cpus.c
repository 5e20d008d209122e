#include "topology/cpus.h"

#include "base/util.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint32_t pf_cpus_count(const pf_cpus *cpus) {
    uint32_t count = 0;
    for (size_t i = 0; i < PF_COUNT(cpus->words); i++)
        count += (uint32_t)__builtin_popcountll(cpus->words[i]);
    return count;
}

pf_cpus pf_cpus_intersect(const pf_cpus *a, const pf_cpus *b) {
    pf_cpus both;
    for (size_t i = 0; i < PF_COUNT(both.words); i++)
        both.words[i] = a->words[i] & b->words[i];
    return both;
}

void pf_cpus_format(const pf_cpus *cpus, char *text, size_t size) {
    size_t used = 0;
    text[0] = '\0';
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++) {
        if (!pf_cpus_has(cpus, cpu))
            continue;
        if (size - used < sizeof ",8190-8191,...") {
            memcpy(text + used, ",...", sizeof ",...");
            return;
        }
        uint32_t first = cpu;
        while (pf_cpus_has(cpus, cpu + 1))
            cpu++;
        used += (size_t)snprintf(text + used, size - used, "%s%u", used ? "," : "", first);
        if (cpu > first)
            used += (size_t)snprintf(text + used, size - used, "-%u", cpu);
    }
}

pf_cpus pf_cpus_parse(const char *text) {
    pf_cpus cpus = {0};
    for (char *end; *text >= '0' && *text <= '9'; text = end + (*end == ',')) {
        unsigned long cpu = strtoul(text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : cpu;
        for (; cpu <= last && cpu < PF_MAX_CPUS; cpu++)
            pf_cpus_add(&cpus, (uint32_t)cpu);
    }
    return cpus;
}

pf_cpus pf_cpus_allowed(pid_t process) {
    pf_cpus cpus = {0};
    if (sched_getaffinity(process, sizeof cpus, (cpu_set_t *)&cpus) == 0 && pf_cpus_count(&cpus))
        return cpus;
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    for (long cpu = 0; cpu < PF_MIN(PF_MAX(online, 1), PF_MAX_CPUS); cpu++)
        pf_cpus_add(&cpus, (uint32_t)cpu);
    return cpus;
}
