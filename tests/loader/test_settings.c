/* Loaders made from settings. */
#include "fixture.h"

/* From "name", "value", ..., NULL. */
static pinfeed_settings *settings_of(const char *const *pairs) {
    pinfeed_settings *settings;
    assert_ok(pinfeed_settings_create(&settings, &error));
    for (; *pairs; pairs += 2)
        assert_ok(pinfeed_settings_set(settings, pairs[0], pairs[1], &error));
    return settings;
}

#define SETTINGS(...) settings_of((const char *[]){__VA_ARGS__, NULL})

/* Takes over both settings. */
static pinfeed_status create(pinfeed_settings *settings, pinfeed_settings *for_field,
                             const pinfeed_loader_options *base, pinfeed_loader **out) {
    pinfeed_source *source = array_source(20);
    pinfeed_status status =
        pinfeed_loader_create_with(source, settings, (const pinfeed_settings *[]){for_field},
                                   for_field != NULL, base, out, &error);
    pinfeed_settings_destroy(settings);
    pinfeed_settings_destroy(for_field);
    pinfeed_source_release(source);
    return status;
}

TEST(settings_give_the_loader_that_the_structs_give) {
    pinfeed_settings *settings =
        SETTINGS("batch_size", "2", "shuffle", "on", "seed", "18446744073709551615", "last_batch",
                 "pad", "split", "validation", "validation_fraction", "0.5", "split_seed", "7",
                 "rank", "1", "world_size", "2", "workers", "0");
    assert_ok(pinfeed_settings_set_numbers(settings, "subset",
                                           (double[]){1, 2, 3, 5, 8, 13, 17, 18, 19}, 9, &error));
    pinfeed_loader *loaders[2];
    assert_ok(create(settings, NULL, NULL, &loaders[0]));
    loaders[1] = make_loader(
        array_source(20),
        PINFEED_LOADER_OPTIONS(.batch_size = 2, .shuffle = true, .seed = UINT64_MAX,
                               .last_batch = PINFEED_LAST_BATCH_PAD,
                               .ranks = PINFEED_RANKS(.rank = 1, .world_size = 2),
                               .sampler = PINFEED_SAMPLER(.split = PINFEED_SPLIT_VALIDATION,
                                                          .validation_fraction = 0.5,
                                                          .split_seed = 7, .index_count = 9,
                                                          .indices = (int64_t[]){1, 2, 3, 5, 8, 13,
                                                                                 17, 18, 19})));
    int64_t rows[2][4];
    for (int i = 0; i < 2; i++)
        assert_int_equal(run_epoch(loaders[i], rows[i], 4), 4);
    assert_memory_equal(rows[0], rows[1], sizeof rows[0]);
    assert_int_equal(pinfeed_loader_get_info(loaders[0])->workers, 0);
    pinfeed_loader_destroy(loaders[0]);
    pinfeed_loader_destroy(loaders[1]);
}

TEST(the_base_brings_what_the_settings_leave_out) {
    pinfeed_loader *loader;
    assert_ok(create(
        SETTINGS("batch_size", "4"), NULL,
        PINFEED_LOADER_OPTIONS(.batch_size = 9, .index_field = true, .transforms = &normalising),
        &loader));
    assert_int_equal(pinfeed_loader_get_info(loader)->batch_size, 4);
    assert_int_equal(pinfeed_loader_field(loader, 0)->dtype, PINFEED_FLOAT32);
    assert_string_equal(pinfeed_loader_field(loader, 2)->name, "index");
    pinfeed_loader_destroy(loader);

    assert_ok(create(NULL, NULL, NULL, &loader));
    assert_int_equal(pinfeed_loader_get_info(loader)->batch_size, 64);
    pinfeed_loader_destroy(loader);
}

TEST(each_field_may_have_settings_of_its_own) {
    pinfeed_loader *loader;
    assert_ok(create(SETTINGS("dtype", "float16", "batch_size", "2"),
                     SETTINGS("transform_field", "y", "mean", "3", "std", "0.5"), NULL, &loader));
    pinfeed_batch *batch = next_batch(loader);
    assert_int_equal(pinfeed_batch_find_field(batch, "x")->dtype, PINFEED_FLOAT16);
    float *y = read_field(batch, "y");
    assert_true(y[0] == -6 && y[1] == -4);
    free(y);
    pinfeed_batch_release(batch);
    pinfeed_loader_destroy(loader);
}

TEST(mistakes_name_their_options) {
    pinfeed_loader *loader;
    assert_fails(create(SETTINGS("draws", "4"), NULL, NULL, &loader), PINFEED_ERROR_ARGUMENT,
                 "`draws` needs `weights` or `balance`");
    assert_null(loader);
    pinfeed_settings *settings = SETTINGS("shuffle", "on");
    assert_ok(pinfeed_settings_set_numbers(settings, "subset", (double[]){1, 2.5}, 2, &error));
    assert_fails(create(settings, NULL, NULL, &loader), PINFEED_ERROR_DATA,
                 "entry 1 of `subset` is 2.5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_give_the_loader_that_the_structs_give),
        cmocka_unit_test(the_base_brings_what_the_settings_leave_out),
        cmocka_unit_test(each_field_may_have_settings_of_its_own),
        cmocka_unit_test(mistakes_name_their_options)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
