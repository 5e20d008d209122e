/* What Linux and the process's cgroups allow. `root` goes before /proc and /sys: it is "" except
 * in tests. */
#ifndef PF_BASE_SYSTEM_H
#define PF_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The start of a file, as a string. False if it cannot be opened. */
bool pf_read_text(const char *folder, const char *name, char *text, size_t capacity);

/* Of the environment; NULL if it is unset or empty. */
const char *pf_variable(const char *name);

uint64_t pf_available_memory(const char *root);
uint64_t pf_total_memory(const char *root);

/* The CPU quota, rounded up to whole CPUs; 0 if there is none. */
uint32_t pf_cpu_quota(const char *root);

#endif
