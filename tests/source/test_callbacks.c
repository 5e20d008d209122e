#include "support.h"

#include <stdio.h>

typedef struct dataset {
    int64_t next;
    int destroyed;
} dataset;

static pinfeed_status read_sample(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                  pinfeed_error *problem) {
    (void)user;
    if (index == 7) {
        snprintf(problem->message, sizeof problem->message, "no seventh");
        return PINFEED_ERROR_IO;
    }
    if (index == 8)
        return PINFEED_END;
    *(int64_t *)rows[0].data = index * 1000 + (int64_t)key;
    rows[1].height = 1;
    rows[1].width = (uint32_t)index;
    memset(rows[1].data, (int)index, 3);
    return PINFEED_OK;
}

static pinfeed_status next_sample(void *user, pinfeed_row *rows, pinfeed_error *problem) {
    (void)problem;
    dataset *data = user;
    *(int64_t *)rows[0].data = data->next;
    return ++data->next % 10 == 3 ? PINFEED_END : PINFEED_OK;
}

static pinfeed_status restart(void *user, uint64_t epoch, pinfeed_error *problem) {
    (void)problem;
    ((dataset *)user)->next = (int64_t)epoch * 10;
    return PINFEED_OK;
}

static void destroy(void *user) {
    ((dataset *)user)->destroyed++;
}

static const pinfeed_field fields[] = {
    {.struct_size = sizeof(pinfeed_field), .name = "y", .dtype = PINFEED_INT64},
    {.struct_size = sizeof(pinfeed_field),
     .name = "image",
     .kind = PINFEED_FIELD_RAGGED,
     .dtype = PINFEED_UINT8,
     .ndim = 3,
     .shape = {1, 3, 1}},
};

TEST(samples_are_read_by_index) {
    dataset data = {0};
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_callbacks(
        PINFEED_CALLBACKS(.fields = fields, .field_count = 2, .length = 9, .user = &data,
                          .read = read_sample, .destroy = destroy),
        &source, &error));
    int64_t numbers[2];
    assert_ok(read_field(source, "y", (int64_t[]){3, 1}, 2, numbers));
    assert_memory_equal(numbers, ((int64_t[]){3100, 1101}), sizeof numbers);
    uint8_t pixels[6];
    assert_ok(read_field(source, "image", (int64_t[]){2, 1}, 2, pixels));
    assert_memory_equal(pixels, "\2\2\0\1\0\0", sizeof pixels);

    assert_fails(read_field(source, "image", (int64_t[]){4}, 1, pixels), PINFEED_ERROR_DATA, "1x4");
    assert_fails(read_field(source, "y", (int64_t[]){7}, 1, numbers), PINFEED_ERROR_IO,
                 "sample 7: no seventh");
    assert_fails(read_field(source, "y", (int64_t[]){8}, 1, numbers), PINFEED_ERROR_DATA,
                 "no message");
    pinfeed_source_release(pinfeed_source_retain(source));
    assert_int_equal(data.destroyed, 0);
    pinfeed_source_release(source);
    assert_int_equal(data.destroyed, 1);
}

static pinfeed_status read_sequence(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                    pinfeed_error *problem) {
    (void)user, (void)key, (void)problem;
    rows->height = (uint32_t)index;
    memcpy(rows->data, "abc", 3);
    return PINFEED_OK;
}

TEST(a_sequence_has_its_length_for_a_height) {
    pinfeed_field text = PINFEED_FIELD(.name = "text", .kind = PINFEED_FIELD_SEQUENCE,
                                       .dtype = PINFEED_UINT8, .ndim = 1, .shape = {3});
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_callbacks(
        PINFEED_CALLBACKS(.fields = &text, .field_count = 1, .length = 5, .read = read_sequence),
        &source, &error));
    char rows[9];
    assert_ok(read_field(source, "text", (int64_t[]){2, 0, 3}, 3, rows));
    assert_memory_equal(rows, "ab\0\0\0\0abc", sizeof rows);
    assert_fails(read_field(source, "text", (int64_t[]){4}, 1, rows), PINFEED_ERROR_DATA,
                 "the length 4");
    pinfeed_source_release(source);
}

