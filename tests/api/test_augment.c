/* Ops on images of mixed size that a program computes. */
#include "../source/support.h"

enum { MOST = 6 };

/* Sample N is N + 1 pixels high and 2 wide, and counts up from 1. */
static pinfeed_status read_image(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                 pinfeed_error *problem) {
    (void)user, (void)key, (void)problem;
    rows->height = (uint32_t)index + 1;
    rows->width = 2;
    for (size_t i = 0; i < (size_t)rows->height * rows->width; i++)
        ((uint8_t *)rows->data)[i] = (uint8_t)(i + 1);
    return PINFEED_OK;
}

static pinfeed_status augment(const char *op, const char *max_size, pinfeed_source **out) {
    pinfeed_source *source;
    pinfeed_settings *settings;
    pinfeed_field field = PINFEED_FIELD(.name = "x", .kind = PINFEED_FIELD_RAGGED,
                                        .dtype = PINFEED_UINT8, .ndim = 3, .shape = {MOST, 2, 1});
    assert_ok(pinfeed_source_from_callbacks(
        PINFEED_CALLBACKS(.fields = &field, .field_count = 1, .length = MOST, .read = read_image),
        &source, &error));
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "op", op, &error));
    if (max_size)
        assert_ok(pinfeed_settings_set(settings, "max_size", max_size, &error));
    pinfeed_status status = pinfeed_source_augment(source, settings, out, &error);
    pinfeed_settings_destroy(settings);
    pinfeed_source_release(source);
    return status;
}

TEST(a_flip_keeps_each_size_and_a_crop_makes_one) {
    pinfeed_source *source;
    uint8_t row[MOST * 2];
    assert_ok(augment("random-horizontal-flip:p=1", NULL, &source));
    assert_int_equal(source->fields->kind, PINFEED_FIELD_RAGGED);
    assert_ok(read_field(source, "x", &(int64_t){1}, 1, row));
    assert_memory_equal(row, ((uint8_t[]){2, 1, 4, 3, 0}), 5);
    pinfeed_source_release(source);

    assert_ok(augment("center-crop:size=3x2", NULL, &source));
    assert_int_equal(source->fields->kind, PINFEED_FIELD_DENSE);
    assert_ok(read_field(source, "x", (int64_t[]){0, 4}, 2, row));
    assert_memory_equal(row, ((uint8_t[]){0, 0, 1, 2, 0, 0, 3, 4, 5, 6, 7, 8}), sizeof row);
    pinfeed_source_release(source);
}

TEST(a_size_that_the_ops_leave_open_needs_a_bound) {
    pinfeed_source *source;
    assert_fails(augment("resize:size=4", NULL, &source), PINFEED_ERROR_DATA, "`max_size`");
    assert_ok(augment("resize:size=4", "8x8", &source));
    assert_int_equal(first_bad_sample(source, &error), 4);
    assert_non_null(strstr(error.message, "sample 4: the image is 10x4, past the maximum size"));
    pinfeed_source_release(source);
}

static void configure_shift(void *config, const pinfeed_settings *arguments) {
    *(uint8_t *)config = (uint8_t)pinfeed_settings_whole(arguments, "by");
}

static pinfeed_status shift(void *most_rows, const void *config, uint64_t key,
                            const pinfeed_pixels *image, pinfeed_error *problem) {
    (void)key;
    if (image->height > *(const uint32_t *)most_rows) {
        strcpy(problem->message, "too high");
        return PINFEED_ERROR_DATA;
    }
    for (size_t i = 0; i < (size_t)image->height * image->width * image->channels; i++)
        ((uint8_t *)image->data)[i] += *(const uint8_t *)config;
    return PINFEED_OK;
}

TEST(a_program_adds_an_op) {
    static const pinfeed_option by = PINFEED_OPTION(WHOLE, "by", .max = 99, .help = "levels");
    static uint32_t most_rows = 3;
    pinfeed_op op =
        *PINFEED_OP(.name = "shift", .options = &by, .option_count = 1, .config_bytes = 1,
                    .configure = configure_shift, .run = shift, .user = &most_rows);
    assert_ok(pinfeed_op_register(&op, &error));
    assert_fails(pinfeed_op_register(&op, &error), PINFEED_ERROR_ARGUMENT, "already");
    op.name = "a:b";
    assert_fails(pinfeed_op_register(&op, &error), PINFEED_ERROR_ARGUMENT, "small letters");

    pinfeed_source *source;
    uint8_t row[MOST * 2];
    assert_fails(augment("shift:by=100", NULL, &source), PINFEED_ERROR_ARGUMENT, "by");
    assert_ok(augment("shift:by=10", NULL, &source));
    assert_ok(read_field(source, "x", &(int64_t){1}, 1, row));
    assert_memory_equal(row, ((uint8_t[]){11, 12, 13, 14}), 4);
    assert_int_equal(first_bad_sample(source, &error), 3);
    assert_non_null(strstr(error.message, "sample 3: shift: too high"));
    pinfeed_source_release(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_adds_an_op),
        cmocka_unit_test(a_flip_keeps_each_size_and_a_crop_makes_one),
        cmocka_unit_test(a_size_that_the_ops_leave_open_needs_a_bound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
