#include "support.h"

static const int64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static pinfeed_source *range(const char *name, int64_t first, int64_t count) {
    pinfeed_array array = PINFEED_ARRAY(.name = name, .dtype = PINFEED_INT64,
                                        .data = numbers + first, .ndim = 1, .shape = {count});
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_arrays(&array, 1, &source, &error));
    return source;
}

typedef pinfeed_status combinator(pinfeed_source *const *, size_t, pinfeed_source **,
                                  pinfeed_error *);

/* Takes over both sources. */
static pinfeed_status try_pair(combinator *combine, pinfeed_source *a, pinfeed_source *b,
                               pinfeed_source **out) {
    pinfeed_status status = combine((pinfeed_source *[]){a, b}, 2, out, &error);
    pinfeed_source_release(a);
    pinfeed_source_release(b);
    return status;
}

static pinfeed_source *join(pinfeed_source *a, pinfeed_source *b) {
    pinfeed_source *out;
    assert_ok(try_pair(pinfeed_source_join, a, b, &out));
    return out;
}

static pinfeed_source *concat(pinfeed_source *a, pinfeed_source *b) {
    pinfeed_source *out;
    assert_ok(try_pair(pinfeed_source_concat, a, b, &out));
    return out;
}

TEST(concat_finds_each_sample_among_empty_parts) {
    pinfeed_source *parts[] = {range("x", 0, 0), range("x", 0, 3), range("x", 0, 0),
                               range("x", 0, 0), range("x", 3, 1), range("x", 4, 8),
                               range("x", 0, 0)};
    pinfeed_source *source;
    assert_ok(pinfeed_source_concat(parts, 7, &source, &error));
    for (size_t i = 0; i < 7; i++)
        pinfeed_source_release(parts[i]);
    assert_int_equal(source->length, 12);
    int64_t indices[] = {11, 0, 3, 4, 2, 3, 7, 1}, rows[8];
    assert_ok(read_field(source, "x", indices, 8, rows));
    assert_memory_equal(rows, indices, sizeof rows);
    pinfeed_source_release(source);
}

TEST(combinators_nest_and_match_fields_by_name) {
    pinfeed_source *both =
        concat(join(range("x", 0, 2), range("y", 6, 2)), join(range("y", 8, 3), range("x", 2, 3)));
    pinfeed_source *source, *other;
    assert_ok(pinfeed_source_subset(both, (int64_t[]){4, 0, 4}, 3, &source, &error));
    assert_ok(pinfeed_source_subset(both, (int64_t[]){4, 1, 4}, 3, &other, &error));
    assert_int_not_equal(fingerprint_of(source), fingerprint_of(other));
    pinfeed_source_release(other);
    assert_fails(pinfeed_source_subset(both, (int64_t[]){0, 5}, 2, &other, &error),
                 PINFEED_ERROR_ARGUMENT, "out of range");
    pinfeed_source_release(both);
    assert_int_equal(source->length, 3);
    assert_int_equal(read_number(source, "x", 0), 4);
    assert_int_equal(read_number(source, "y", 0), 10);
    assert_int_equal(read_number(source, "y", 1), 6);
    pinfeed_source_release(source);
}

TEST(the_order_of_joined_fields_is_not_part_of_the_data) {
    pinfeed_source *a = join(range("x", 0, 2), range("y", 6, 2));
    pinfeed_source *b = join(range("y", 6, 2), range("x", 0, 2));
    pinfeed_source *c = join(range("y", 7, 2), range("x", 0, 2));
    assert_int_equal(fingerprint_of(a), fingerprint_of(b));
    assert_int_not_equal(fingerprint_of(a), fingerprint_of(c));
    pinfeed_source_release(a);
    pinfeed_source_release(b);
    pinfeed_source_release(c);
}

/* Sample 0 is missing; the others count from 0. */
static pinfeed_status give_code(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                pinfeed_error *problem) {
    (void)user, (void)key, (void)problem;
    *(int64_t *)rows->data = index - 1;
    return PINFEED_OK;
}

static pinfeed_source *described(pinfeed_field field) {
    field.struct_size = sizeof field;
    field.name = "x";
    field.dtype = field.dtype ? field.dtype : PINFEED_INT64;
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_callbacks(
        PINFEED_CALLBACKS(.fields = &field, .field_count = 1, .length = 4, .read = give_code),
        &source, &error));
    return source;
}

static pinfeed_source *labelled(pinfeed_dtype dtype, const char *first, const char *second) {
    return described((pinfeed_field){
        .dtype = dtype, .class_names = (const char *[]){first, second}, .class_count = 2});
}

