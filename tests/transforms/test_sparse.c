/* Cleaning CSR rows. */
#include "support.h"

#include "base/cpu.h"
#include "pipeline/plan/sparse.h"

static _Alignas(64) char small_scratch[1024];

TEST(a_clean_row_is_not_copied) {
    float values[] = {1, 2, 3};
    int32_t columns[] = {0, 4, 9};
    pf_clean_row row;
    assert_ok(pf_sparse_clean(values, PINFEED_FLOAT32, columns, PINFEED_INT32, 3, 10, small_scratch,
                              &row, &error));
    require(row.values == values && (const void *)row.columns == columns && row.count == 3);
    assert_ok(
        pf_sparse_clean(NULL, PINFEED_FLOAT32, NULL, PINFEED_INT32, 0, 0, NULL, &row, &error));
    assert_int_equal(row.count, 0);
}

static void check_random_row(pf_random *random) {
    static const size_t widths[] = {1, 100, 257, 20000, 70000};
    size_t width = ONE_OF(random, widths), count = pf_random_below(random, 300);
    pinfeed_dtype dtype = (pinfeed_dtype)(PINFEED_INT32 + pf_random_below(random, 4));
    if (width <= 100 && one_in(random, 2))
        dtype = (pinfeed_dtype)(PINFEED_INT8 + pf_random_below(random, 4));
    size_t size = pinfeed_dtype_size(dtype), gap = one_in(random, 2);
    guarded values = guard(count * 4, gap), columns = guard(count * size, gap);
    guarded scratch = guard(pf_sparse_scratch_bytes(count), 0);
    float *dense = calloc(width, sizeof *dense);
    require(dense);

    /* Rows are sorted, or sorted but for one place, or in no order. */
    size_t stray = pf_random_below(random, 2 * count + 1), distinct = 0;
    bool shuffled = one_in(random, 3);
    for (size_t i = 0; i < count; i++) {
        uint64_t column =
            shuffled || i == stray ? pf_random_below(random, width) : i * width / count;
        float value = (float)pf_random_unit(random) + 1;
        memcpy(columns.bytes + i * size, &column, size);
        memcpy(values.bytes + i * 4, &value, 4);
        distinct += dense[column] == 0;
        dense[column] += value;
    }
    pf_clean_row row;
    assert_ok(pf_sparse_clean(values.bytes, PINFEED_FLOAT32, columns.bytes, dtype, count, width,
                              scratch.bytes, &row, &error));
    assert_int_equal(row.count, distinct);
    require((uintptr_t)row.values % 4 == 0 && (uintptr_t)row.columns % 4 == 0);
    for (size_t i = 0; i < row.count; i++) {
        require(row.columns[i] < width && (i == 0 || row.columns[i] > row.columns[i - 1]));
        require(row.values[i] == dense[row.columns[i]]);
    }
    free(dense);
    check_and_free(&values);
    check_and_free(&columns);
    check_and_free(&scratch);
}

TEST(columns_are_sorted_and_repeats_add_up_in_order) {
    pf_random random = {1};
    for (int i = 0; i < 2000; i++)
        check_random_row(&random);
}

static float sum_of_three(const void *values, pinfeed_dtype dtype) {
    pf_clean_row row;
    assert_ok(pf_sparse_clean(values, dtype, (int32_t[]){2, 2, 2}, PINFEED_INT32, 3, 5,
                              small_scratch, &row, &error));
    require(row.count == 1 && row.columns[0] == 2);
    return row.values[0];
}

TEST(repeats_add_up_in_the_stored_type) {
    require(sum_of_three((uint8_t[]){200, 100, 1}, PINFEED_UINT8) == 45);
    require(sum_of_three((int8_t[]){100, 100, 0}, PINFEED_INT8) == -56);
    require(sum_of_three((uint8_t[]){1, 0, 1}, PINFEED_BOOL) == 1);
    require(sum_of_three((int64_t[]){INT64_MAX, -INT64_MAX + 1, 2}, PINFEED_INT64) == 3);
    require(sum_of_three((double[]){1e10, 1, -1e10}, PINFEED_FLOAT64) == 1);
    require(sum_of_three((float[]){1e10f, 1, -1e10f}, PINFEED_FLOAT32) == 0);
    require(sum_of_three((uint16_t[]){0x6800, 0x3c00, 0x3c00}, PINFEED_FLOAT16) == 2048);
}

static void refuses(const void *columns, pinfeed_dtype dtype, uint64_t width, const char *text) {
    pf_clean_row row;
    assert_fails(pf_sparse_clean((float[]){1, 2, 3}, PINFEED_FLOAT32, columns, dtype, 3, width,
                                 small_scratch, &row, &error),
                 PINFEED_ERROR_DATA, text);
}

TEST(a_column_out_of_range_is_named) {
    refuses((int32_t[]){0, 1, 10}, PINFEED_INT32, 10, "index 10 is out of range for 10");
    refuses((int32_t[]){0, 11, 2}, PINFEED_INT32, 10, "index 11 ");
    refuses((int32_t[]){-1, 0, 1}, PINFEED_INT32, 10, "index -1 ");
    refuses((int32_t[]){0, 1, -5}, PINFEED_INT32, UINT32_MAX, "index -5 ");
    refuses((int8_t[]){0, 1, -5}, PINFEED_INT8, 1000, "index -5 ");
    refuses((int64_t[]){0, (INT64_C(1) << 32) + 1, 2}, PINFEED_INT64, 10, "index 4294967297 ");
    refuses((uint64_t[]){0, 1, UINT64_MAX}, PINFEED_UINT64, 10, "index 18446744073709551615 ");
    refuses((uint32_t[]){0, 1, 2}, PINFEED_UINT32, 0, "index 0 ");
    refuses((float[]){0, 1, 2}, PINFEED_FLOAT32, 10, "integer column");
}

TEST(the_mask_turns_simd_off) {
    if (!getenv("PINFEED_SIMD"))
        skip();
    assert_false(pf_cpu_has_avx2());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_row_is_not_copied),
        cmocka_unit_test(columns_are_sorted_and_repeats_add_up_in_order),
        cmocka_unit_test(repeats_add_up_in_the_stored_type),
        cmocka_unit_test(a_column_out_of_range_is_named),
        cmocka_unit_test(the_mask_turns_simd_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