/* Sample i is i times its own number. */
static pinfeed_status read_counted(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                   pinfeed_error *problem) {
    (void)key, (void)problem;
    ++*(int *)user;
    rows->height = (uint32_t)index;
    memset(rows->data, (int)index, (size_t)index);
    return PINFEED_OK;
}

TEST(packing_reads_a_callback_once_for_its_lengths) {
    pinfeed_field tokens = PINFEED_FIELD(.name = "x", .kind = PINFEED_FIELD_SEQUENCE,
                                         .dtype = PINFEED_UINT8, .ndim = 1, .shape = {6});
    int reads = 0;
    pinfeed_source *source, *packed;
    pinfeed_settings *settings;
    assert_ok(pinfeed_source_from_callbacks(PINFEED_CALLBACKS(.fields = &tokens, .field_count = 1,
                                                              .length = 7, .user = &reads,
                                                              .read = read_counted),
                                            &source, &error));
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "max_length", "5", &error));
    assert_ok(pinfeed_settings_set(settings, "pack", "4", &error));
    assert_ok(pinfeed_source_fit_rows(source, settings, &packed, &error));
    assert_int_equal(pinfeed_source_length(packed), 5);
    assert_int_equal(reads, 7);
    char rows[20];
    assert_ok(read_field(packed, "x", (int64_t[]){0, 1, 2, 3, 4}, 5, rows));
    assert_memory_equal(rows, "\4\4\4\4\5\5\5\5\6\6\6\6\6\3\3\3\1\5\2\2", sizeof rows);
    assert_int_equal(reads, 7 + 8);
    pinfeed_settings_destroy(settings);
    pinfeed_source_release(source);
    pinfeed_source_release(packed);
}

TEST(a_stream_ends_and_restarts) {
    dataset data = {0};
    pinfeed_source *source, *other;
    assert_ok(pinfeed_source_from_callbacks(PINFEED_CALLBACKS(.fields = fields, .field_count = 1,
                                                              .user = &data, .next = next_sample,
                                                              .restart = restart),
                                            &source, &error));
    assert_true(pinfeed_source_length(source) == PINFEED_LENGTH_UNKNOWN);
    assert_ok(source->ops->restart(source, 4, &error));
    assert_int_equal(read_number(source, "y", 0), 40);
    assert_int_equal(read_number(source, "y", 1), 41);
    int64_t number;
    assert_int_equal(read_field(source, "y", (int64_t[]){2}, 1, &number), PINFEED_END);
    assert_fails(pinfeed_source_subset(source, NULL, 0, &other, &error), PINFEED_ERROR_UNSUPPORTED,
                 "stream");
    pinfeed_source_release(source);
}

TEST(a_refused_source_is_not_destroyed) {
    dataset data = {0};
    pinfeed_field twice[] = {fields[0], fields[0]};
    pinfeed_callbacks calls = *PINFEED_CALLBACKS(.fields = twice, .field_count = 2, .user = &data,
                                                 .read = read_sample, .destroy = destroy);
    pinfeed_source *source;
    assert_fails(pinfeed_source_from_callbacks(&calls, &source, &error), PINFEED_ERROR_ARGUMENT,
                 "twice");
    calls.next = next_sample;
    assert_fails(pinfeed_source_from_callbacks(&calls, &source, &error), PINFEED_ERROR_ARGUMENT,
                 "either");
    assert_null(source);
    assert_int_equal(data.destroyed, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_read_by_index),
        cmocka_unit_test(a_sequence_has_its_length_for_a_height),
        cmocka_unit_test(packing_reads_a_callback_once_for_its_lengths),
        cmocka_unit_test(a_stream_ends_and_restarts),
        cmocka_unit_test(a_refused_source_is_not_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
