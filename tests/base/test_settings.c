/* Settings over a schema of the test's own. */
#include "support/check.h"

#include "base/util.h"

#include <math.h>

static const pinfeed_option schema[] = {
    PINFEED_OPTION(BOOL, "antialias", .default_value = "true"),
    PINFEED_OPTION(SWITCH, "pin"),
    PINFEED_OPTION(CHOICE, "filter", .choices = "nearest|bilinear", .default_value = "bilinear"),
    PINFEED_OPTION(WHOLE, "rank", .choices = "auto"),
    PINFEED_OPTION(WHOLE, "seed", .max = INFINITY),
    PINFEED_OPTION(WHOLE, "draws", .positive = true, .needs = "weights|balance"),
    PINFEED_OPTION(SIZE, "budget"),
    PINFEED_OPTION(REAL, "p", .max = 1, .default_value = "0.5"),
    PINFEED_OPTION(REAL, "fill"),
    PINFEED_OPTION(REALS, "scale", .min_count = 2, .max_count = 2, .positive = true,
                   .ascending = true, .default_value = "0.08,1"),
    PINFEED_OPTION(EXTENT, "size", .required = true),
    PINFEED_OPTION(EXTENT, "bound", .min_count = 2),
    PINFEED_OPTION(TEXT, "balance"),
    PINFEED_OPTION(TEXTS, "obs"),
    PINFEED_OPTION(NAMES, "genes"),
    PINFEED_OPTION(WEIGHTS, "weights"),
};

static pinfeed_settings *settings;

static int create(void **state) {
    (void)state;
    return pinfeed_settings_create_for(schema, PF_COUNT(schema), &settings, NULL);
}

static int destroy(void **state) {
    (void)state;
    pinfeed_settings_destroy(settings);
    return 0;
}

#define set(name, text) assert_ok(pinfeed_settings_set(settings, name, text, &error))
#define assert_refused(call, text) assert_fails(call, PINFEED_ERROR_ARGUMENT, text)

static void assert_numbers(const char *name, const double *expected, size_t expected_count) {
    size_t count;
    const double *numbers = pinfeed_settings_numbers(settings, name, &count);
    assert_int_equal(count, expected_count);
    assert_memory_equal(numbers, expected, count * sizeof *numbers);
}

TEST(unset_options_give_their_defaults) {
    assert_int_equal(pinfeed_settings_whole(settings, "antialias"), 1);
    assert_int_equal(pinfeed_settings_whole(settings, "filter"), 1);
    assert_string_equal(pinfeed_settings_text(settings, "filter"), "bilinear");
    assert_true(pinfeed_settings_real(settings, "p") == 0.5);
    assert_numbers("scale", (double[]){0.08, 1}, 2);
    assert_null(pinfeed_settings_text(settings, "balance"));
    assert_false(pinfeed_settings_given(settings, "p"));
    assert_int_equal(pinfeed_settings_whole(NULL, "seed"), 0);
    assert_string_equal(pinfeed_settings_option(settings, 1)->name, "pin");
    assert_null(pinfeed_settings_option(settings, PF_COUNT(schema)));
}

TEST(text_gives_each_type) {
    static const struct {
        const char *name, *text;
        uint64_t whole;
    } cases[] = {{"antialias", "false", 0},
                 {"antialias", "on", 1},
                 {"pin", "off", PINFEED_OFF},
                 {"filter", "nearest", 0},
                 {"rank", "7", 7},
                 {"rank", "auto", 0},
                 {"seed", "18446744073709551615", UINT64_MAX},
                 {"budget", "1.5GiB", 3u << 29}};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        set(cases[i].name, cases[i].text);
        assert_true(pinfeed_settings_given(settings, cases[i].name));
        assert_int_equal(pinfeed_settings_whole(settings, cases[i].name), cases[i].whole);
    }
    assert_string_equal(pinfeed_settings_text(settings, "rank"), "auto");
    set("fill", "nan");
    assert_true(isnan(pinfeed_settings_real(settings, "fill")));
    set("size", "480x640");
    assert_numbers("size", (double[]){480, 640}, 2);
    set("size", "256");
    assert_numbers("size", (double[]){256}, 1);
}

