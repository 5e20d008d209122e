/* Placement on recordings of real machines. */
#include "support/check.h"

#include "topology/placement.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#define XEON "24em64t-2n6c2t-pci.v2.xml"
#define POWER8 "power8gpudistances.v2.xml"

static const char *recording(const char *name) {
    static char path[4096];
    const char *data = getenv("PINFEED_TEST_DATA");
    snprintf(path, sizeof path, "%s/hwloc/%s", data ? data : "", name);
    if (access(path, R_OK) != 0) {
        print_message("PINFEED_TEST_DATA names no folder of sample data\n");
        skip();
    }
    return path;
}

static pinfeed_locality place;

static pinfeed_status locate(const char *topology, const char *address) {
    place.struct_size = sizeof place;
    return pinfeed_device_locate(&(pinfeed_device_info){.pci_address = address}, topology, &place,
                                 &error);
}

TEST(finds_each_device) {
    static const struct {
        const char *file, *address, *cpus;
        int package, node;
    } devices[] = {
        {XEON, "0000:06:00.0", "0,2,4,6,8,10,12,14,16,18,20,22", 0, 0},
        {XEON, "0000:14:00.0", "1,3,5,7,9,11,13,15,17,19,21,23", 1, 1},
        {POWER8, "0003:01:00.0", "0-1,8-9,16-17,24-25", 0, 0},
        {POWER8, "000a:01:00.0", "80-81,88-89,96-97,104-105", 1, 1},
        {"192em64t-24n8c2t.v2.xml", "0000:0a:00.0", "0-7,192-199", 0, 0},
        {"two-socket-2cpu.xml", "0000:84:00.0", "1", 1, 1},
    };
    for (size_t i = 0; i < sizeof devices / sizeof devices[0]; i++) {
        assert_ok(locate(recording(devices[i].file), devices[i].address));
        assert_string_equal(place.cpus, devices[i].cpus);
        assert_int_equal(place.package, devices[i].package);
        assert_int_equal(place.memory_node, devices[i].node);
        assert_string_equal(place.note, "");
    }
}

TEST(an_absent_device_gets_the_machines_allowed_cpus) {
    assert_ok(locate(recording("16amd64-8n2c-cpusets.v2.xml"), "0000:84:00.0"));
    assert_string_equal(place.cpus, "0-3,5-6,12-15");
    assert_int_equal(place.cpu_count, 10);
    assert_int_equal(place.memory_node, -1);
    assert_non_null(strstr(place.note, "not in the topology"));
}

TEST(ranks_with_a_device_each_use_the_whole_machine) {
    static const char *const addresses[] = {"0002:01:00.0", "0003:01:00.0", "000a:01:00.0",
                                            "000b:01:00.0"};
    static const char *const expected[] = {"0-1,8-9", "16-17,24-25", "80-81,88-89",
                                           "96-97,104-105"};
    for (uint32_t rank = 0; rank < 4; rank++) {
        static pf_machine machine;
        memset(&machine, 0, sizeof machine);
        assert_ok(pf_machine_load(recording(POWER8), addresses[rank], &machine, &error));
        pf_cpu_plan plan;
        pf_plan_cpus(&machine, &(pf_cpu_limits){.allowed = machine.all},
                     &(pf_placement_request){.local_rank = rank, .local_size = 4, .bind = true},
                     &plan);
        assert_string_equal(plan.locality.cpus, expected[rank]);
    }
}

static uint64_t cache_kib(const char *file, const char *address, pf_placement_request request) {
    static pf_machine machine;
    memset(&machine, 0, sizeof machine);
    assert_ok(pf_machine_load(recording(file), address, &machine, &error));
    pf_cpu_plan plan;
    request.bind = true;
    pf_plan_cpus(&machine, &(pf_cpu_limits){.allowed = machine.all}, &request, &plan);
    return plan.cache_bytes >> 10;
}

#define CACHE_KIB(file, address, ...)                                                              \
    cache_kib(file, address, (pf_placement_request){.local_size = __VA_ARGS__})

