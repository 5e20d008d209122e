/* Memory and CPU limits, read from recorded /proc and /sys trees. */
#include "support/check.h"

#include "base/system.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_takes_the_least_limit_above_the_group, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(version_1_in_a_container_sees_its_group_at_the_mount,
                                        make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
