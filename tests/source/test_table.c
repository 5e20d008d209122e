#include "support.h"

#include "support/mock_table.h"

static pinfeed_source *open_mock(mock_table *mock, size_t groups) {
    pinfeed_table table = mock_describe(mock, groups);
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_table(&table, "mock", NULL, &source, &error));
    return source;
}

static void keep_advice(void *advice, pinfeed_notice kind, const char *message) {
    const char *option = strstr(message, "`block_size=");
    if (kind == PINFEED_NOTICE_WARNING && option)
        *(uint64_t *)advice = strtoull(strchr(option, '=') + 1, NULL, 10);
}

/* Checks some batches of an epoch. Gives the block size that a warning advised, or 0. */
static uint64_t run(pinfeed_source *source, uint64_t budget, bool shuffle, uint32_t block_size,
                    int batches) {
    enum { ROWS = 64 };
    uint64_t advice = 0;
    pinfeed_loader *loader;
    pinfeed_batch *batch;
    pinfeed_sampler sampler = {.struct_size = sizeof sampler, .block_size = block_size};
    assert_ok(pinfeed_loader_create(
        source,
        PINFEED_LOADER_OPTIONS(.batch_size = ROWS, .shuffle = shuffle, .sampler = &sampler,
                               .workers = 3, .prefetch = 3, .memory_budget = budget,
                               .device = "host", .on_notice = keep_advice, .notice_user = &advice),
        &loader, &error));
    for (int i = 0; i < batches; i++) {
        int64_t ids[ROWS], kinds[ROWS];
        int32_t lengths[ROWS];
        int16_t lists[ROWS][5];
        assert_ok(pinfeed_loader_next(loader, &batch, &error));
        assert_ok(pinfeed_batch_read(batch, "id", ids, sizeof ids, &error));
        assert_ok(pinfeed_batch_read(batch, "kind", kinds, sizeof kinds, &error));
        assert_ok(pinfeed_batch_read(batch, "list", lists, sizeof lists, &error));
        assert_ok(pinfeed_batch_read(batch, "list_length", lengths, sizeof lengths, &error));
        for (int row = 0; row < ROWS; row++) {
            int64_t id = pinfeed_batch_get_info(batch)->indices[row];
            require(ids[row] == id && kinds[row] == id % 2);
            require(lengths[row] == 5 - id % 5 && lists[row][0] == id % 5);
        }
        pinfeed_batch_release(batch);
    }
    pinfeed_loader_destroy(loader);
    return advice;
}

static void release(pinfeed_source *source, mock_table *mock) {
    pinfeed_source_release(source);
    assert_int_equal(mock->live, 0);
    assert_int_equal(mock->destroyed, 1);
}

TEST(groups_that_fit_are_loaded_once) {
    for (uint64_t bytes = 0; bytes <= 1000; bytes += 1000) {
        mock_table mock = {128, .group_bytes = bytes};
        pinfeed_source *source = open_mock(&mock, 16);
        assert_string_equal(pinfeed_source_find_field(source, "kind")->class_names[1], "odd");
        assert_int_equal(run(source, 0, true, 0, 32), 0);
        assert_int_equal(mock.loads, 16);
        release(source, &mock);
    }
}

TEST(a_tight_budget_bounds_the_groups_and_its_advice_ends_the_reloading) {
    enum { GROUPS = 256, BATCHES = GROUPS * 2, BUDGET = 8 << 20 };
    mock_table mock = {128, .group_bytes = 512 << 10};
    pinfeed_source *source = open_mock(&mock, GROUPS);
    assert_int_equal(run(source, BUDGET, false, 0, BATCHES), 0);
    assert_in_range(mock.loads, GROUPS, GROUPS + 4);

    uint64_t block_size = run(source, BUDGET, true, 0, 4);
    assert_in_range(block_size, 8, 128);
    mock.loads = 0;
    assert_int_equal(run(source, BUDGET, true, (uint32_t)block_size, BATCHES), 0);
    assert_in_range(mock.loads, 1, MOCK_ROWS / block_size * 3 / 2);
    assert_in_range(mock.most_live, 2, BUDGET / mock.group_bytes);
    release(source, &mock);
}

TEST(epochs_in_order_get_no_advice) {
    mock_table mock = {4096, .group_bytes = 2 << 20};
    pinfeed_source *source = open_mock(&mock, 8);
    for (int epoch = 0; epoch < 16; epoch++)
        assert_int_equal(run(source, 8 << 20, false, 0, MOCK_ROWS / 64), 0);
    assert_in_range(mock.loads, 81, 16 * 10);
    release(source, &mock);
}

TEST(lists_are_measured_without_a_load) {
    for (uint64_t bytes = 0; bytes <= 1000; bytes += 1000) {
        mock_table mock = {10, .group_bytes = bytes};
        pinfeed_source *source = open_mock(&mock, 4);
        uint32_t lengths[2];
        int loads = mock.loads;
        assert_ok(source->ops->measure(source, NULL, 1, (pf_sample[]){{.index = 38}, {.index = 1}},
                                       2, lengths, &error));
        require(lengths[0] == 2 && lengths[1] == 4 && mock.loads == loads);
        release(source, &mock);
    }
}

TEST(a_table_that_is_refused_is_destroyed) {
    mock_table mock = {10, .group_bytes = 0};
    pinfeed_table table = mock_describe(&mock, 4);
    pinfeed_source *source;
    mock.rows[2] = 11;
    assert_fails(pinfeed_source_from_table(&table, "mock", NULL, &source, &error),
                 PINFEED_ERROR_DATA, "mock, the group from row 20: it has 10 rows");
    table.load = NULL;
    assert_fails(pinfeed_source_from_table(&table, NULL, NULL, &source, &error),
                 PINFEED_ERROR_ARGUMENT, "load()");
    require(!source && mock.destroyed == 2 && mock.live == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_that_fit_are_loaded_once),
        cmocka_unit_test(a_tight_budget_bounds_the_groups_and_its_advice_ends_the_reloading),
        cmocka_unit_test(epochs_in_order_get_no_advice),
        cmocka_unit_test(lists_are_measured_without_a_load),
        cmocka_unit_test(a_table_that_is_refused_is_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
