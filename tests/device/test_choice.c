/* Device strings, and tables that a program registers. No OpenCL driver is visible here. */
#include "device/device.h"
#include "mock_backend.h"
#include "support/check.h"

static void expect(const char *string, uint32_t local_rank, const char *opened) {
    pinfeed_device *device;
    assert_ok(pinfeed_device_open_for_rank(string, local_rank, &device, &error));
    assert_string_equal(pinfeed_device_get_info(device)->string, opened);
    pinfeed_device_release(device);
}

static void plug_in_a_workstation(void) {
    const pinfeed_backend_device devices[] = {
        {.type = PINFEED_DEVICE_CPU, .name = "Many Cores"},
        {.type = PINFEED_DEVICE_GPU, .flags = PINFEED_BACKEND_UNIFIED_MEMORY, .name = "Integrated"},
        {.type = PINFEED_DEVICE_GPU, .name = "Big Card", .driver = "1"},
        {.type = PINFEED_DEVICE_ACCELERATOR, .name = "Gate Array"},
        {.type = PINFEED_DEVICE_GPU, .name = "Big Card", .driver = "1"},
        {.type = PINFEED_DEVICE_GPU, .name = "Big Card", .driver = "another"},
    };
    mock_reset();
    memcpy(mock.devices, devices, sizeof devices);
    mock.device_count = 6;
}

TEST(strings_pick_by_number_type_and_name) {
    plug_in_a_workstation();
    expect("mock", 0, "mock:2");
    expect("auto", 0, "mock:2");
    expect("mock:1", 0, "mock:1");
    expect("mock:cpu", 0, "mock:0");
    expect("mock:gpu", 0, "mock:2");
    expect("mock:accelerator", 0, "mock:3");
    expect("mock:gate arr", 0, "mock:3");
    assert_int_equal(mock.objects, 0);
}

TEST(local_ranks_take_equal_devices_in_turn) {
    plug_in_a_workstation();
    expect("auto", 1, "mock:4");
    expect("mock:gpu", 2, "mock:2");
    expect("mock:card", 3, "mock:4");
    expect("mock:2", 1, "mock:2");
    expect("host", 5, "host");
}

TEST(host_starts_no_other_backend) {
    plug_in_a_workstation();
    expect("host", 0, "host");
    expect("cpu", 0, "host");
    assert_ok(pf_device_check_string("mock:gpu", &error));
    assert_int_equal(mock.entries, 0);
}

TEST(auto_falls_to_host) {
    mock_reset();
    expect("auto", 0, "host");
    mock.device_count = 0;
    expect(NULL, 0, "host");
}

TEST(the_environment_is_the_default) {
    plug_in_a_workstation();
    setenv("PINFEED_DEVICE", "mock:1", 1);
    expect(NULL, 0, "mock:1");
    expect("host", 0, "host");
    setenv("PINFEED_DEVICE", "a b", 1);
    assert_fails(pf_device_check_string(NULL, &error), PINFEED_ERROR_ARGUMENT, "PINFEED_DEVICE");
    unsetenv("PINFEED_DEVICE");
}

TEST(a_missing_device_lists_what_exists) {
    static const char *const missing[] = {
        "mock:1", "mock:gpu", "mock:4294967296", "mock:18446744073709551616", "mock:-1",
        "host:1", "cuda",     "opencl"};
    mock_reset();
    for (size_t i = 0; i < sizeof missing / sizeof missing[0]; i++) {
        pinfeed_device *device;
        assert_fails(pinfeed_device_open(missing[i], &device, &error), PINFEED_ERROR_DEVICE,
                     "mock:0 (Mock), host");
        assert_null(device);
    }
}

TEST(malformed_strings_are_refused) {
    static const char *const malformed[] = {"",        ":0",   "opencl:", "auto:0",
                                            "../evil", "Host", "a b"};
    for (size_t i = 0; i < sizeof malformed / sizeof malformed[0]; i++)
        assert_fails(pf_device_check_string(malformed[i], &error), PINFEED_ERROR_ARGUMENT,
                     "not a device string");
}