TEST(class_codes_are_matched_by_name) {
    pinfeed_source *source =
        concat(labelled(PINFEED_INT64, "cat", "dog"), labelled(PINFEED_INT64, "ant", "cat"));
    assert_int_equal(source->fields->class_count, 3);
    assert_string_equal(source->fields->class_names[2], "ant");
    int64_t codes[6];
    assert_ok(read_field(source, "x", (int64_t[]){0, 1, 2, 4, 5, 6}, 6, codes));
    assert_memory_equal(codes, ((int64_t[]){-1, 0, 1, -1, 2, 0}), sizeof codes);
    assert_fails(read_field(source, "x", (int64_t[]){7}, 1, codes), PINFEED_ERROR_DATA,
                 "no class name");
    pinfeed_source_release(source);
}

static pinfeed_source *ragged(int64_t height, int64_t width, int64_t channels) {
    return described((pinfeed_field){
        .kind = PINFEED_FIELD_RAGGED, .ndim = 3, .shape = {height, width, channels}});
}

static pinfeed_source *sparse(int64_t stored) {
    static const int64_t pointers[][2] = {{0, 0}, {0, 1}, {0, 2}};
    pinfeed_array array =
        PINFEED_ARRAY(.name = "x", .dtype = PINFEED_INT64, .data = numbers, .ndim = 2,
                      .shape = {1, 12}, .columns = numbers, .stored_values = stored,
                      .row_pointers = pointers[stored], .row_pointer_dtype = PINFEED_INT64,
                      .column_dtype = PINFEED_INT64);

    pinfeed_source *source;
    assert_ok(pinfeed_source_from_arrays(&array, 1, &source, &error));
    return source;
}

TEST(class_codes_pass_through_every_level_of_a_loop) {
    pinfeed_source *source =
        concat(labelled(PINFEED_INT64, "cat", "dog"), described((pinfeed_field){0}));
    source = concat(labelled(PINFEED_INT64, "dog", "ant"), source);
    source = concat(source, labelled(PINFEED_INT64, "bee", "cat"));
    source = concat(labelled(PINFEED_INT64, "cat", "bee"), source);
    source = concat(source, described((pinfeed_field){0}));
    /* Codes with no names mean what those beside them meant when they were added. */
    static const char *const names[][2] = {{"cat", "bee"}, {"dog", "ant"}, {"cat", "dog"},
                                           {"cat", "dog"}, {"bee", "cat"}, {"cat", "bee"}};
    for (int64_t part = 0; part < 6; part++)
        for (int64_t code = 0; code < 2; code++)
            assert_string_equal(
                source->fields->class_names[read_number(source, "x", 4 * part + 1 + code)],
                names[part][code]);
    assert_int_equal(read_number(source, "x", 23), 2);
    int64_t code;
    assert_fails(read_field(source, "x", &(int64_t){11}, 1, &code), PINFEED_ERROR_DATA,
                 "no class name");
    pinfeed_source_release(source);
}

TEST(concat_merges_bounds) {
    pinfeed_source *source = concat(ragged(2, 9, 3), ragged(5, 4, 3));
    assert_memory_equal(source->fields->shape, ((int64_t[]){5, 9, 3}), 3 * sizeof(int64_t));
    pinfeed_source_release(source);
    source = concat(sparse(1), sparse(2));
    assert_int_equal(source->fields->max_stored_values, 2);
    pinfeed_source_release(source);
}

static pinfeed_source *with_column(const char *name) {
    return described((pinfeed_field){.ndim = 1, .shape = {1}, .column_names = &name});
}

#define assert_refused(combine, a, b, text)                                                        \
    assert_fails(try_pair(pinfeed_source_##combine, a, b, &source), PINFEED_ERROR_DATA, text)

TEST(sources_that_do_not_fit_are_refused) {
    pinfeed_source *source;
    assert_refused(join, range("x", 0, 2), range("y", 0, 3), "'x' has 2 rows, but 'y' has 3");
    assert_refused(join, range("x", 0, 2), range("x", 0, 2), "twice");
    assert_refused(concat, range("x", 0, 2), range("y", 0, 2), "the same ones");
    assert_refused(concat, range("x", 0, 2), labelled(PINFEED_INT32, "a", "b"), "int32");
    assert_refused(concat, ragged(2, 2, 3), ragged(2, 2, 1), "(2, 2, 1)");
    assert_refused(concat, with_column("a"), with_column("b"), "column names");
    assert_refused(concat, labelled(PINFEED_INT32, "a", "b"), labelled(PINFEED_INT32, "b", "a"),
                   "class names");
    assert_null(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concat_finds_each_sample_among_empty_parts),
        cmocka_unit_test(combinators_nest_and_match_fields_by_name),
        cmocka_unit_test(class_codes_are_matched_by_name),
        cmocka_unit_test(class_codes_pass_through_every_level_of_a_loop),
        cmocka_unit_test(concat_merges_bounds),
        cmocka_unit_test(the_order_of_joined_fields_is_not_part_of_the_data),
        cmocka_unit_test(sources_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
