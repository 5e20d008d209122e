#include "support.h"

static pinfeed_source *wrap(pinfeed_array array) {
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_arrays(&array, 1, &source, &error));
    return source;
}

static const int16_t grid[3][2][2] = {{{0, 1}, {2, 3}}, {{4, 5}, {6, 7}}, {{8, 9}, {10, 11}}};

static pinfeed_array view(const void *data, const int64_t *strides) {
    return PINFEED_ARRAY(.name = "x", .dtype = PINFEED_INT16, .data = data, .ndim = 3,
                         .shape = {3, 2, 2}, .strides = strides);
}

TEST(any_strides_give_rows_in_c_order) {
    const struct {
        int first;
        int64_t strides[3];
    } cases[] = {{0, {8, 4, 2}},  {0, {8, 2, 4}},     {0, {2, 6, 12}}, {8, {-8, 4, 2}},
                 {2, {8, -4, 2}}, {11, {-8, -4, -2}}, {0, {0, 4, 2}},  {5, {0, 0, 0}}};
    const int64_t indices[] = {2, 0, 1, 2};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        const int64_t *strides = cases[c].strides;
        pinfeed_source *source = wrap(view((const int16_t *)grid + cases[c].first, strides));
        int16_t rows[4][2][2];
        assert_ok(read_field(source, "x", indices, 4, rows));
        for (int at = 0; at < 16; at++) {
            int row = at / 4, i = at / 2 % 2, j = at % 2;
            int64_t offset = indices[row] * strides[0] + i * strides[1] + j * strides[2];
            assert_int_equal(rows[row][i][j], cases[c].first + offset / 2);
        }
        pinfeed_source_release(source);
    }
}

TEST(the_fingerprint_follows_values_and_not_strides) {
    const int16_t fortran[12] = {0, 4, 8, 2, 6, 10, 1, 5, 9, 3, 7, 11};
    pinfeed_source *plain = wrap(view(grid, NULL)), *other = wrap(view(fortran, NULL));
    pinfeed_source *same = wrap(view(fortran, (int64_t[]){2, 6, 12}));
    assert_int_equal(fingerprint_of(plain), fingerprint_of(same));
    assert_int_not_equal(fingerprint_of(plain), fingerprint_of(other));
    pinfeed_source_release(plain);
    pinfeed_source_release(same);
    pinfeed_source_release(other);
}

TEST(accessors_describe_the_fields) {
    pinfeed_array arrays[] = {view(grid, NULL), view(grid, NULL)};
    arrays[1].name = "y";
    arrays[1].ndim = 1;
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_arrays(arrays, 2, &source, &error));
    assert_int_equal(pinfeed_source_length(source), 3);
    assert_string_equal(pinfeed_source_format(source), "memory");
    assert_int_equal(pinfeed_source_field_count(source), 2);
    assert_int_equal(pinfeed_source_field(source, 0)->ndim, 2);
    assert_ptr_equal(pinfeed_source_find_field(source, "y"), pinfeed_source_field(source, 1));
    assert_null(pinfeed_source_find_field(source, "z"));
    assert_null(pinfeed_source_field(source, 2));
    pinfeed_source_release(source);
}

static const int8_t values[] = {1, 2, 3, 4};

static pinfeed_array matrix(const int32_t *row_pointers, const uint16_t *columns) {
    return PINFEED_ARRAY(.name = "x", .dtype = PINFEED_INT8, .data = values, .ndim = 2,
                         .shape = {3, 4}, .row_pointers = row_pointers, .columns = columns,
                         .stored_values = 4, .row_pointer_dtype = PINFEED_INT32,
                         .column_dtype = PINFEED_UINT16);
}

TEST(csr_rows_reach_the_sink) {
    const int32_t pointers[] = {0, 3, 3, 4};
    const uint16_t columns[] = {3, 0, 3, 1};
    pinfeed_source *source = wrap(matrix(pointers, columns));
    assert_int_equal(source->fields->max_stored_values, 3);
    float rows[3][4], expected[3][4] = {{0, 4, 0, 0}, {0}, {2, 0, 0, 4}};
    assert_ok(read_field(source, "x", (int64_t[]){2, 1, 0}, 3, rows));
    assert_memory_equal(rows, expected, sizeof rows);
    assert_int_equal(first_bad_sample(source, &error), -1);
    pinfeed_source_release(source);
}

static pinfeed_status refusal(pinfeed_array array) {
    pinfeed_source *source;
    pinfeed_status status = pinfeed_source_from_arrays(&array, 1, &source, &error);
    assert_null(source);
    return status;
}

TEST(damaged_csr_is_caught) {
    const uint16_t columns[] = {3, 0, 3, 4};
    assert_fails(refusal(matrix((int32_t[]){0, 3, 2, 4}, columns)), PINFEED_ERROR_DATA,
                 "row 1: the row pointers fall");
    assert_fails(refusal(matrix((int32_t[]){0, 3, 3, 5}, columns)), PINFEED_ERROR_DATA,
                 "row 2: the row pointers overrun");
    assert_fails(refusal(matrix((int32_t[]){1, 3, 3, 4}, columns)), PINFEED_ERROR_DATA, "not at 0");

    int32_t pointers[] = {0, 2, 3, 4};
    pinfeed_source *source = wrap(matrix(pointers, columns));
    assert_int_equal(first_bad_sample(source, &error), 2);
    assert_non_null(strstr(error.message, "column index 4"));
    pointers[1] = 4; /* longer than the bound that staging was sized for */
    assert_int_equal(first_bad_sample(source, &error), 0);
    pinfeed_source_release(source);
}

#define assert_refused_with(change, text)                                                          \
    do {                                                                                           \
        pinfeed_array array = view(grid, NULL);                                                    \
        array.change;                                                                              \
        assert_fails(refusal(array), PINFEED_ERROR_ARGUMENT, text);                                \
    } while (0)

TEST(malformed_arrays_are_refused) {
    const int64_t huge[] = {INT64_MAX, 4, 2};
    assert_refused_with(name = NULL, "no name");
    assert_refused_with(name = "index", "reserved");
    assert_refused_with(data = NULL, "NULL");
    assert_refused_with(dtype = (pinfeed_dtype)99, "dtype");
    assert_refused_with(ndim = 0, "axes");
    assert_refused_with(ndim = 17, "axes");
    assert_refused_with(shape[1] = -1, "impossible shape");
    assert_refused_with(shape[1] = INT64_MAX, "impossible shape");
    assert_refused_with(strides = huge, "overflow");
    assert_refused_with(struct_size = 0, "struct_size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_strides_give_rows_in_c_order),
        cmocka_unit_test(the_fingerprint_follows_values_and_not_strides),
        cmocka_unit_test(accessors_describe_the_fields),
        cmocka_unit_test(csr_rows_reach_the_sink),
        cmocka_unit_test(damaged_csr_is_caught),
        cmocka_unit_test(malformed_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
