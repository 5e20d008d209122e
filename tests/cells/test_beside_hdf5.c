/* A program that uses the very same libhdf5, with the file open and its own error handler. */
#include "support/check.h"

#include <hdf5.h>
#include <unistd.h>

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    ++*(int *)count;
    return 0;
}

static void write_vector(hid_t group, const char *name, const int64_t *values, hsize_t count) {
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t set = H5Dcreate2(group, name, H5T_NATIVE_INT64, space, 0, 0, 0);
    require(H5Dwrite(set, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Dclose(set);
    H5Sclose(space);
}

static void write_attribute(hid_t group, const char *name, hid_t type, const void *values,
                            hsize_t count) {
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t attribute = H5Acreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    require(H5Awrite(attribute, type, values) >= 0);
    H5Aclose(attribute);
    H5Sclose(space);
}

static void write_matrix(hid_t file) {
    hid_t group = H5Gcreate2(file, "X", 0, 0, 0), text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, sizeof "csr_matrix");
    write_attribute(group, "encoding-type", text, "csr_matrix", 1);
    write_attribute(group, "shape", H5T_NATIVE_INT64, (int64_t[]){2, 7}, 2);
    write_vector(group, "data", (int64_t[]){5, 6, 7}, 3);
    write_vector(group, "indices", (int64_t[]){0, 6, 3}, 3);
    write_vector(group, "indptr", (int64_t[]){0, 2, 3}, 3);
    H5Tclose(text);
    H5Gclose(group);
    require(H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0);
}

TEST(the_program_keeps_its_file_and_its_handler) {
    char path[] = "/tmp/pinfeed-cells-XXXXXX";
    close(mkstemp(path));
    int errors = 0;
    H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    write_matrix(file);

    pinfeed_source *source;
    for (pinfeed_io io = PINFEED_IO_MAP; io <= PINFEED_IO_READ; io++) {
        assert_ok(pinfeed_source_open(path, PINFEED_SOURCE_OPTIONS(.io = io), &source, &error));
        assert_int_equal(pinfeed_source_length(source), 2);
        assert_int_equal(pinfeed_source_field(source, 0)->shape[0], 7);
        assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 1);
        pinfeed_source_release(source);
    }
    require(H5Fclose(file) >= 0 && truncate(path, 1000) == 0);
    assert_fails(pinfeed_source_open(path, NULL, &source, &error), PINFEED_ERROR_DATA, "truncated");
    assert_int_equal(errors, 0);
    assert_true(H5Fclose(file) < 0);
    assert_int_equal(errors, 1);
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_keeps_its_file_and_its_handler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
