/* Memory and CPU limits, and caches, read from recorded /proc and /sys trees. */
#include "support/check.h"

#include "base/system.h"
#include "topology/caches.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static char root[32];

static int make_root(void **state) {
    (void)state;
    strcpy(root, "/tmp/pinfeed-system-XXXXXX");
    return mkdtemp(root) == NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    require(file);
    fputs(text, file);
    fclose(file);
}

TEST(version_2_takes_the_least_limit_above_the_group) {
    put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   8000 kB\n");
    put("proc/self/cgroup", "0::/job/task\n");
    put("sys/fs/cgroup/job/task/memory.max", "max\n");
    put("sys/fs/cgroup/job/task/cpu.max", "max 100000\n");
    assert_int_equal(pf_available_memory(root), 8000 * 1024);
    assert_int_equal(pf_cpu_quota(root), 0);
    put("sys/fs/cgroup/job/memory.max", "5000000\n");
    put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    assert_int_equal(pf_available_memory(root), 5000000);
    assert_int_equal(pf_cpu_quota(root), 3);
}

TEST(version_1_in_a_container_sees_its_group_at_the_mount) {
    put("proc/meminfo", "MemAvailable: 8000 kB\n");
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(pf_available_memory(root), 4096000);
    assert_int_equal(pf_cpu_quota(root), 0);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(pf_cpu_quota(root), 1);
}

#define CACHE(cpu, index, size, list)                                                              \
    put("sys/devices/system/cpu/cpu" #cpu "/cache/index" #index "/size", size);                    \
    put("sys/devices/system/cpu/cpu" #cpu "/cache/index" #index "/shared_cpu_list", list)

static uint64_t cache_of(const char *own, const char *others) {
    static pf_caches caches;
    memset(&caches, 0, sizeof caches);
    pf_cpus ours = pf_cpus_parse(own), theirs = pf_cpus_parse(others);
    pf_caches_read(&caches, root, &ours);
    return pf_caches_share(&caches, &ours, &theirs, 8);
}

TEST(each_last_level_cache_counts_once) {
    assert_int_equal(cache_of("0-7", ""), PF_USUAL_CACHE_BYTES);
    CACHE(0, 0, "512K\n", "0,4\n");
    CACHE(0, 1, "16384K\n", "0-1,4-5\n");
    CACHE(2, 0, "4096K\n", "2-3,6-99999999999999999999,x");
    assert_int_equal(cache_of("0-7", ""), 20 << 20);
    assert_int_equal(cache_of("0,4", "0-7"), 8 << 20);
    assert_int_equal(cache_of("2", ""), 4 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_takes_the_least_limit_above_the_group, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(version_1_in_a_container_sees_its_group_at_the_mount,
                                        make_root, remove_root),
        cmocka_unit_test_setup_teardown(each_last_level_cache_counts_once, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