TEST(lists_of_text_keep_every_byte) {
    size_t count;
    set("obs", "a,b");
    set("obs", "c");
    assert_string_equal(pinfeed_settings_texts(settings, "obs", &count)[0], "a,b");
    assert_int_equal(count, 2);
    set("genes", "x");
    set("genes", ",a,,b,");
    assert_string_equal(pinfeed_settings_texts(settings, "genes", &count)[1], "b");
    assert_int_equal(count, 2);
    assert_int_equal(
        pinfeed_settings_set_texts(settings, "genes", (const char *[]){"a,b"}, 1, NULL),
        PINFEED_OK);
    assert_string_equal(pinfeed_settings_texts(settings, "genes", &count)[0], "a,b");
}

TEST(a_bad_value_is_named_and_changes_nothing) {
    static const char *const cases[][3] = {
        {"antialias", "2", "`antialias` takes true or false, not '2'"},
        {"filter", "near", "nearest|bilinear"},
        {"rank", "2147483648", "auto or a whole number from 0 to 2147483647"},
        {"seed", "18446744073709551616", "whole number"},
        {"seed", "-1", "whole number"},
        {"draws", "0", "from 1"},
        {"budget", "1Q", "512M"},
        {"p", "1.5", "from 0 up to 1"},
        {"p", "nan", "a number"},
        {"p", "0,1", "a number"},
        {"scale", "1,0.5", "2 numbers above 0, the least first"},
        {"scale", "0.5,1,", "2 numbers"},
        {"size", "0x10", "a side"},
        {"size", "1x2x3", "a side"},
        {"size", "", "a side"},
        {"bound", "5", "takes a height and width"},
        {"genes", ",", "one or more names"},
        {"weights", "1", "an array"},
        {"colour", "1", "there is no option 'colour'; there are antialias, pin,"}};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        assert_refused(pinfeed_settings_set(settings, cases[i][0], cases[i][1], &error),
                       cases[i][2]);
        assert_false(pinfeed_settings_given(settings, cases[i][0]));
    }
    assert_refused(pinfeed_settings_set_numbers(settings, "size", (double[]){2, 1.5}, 2, &error),
                   "not '2,1.5'");
    assert_numbers("scale", (double[]){0.08, 1}, 2);
}

TEST(options_may_need_others) {
    assert_refused(pinfeed_settings_check(settings, &error), "`size` must be given");
    set("size", "1");
    set("draws", "5");
    assert_refused(pinfeed_settings_check(settings, &error),
                   "`draws` needs `weights` or `balance`");
    set("balance", "y");
    assert_int_equal(pinfeed_settings_check(settings, NULL), PINFEED_OK);
}

TEST(a_malformed_schema_is_refused) {
    static const pinfeed_option rows[] = {PINFEED_OPTION(BOOL, "twin"),
                                          PINFEED_OPTION(TEXT, "twin"), PINFEED_OPTION(BOOL, "a-b"),
                                          PINFEED_OPTION(WHOLE, "n", .default_value = "many")};
    pinfeed_settings *none;
    assert_refused(pinfeed_settings_create_for(rows, 2, &none, &error), "two options");
    assert_refused(pinfeed_settings_create_for(rows + 2, 1, &none, &error), "underscores");
    assert_refused(pinfeed_settings_create_for(rows + 3, 1, &none, &error), "not 'many'");
    assert_null(none);
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup_teardown(name, create, destroy)
    const struct CMUnitTest tests[] = {
        CASE(unset_options_give_their_defaults), CASE(text_gives_each_type),
        CASE(lists_of_text_keep_every_byte),     CASE(a_bad_value_is_named_and_changes_nothing),
        CASE(options_may_need_others),           CASE(a_malformed_schema_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
