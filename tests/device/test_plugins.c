/* Finding plug-ins. The build puts a healthy one and flawed ones into PLUGIN_FOLDER. */
#include "support/check.h"

#include <stdio.h>
#include <unistd.h>

static pinfeed_status try_to_open(const char *string) {
    pinfeed_device *device;
    pinfeed_status status = pinfeed_device_open(string, &device, &error);
    pinfeed_device_release(device);
    return status;
}

static int count_problems(const char *file, const char *text) {
    pinfeed_device_list *list;
    assert_ok(pinfeed_device_list_create(&list, &error));
    int count = 0;
    const char *problem;
    for (size_t i = 0; (problem = pinfeed_device_list_problem(list, i)); i++)
        count += strstr(problem, file) && strstr(problem, text);
    pinfeed_device_list_destroy(list);
    return count;
}

/* It runs first: a plug-in that has been loaded stays. */
TEST(the_current_folder_is_never_searched) {
    static const char *const paths[] = {"",   ":",         "::/nonexistent:", ".",
                                        "./", "../device", "libhealthy.so"};
    require(chdir(PLUGIN_FOLDER) == 0);
    for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++) {
        setenv("PINFEED_BACKEND_PATH", paths[i], 1);
        assert_fails(try_to_open("healthy"), PINFEED_ERROR_DEVICE, "PINFEED_BACKEND_PATH");
    }
    assert_int_equal(count_problems("libhealthy.so", "absolute path"), 1);
}

TEST(flawed_plugins_are_named_and_stop_nothing) {
    setenv("PINFEED_BACKEND_PATH", "/nonexistent:" PLUGIN_FOLDER, 1);
    assert_ok(try_to_open("healthy:0"));
    assert_int_equal(count_problems("libfuture.so", "too new"), 1);
    assert_int_equal(count_problems("libdeclines.so", "too new"), 1);
    assert_int_equal(count_problems("libincomplete.so", "lacks read()"), 1);
    assert_int_equal(count_problems("libtwin.so", "duplicate"), 1);
    assert_int_equal(count_problems("libhost.so", "duplicate"), 1);
    assert_int_equal(count_problems("libforeign.so", "does not export"), 1);
    assert_int_equal(count_problems("libhealthy.so is ignored", ""), 0);
    assert_fails(try_to_open("future"), PINFEED_ERROR_DEVICE, "too new");
}

TEST(damaged_files_are_named) {
    char folder[] = "/tmp/pinfeed-test-XXXXXX";
    char path[64];
    require(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/cut.so", folder);
    setenv("PINFEED_BACKEND_PATH", folder, 1);

    char bytes[2000];
    FILE *whole = fopen(PLUGIN_FOLDER "/libhealthy.so", "rb");
    require(whole && fread(bytes, sizeof bytes, 1, whole) == 1 && fclose(whole) == 0);
    FILE *cut = fopen(path, "wb");
    require(cut && fwrite(bytes, sizeof bytes, 1, cut) == 1 && fclose(cut) == 0);
    assert_int_equal(count_problems("cut.so", "truncated"), 1);
    require(truncate(path, 10) == 0);
    assert_int_equal(count_problems("cut.so", "cannot be loaded"), 1);
    unlink(path);
    rmdir(folder);
}

int main(void) {
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_current_folder_is_never_searched),
        cmocka_unit_test(flawed_plugins_are_named_and_stop_nothing),
        cmocka_unit_test(damaged_files_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