TEST(one_device_has_one_handle) {
    mock_reset();
    pinfeed_device *first;
    pinfeed_device *second;
    assert_ok(pinfeed_device_open("mock", &first, &error));
    assert_ok(pinfeed_device_open("mock:0", &second, &error));
    assert_ptr_equal(first, second);
    assert_int_equal(mock.opened, 1);
    assert_int_equal(mock.queues, 0);
    pinfeed_device_release(first);
    assert_int_equal(mock.objects, 1);
    pinfeed_device_release(second);
    assert_int_equal(mock.objects, 0);
}

TEST(unterminated_descriptions_are_cut) {
    mock_reset();
    memset(mock.devices[0].name, 'a', sizeof mock.devices[0].name);
    memset(mock.devices[0].vendor, 'b', sizeof mock.devices[0].vendor);
    pinfeed_device_list *list;
    assert_ok(pinfeed_device_list_create(&list, &error));
    assert_int_equal(strlen(pinfeed_device_list_get(list, 0)->name), 127);
    pinfeed_device_list_destroy(list);
}

TEST(bad_tables_are_refused) {
    pinfeed_backend table = mock_backend;
    assert_fails(pinfeed_backend_register(&table, &error), PINFEED_ERROR_ARGUMENT, "duplicate");
    assert_fails(pinfeed_backend_register(&mock_backend, &error), PINFEED_ERROR_ARGUMENT,
                 "duplicate");
    table.name = "cpu";
    assert_fails(pinfeed_backend_register(&table, &error), PINFEED_ERROR_ARGUMENT, "reserved");
    table.name = "a:b";
    assert_fails(pinfeed_backend_register(&table, &error), PINFEED_ERROR_ARGUMENT, "lower-case");
    table.name = "other";
    table.free_pinned = NULL;
    assert_fails(pinfeed_backend_register(&table, &error), PINFEED_ERROR_ARGUMENT, "free_pinned");
    table.version++;
    assert_fails(pinfeed_backend_register(&table, &error), PINFEED_ERROR_UNSUPPORTED, "too new");
    assert_fails(pinfeed_backend_register(NULL, &error), PINFEED_ERROR_ARGUMENT, "NULL");
}

TEST(slots_past_a_tables_size_are_absent) {
    mock_reset();
    pinfeed_backend table = mock_backend;
    table.struct_size = offsetof(pinfeed_backend, watch_event);
    void *handle;
    assert_ok(table.open_device(0, &handle, &error));
    pinfeed_device *device;
    assert_ok(pinfeed_device_adopt(
        &table, 7, PINFEED_SIZED(pinfeed_backend_device, .flags = PINFEED_BACKEND_UNIFIED_MEMORY),
        handle, &device, &error));
    assert_null(pinfeed_device_backend(device)->watch_event);
    assert_string_equal(pinfeed_device_get_info(device)->string, "mock:7");
    assert_int_equal(pinfeed_device_get_info(device)->auto_transfer, PINFEED_TRANSFER_STAGED);
    pinfeed_device_release(device);
    assert_int_equal(mock.objects, 0);
}

int main(void) {
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    unsetenv("OCL_ICD_FILENAMES");
    unsetenv("PINFEED_DEVICE");
    unsetenv("PINFEED_BACKEND_PATH");
    if (pinfeed_backend_register(&mock_backend, NULL) != PINFEED_OK)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_pick_by_number_type_and_name),
        cmocka_unit_test(local_ranks_take_equal_devices_in_turn),
        cmocka_unit_test(host_starts_no_other_backend),
        cmocka_unit_test(auto_falls_to_host),
        cmocka_unit_test(the_environment_is_the_default),
        cmocka_unit_test(a_missing_device_lists_what_exists),
        cmocka_unit_test(malformed_strings_are_refused),
        cmocka_unit_test(one_device_has_one_handle),
        cmocka_unit_test(unterminated_descriptions_are_cut),
        cmocka_unit_test(bad_tables_are_refused),
        cmocka_unit_test(slots_past_a_tables_size_are_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
