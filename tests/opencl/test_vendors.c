/* The habits of Intel's and AMD's drivers, under simdevice. */
#include "../../backends/opencl/guard.h"
#include "../../backends/opencl/pci.h"

#include "fixture.h"

#include <simdevice.h>

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static fixture cl;
static const pinfeed_simdevice *simdevice;
static struct sigaction after_start;

static void handle_fault(int number) {
    (void)number;
    abort();
}

TEST(a_page_fault_handler_stays) {
    /* CMocka puts its own in place for each test. */
    require(sigaction(SIGSEGV, &after_start, NULL) == 0);
    volatile char *shared = simdevice->shared_byte();
    require(shared);
    *shared = 7;
    assert_int_equal(*simdevice->shared_byte(), 7);
}

TEST(a_handler_beneath_the_compilers_stays) {
    assert_ptr_equal(after_start.sa_handler, handle_fault);
}

TEST(staging_takes_no_device_memory) {
    pinfeed_pinned *pinned;
    assert_ok(pinfeed_pinned_create(cl.device, PF_MIB, &pinned, &error));
    assert_int_equal(simdevice->count("device_bytes"), 0);
    assert_int_equal(simdevice->count("pinned_bytes"), PF_MIB);
    pinfeed_pinned_destroy(pinned);
}

TEST(a_missing_domain_is_looked_up) {
    static const char *const devices[][2] = {{"0000:84:00.0", "0x8086\n"},
                                             {"0002:84:00.0", "0x1002\n"},
                                             {"0001:01:00.0", "0x1002\n"},
                                             {"0003:01:00.0", "0x1002\n"}};
    char folder[] = "/tmp/pinfeed-test-XXXXXX", paths[PF_COUNT(devices)][64];
    require(mkdtemp(folder) && chdir(folder) == 0);
    for (size_t i = 0; i < PF_COUNT(devices); i++) {
        snprintf(paths[i], sizeof paths[i], "%s/vendor", devices[i][0]);
        require(mkdir(devices[i][0], 0700) == 0);
        FILE *file = fopen(paths[i], "w");
        require(file && fputs(devices[i][1], file) >= 0 && fclose(file) == 0);
    }
    pf_cl_pci_address address = {.bus = 0x84};
    assert_true(pf_cl_find_domain(folder, 0x1002, &address));
    assert_int_equal(address.domain, 2);
    address.bus = 0x85;
    assert_true(pf_cl_find_domain(folder, 0x1002, &address));
    assert_int_equal(address.domain, 0);
    address.bus = 1;
    assert_false(pf_cl_find_domain(folder, 0x1002, &address));
    for (size_t i = 0; i < PF_COUNT(devices); i++)
        require(unlink(paths[i]) == 0 && rmdir(devices[i][0]) == 0);
    rmdir(folder);
}

/* As if one driver set its handler, and the same call then started another, which has LLVM. */
static void start_two_drivers(void) {
    cl_platform_id platform;
    cl_uint count;
    assert_ok(pf_cl_guard_enter(&error));
    signal(SIGSEGV, handle_fault);
    if (pf_cl_load(&error) == PINFEED_OK && PF_CL(GetPlatformIDs, 1, &platform, NULL) == CL_SUCCESS)
        PF_CL(GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    pf_cl_guard_leave();
}

int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest covered[] = {cmocka_unit_test(a_handler_beneath_the_compilers_stays)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_fault_handler_stays),
        cmocka_unit_test(staging_takes_no_device_memory),
        cmocka_unit_test(a_missing_domain_is_looked_up),
    };
    if (argc > 1)
        start_two_drivers();
    else
        setenv("PINFEED_SIMDEVICE", "vendor=intel", 1);
    cl = fixture_open();
    sigaction(SIGSEGV, NULL, &after_start);
    simdevice = pinfeed_simdevice_find();
    require(simdevice);
    int failures = argc > 1 ? cmocka_run_group_tests(covered, NULL, NULL)
                            : cmocka_run_group_tests(tests, NULL, NULL);
    fixture_close(&cl);
    return failures;
}