TEST(the_cache_is_that_of_the_workers_cpus) {
    assert_int_equal(CACHE_KIB(XEON, "0000:06:00.0", 1), 12 << 10);
    assert_int_equal(CACHE_KIB(XEON, "0000:06:00.0", 4), 3 << 10);
    assert_int_equal(CACHE_KIB(XEON, "", 1), 24 << 10);
    assert_int_equal(CACHE_KIB(XEON, "", 1, .workers = 1), 12 << 10);
    assert_int_equal(CACHE_KIB(POWER8, "0003:01:00.0", 1), 32 << 10); /* 8 MiB for each core */
    assert_int_equal(CACHE_KIB("192em64t-24n8c2t.v2.xml", "0000:0a:00.0", 1), 20 << 10);
    assert_int_equal(CACHE_KIB("16amd64-8n2c-cpusets.v2.xml", "", 1), 10 << 10); /* it has no L3 */
    assert_int_equal(CACHE_KIB("two-socket-2cpu.xml", "", 1), PF_USUAL_CACHE_BYTES >> 10);
}

static void find_an_address(char *address, size_t size) {
    DIR *folder = opendir("/sys/bus/pci/devices");
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && entry->d_name[0] == '.') {
    }
    snprintf(address, size, "%s", entry ? entry->d_name : "");
    if (folder)
        closedir(folder);
}

TEST(hwloc_and_linux_agree_on_this_machines_cache) {
    static pf_machine machine;
    static pf_caches listed;
    char address[256];
    find_an_address(address, sizeof address);
    assert_ok(pf_machine_load(NULL, address, &machine, &error));
    pf_caches_read(&listed, "", &machine.all);
    assert_int_equal(pf_caches_share(&listed, &machine.all, &machine.all, PF_MAX_CPUS),
                     pf_caches_share(&machine.caches, &machine.all, &machine.all, PF_MAX_CPUS));
}

TEST(a_placement_stays_on_cpus_that_exist) {
    pf_placement *placement;
    pf_placement_request request = {.pci_address = "000a:01:00.0",
                                    .topology = recording(POWER8),
                                    .local_size = 1,
                                    .bind = true};
    pf_cpus allowed = pf_cpus_allowed(0);
    if (pf_cpus_count(&allowed) > 64 || !pf_cpus_has(&allowed, 0))
        skip();
    assert_ok(pf_placement_create(&request, &placement, &error));
    assert_false(pf_placement_binds(placement));
    assert_non_null(strstr(pf_placement_locality(placement)->note, "not allowed"));
    pf_placement_destroy(placement);
}

TEST(finds_this_machines_own_devices) {
    char address[256];
    find_an_address(address, sizeof address);
    pf_cpus before = pf_cpus_allowed(0);
    assert_ok(locate(NULL, address));
    assert_in_range(place.cpu_count, 1, pf_cpus_count(&before));
    pf_cpus after = pf_cpus_allowed(0);
    assert_memory_equal(&before, &after, sizeof before);
}

#define SETS_WITH(set) " os_index=\"0\" cpuset=\"0x1\" nodeset=\"0x1\" " set "=\"0x1\""
#define MACHINE_WITH(set)                                                                          \
    "<topology version=\"2.0\"><object type=\"Machine\"" SETS_WITH(                                \
        set) "><object type=\"NUMANode\"" SETS_WITH(set) "/><object type=\"PU\"" SETS_WITH(set) "/></object></topology>"

TEST(bad_files_are_explained) {
    assert_fails(locate("/no/such.xml", ""), PINFEED_ERROR_IO, "/no/such.xml");
    assert_fails(locate("/", ""), PINFEED_ERROR_DATA, "not a regular file");

    static const char *const contents[] = {"",
                                           "not XML",
                                           "<topology version=\"2.0\"><object",
                                           "<topology version=\"99.0\"></topology>",
                                           MACHINE_WITH("complete_cpuset"),
                                           MACHINE_WITH("complete_nodeset")};
    for (size_t i = 0; i < sizeof contents / sizeof contents[0]; i++) {
        char path[] = "/tmp/pinfeed-topology-XXXXXX";
        int file = mkstemp(path);
        require(file >= 0 && write(file, contents[i], strlen(contents[i])) >= 0);
        close(file);
        assert_fails(locate(path, "0000:84:00.0"), PINFEED_ERROR_DATA, "lstopo");
        unlink(path);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_each_device),
        cmocka_unit_test(an_absent_device_gets_the_machines_allowed_cpus),
        cmocka_unit_test(ranks_with_a_device_each_use_the_whole_machine),
        cmocka_unit_test(the_cache_is_that_of_the_workers_cpus),
        cmocka_unit_test(hwloc_and_linux_agree_on_this_machines_cache),
        cmocka_unit_test(a_placement_stays_on_cpus_that_exist),
        cmocka_unit_test(finds_this_machines_own_devices),
        cmocka_unit_test(bad_files_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
