#include "base/system.h"

#include "base/util.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNLIMITED UINT64_MAX

typedef uint64_t (*limit_reader)(const char *folder);

bool pf_read_text(const char *folder, const char *name, char *text, size_t capacity) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
    return true;
}

/* The number after `label` in a file. "max", -1 and a missing file are all UNLIMITED. */
static uint64_t read_number(const char *folder, const char *name, const char *label) {
    char text[4096];
    const char *at = pf_read_text(folder, name, text, sizeof text) ? strstr(text, label) : NULL;
    if (!at)
        return UNLIMITED;
    char *end;
    at += strlen(label);
    long long value = strtoll(at, &end, 10);
    return end == at || value < 0 ? UNLIMITED : (uint64_t)value;
}

static uint64_t memory_limit(const char *folder) {
    return PF_MIN(read_number(folder, "memory.max", ""),
                  read_number(folder, "memory.limit_in_bytes", ""));
}

static uint64_t cpu_limit(const char *folder) {
    uint64_t quota = read_number(folder, "cpu.max", "");
    uint64_t period = read_number(folder, "cpu.max", " ");
    if (quota == UNLIMITED) {
        quota = read_number(folder, "cpu.cfs_quota_us", "");
        period = read_number(folder, "cpu.cfs_period_us", "");
    }
    if (quota == UNLIMITED || period == UNLIMITED || period == 0)
        return UNLIMITED;
    return pf_divide_up(quota, period);
}

/* A limit holds for everything below it, so take the least from the group up to the mount. */
static uint64_t least_upwards(const char *root, const char *mount, char *group, limit_reader read) {
    uint64_t least = UNLIMITED;
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, mount, group);
        uint64_t limit = read(folder);
        least = PF_MIN(least, limit);
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists(const char *controllers, const char *name) {
    size_t length = strlen(name);
    for (const char *at = controllers; at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, name, length) == 0 && (at[length] == ',' || at[length] == '\0'))
            return true;
    }
    return false;
}

static uint64_t cgroup_limit(const char *root, const char *controller, limit_reader read) {
    char text[8192];
    uint64_t least = UNLIMITED;
    if (!pf_read_text(root, "proc/self/cgroup", text, sizeof text))
        return least;
    char *rest;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':'); /* NUMBER:CONTROLLERS:PATH; version 2 names none */
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (*controllers && !lists(controllers, controller))
            continue;
        uint64_t limit = least_upwards(root, *controllers ? controller : "", group, read);
        least = PF_MIN(least, limit);
    }
    return least;
}

static uint64_t limited_memory(const char *root, const char *label) {
    uint64_t kib = read_number(root, "proc/meminfo", label);
    uint64_t available = kib != UNLIMITED
                             ? kib * PF_KIB
                             : (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = cgroup_limit(root, "memory", memory_limit);
    return PF_MIN(available, limit);
}

uint64_t pf_available_memory(const char *root) {
    return limited_memory(root, "MemAvailable:");
}

uint64_t pf_total_memory(const char *root) {
    return limited_memory(root, "MemTotal:");
}

uint32_t pf_cpu_quota(const char *root) {
    uint64_t limit = cgroup_limit(root, "cpu", cpu_limit);
    return limit > UINT32_MAX ? 0 : (uint32_t)limit;
}

const char *pf_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}
