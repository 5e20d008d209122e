#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static pinfeed_source *open_with(const char *input, pinfeed_io io, uint64_t budget) {
    pinfeed_source *source;
    assert_ok(pinfeed_source_open(input, PINFEED_SOURCE_OPTIONS(.io = io, .memory_budget = budget),
                                  &source, &error));
    return source;
}

/* `digits` has the number in each file. */
static void expect(const char *input, const char *field, const char *digits) {
    pinfeed_source *source = open_with(input, PINFEED_IO_AUTO, 0);
    assert_int_equal(source->length, strlen(digits));
    for (int64_t i = 0; i < source->length; i++)
        assert_int_equal(read_number(source, field, i), digits[i] - '0');
    pinfeed_source_release(source);
}

static pinfeed_status refusal(const char *input) {
    pinfeed_source *source;
    pinfeed_status status = pinfeed_source_open(input, NULL, &source, &error);
    assert_null(source);
    return status;
}

TEST(an_existing_path_wins) {
    const char *names[] = {"b", "a=b", "b:c", "{b,c}", "b*", "c", "k=v/f"};
    require(mkdir("k=v", 0700) == 0);
    for (int i = 0; i < 7; i++)
        write_number(names[i], i);
    for (int i = 0; i < 7; i++)
        expect(names[i], "x", (char[]){(char)('0' + i), 0});
    expect("y=b", "y", "0");
    expect("y=a=b", "y", "1");
    expect("y=b:c", "y", "2");
    expect("y=k=v/f", "y", "6");
    assert_fails(refusal("b:d"), PINFEED_ERROR_DATA, "no members");
    assert_fails(refusal("b:"), PINFEED_ERROR_ARGUMENT, "ends in ':'");
    assert_fails(refusal("=b"), PINFEED_ERROR_ARGUMENT, "no name");
    assert_fails(refusal("index=b"), PINFEED_ERROR_ARGUMENT, "reserved");
    assert_fails(refusal("y="), PINFEED_ERROR_ARGUMENT, "no path");
    assert_fails(refusal("y=none"), PINFEED_ERROR_IO, "cannot open none");
}

TEST(patterns_expand_in_order) {
    const char *names[] = {"s08", "s09", "s10", "t9", "t10"};
    for (int i = 4; i >= 0; i--)
        write_number(names[i], i);
    expect("s{08..10}", "x", "012");
    expect("y=s{10..08}", "y", "210");
    expect("t{9..10}", "x", "34");
    expect("{t,s}10", "x", "42");
    expect("{t,s}*", "x", "43012");
    expect("s0[89]", "x", "01");
    assert_fails(refusal("s{08..11}"), PINFEED_ERROR_IO, "cannot open s11");
    assert_fails(refusal("y=s{07..10}"), PINFEED_ERROR_IO, "cannot open s07");
    assert_fails(refusal("t{9..999999999999}"), PINFEED_ERROR_IO, "cannot open t11");
    assert_fails(refusal("u*"), PINFEED_ERROR_IO, "no file matches u*");
}

TEST(fields_join_and_files_concatenate) {
    write_number("a", 1);
    write_number("b", 2);
    pinfeed_source *source;
    const char *inputs[] = {"y=b", "a", "y=a", "x=b"};
    assert_ok(pinfeed_source_open_many(inputs, 4, NULL, &source, &error));
    assert_string_equal(source->fields[0].name, "y");
    assert_true(read_number(source, "y", 0) == 2 && read_number(source, "y", 1) == 1);
    assert_true(read_number(source, "x", 0) == 1 && read_number(source, "x", 1) == 2);
    pinfeed_source_release(source);
    assert_fails(pinfeed_source_open_many(inputs, 3, NULL, &source, &error), PINFEED_ERROR_DATA,
                 "'y' (b) has 2 rows, but 'x' (a) has 1");
}

TEST(options_that_no_input_takes_are_refused) {
    write_number("a", 1);
    pinfeed_source *source;
    pinfeed_source_options options =
        *PINFEED_SOURCE_OPTIONS(.images = PINFEED_IMAGE_OPTIONS(.flip = true));
    assert_fails(pinfeed_source_open("a", &options, &source, &error), PINFEED_ERROR_DATA,
                 "image options");
    options.images = PINFEED_IMAGE_OPTIONS(.flip = false);
    options.cells = PINFEED_CELL_OPTIONS(.layer = "counts");
    assert_fails(pinfeed_source_open("a", &options, &source, &error), PINFEED_ERROR_DATA,
                 "`layer` is an option for h5ad");
}

TEST(thousands_of_files_fit_the_usual_descriptor_limit) {
    enum { COUNT = 2000 };
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_cur < 1024 ? limit.rlim_cur : 1024;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    static int64_t indices[COUNT], rows[COUNT];
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "%04d", i);
        write_number(name, i);
        indices[i] = i * 7 % COUNT;
    }
    for (pinfeed_io io = PINFEED_IO_MAP; io <= PINFEED_IO_READ; io++) {
        pinfeed_source *source = open_with("{0000..1999}", io, 0);
        assert_ok(read_field(source, "x", indices, COUNT, rows));
        assert_memory_equal(rows, indices, sizeof rows);
        pinfeed_source_release(source);
    }
}

TEST(rows_past_4_gib_are_found) {
    const int64_t last = ((int64_t)1 << 32) + 4, marker = 77;
    write_npy("big", "|u1", "False", "(4294967301,)", "", 0);
    int descriptor = open("big", O_WRONLY);
    require(pwrite(descriptor, &marker, 1, 128 + last) == 1 && close(descriptor) == 0);
    for (pinfeed_io io = PINFEED_IO_MAP; io <= PINFEED_IO_READ; io++) {
        pinfeed_source *source = open_with("big", io, 0);
        uint8_t rows[3];
        assert_ok(read_field(source, "x", (int64_t[]){last - 1, last, 4}, 3, rows));
        assert_memory_equal(rows, ((uint8_t[]){0, marker, 0}), sizeof rows);
        pinfeed_source_release(source);
    }
}

TEST(fortran_order_is_the_same_within_and_past_the_budget) {
    enum { ROWS = 700, WIDTH = 6 };
    static uint16_t stored[WIDTH][ROWS], rows[ROWS][2][3];
    static int64_t indices[ROWS];
    for (int row = 0; row < ROWS; row++) {
        indices[row] = row < 400 ? row : row * 13 % ROWS;
        for (int at = 0; at < WIDTH; at++)
            stored[at][row] = __builtin_bswap16((uint16_t)(row * WIDTH + at % 2 * 3 + at / 2));
    }
    write_npy("f", ">u2", "True", "(700, 2, 3)", stored, sizeof stored);
    uint64_t hash = 0;
    for (int mode = 0; mode < 4; mode++) {
        bool tight = mode / 2;
        pinfeed_source *source =
            open_with("f", mode % 2 ? PINFEED_IO_READ : PINFEED_IO_MAP, tight ? sizeof stored : 0);
        assert_int_equal(pf_source_held_bytes(source), tight ? 0 : sizeof stored);
        assert_ok(read_field(source, "x", indices, ROWS, rows));
        for (int at = 0; at < ROWS * WIDTH; at++)
            assert_int_equal(rows[at / WIDTH][at % WIDTH / 3][at % 3],
                             indices[at / WIDTH] * WIDTH + at % WIDTH);
        hash = hash ? hash : fingerprint_of(source);
        assert_int_equal(fingerprint_of(source), hash);
        pinfeed_source_release(source);
    }
}

static uint64_t fingerprint_of_input(const char *input) {
    pinfeed_source *source = open_with(input, PINFEED_IO_AUTO, 0);
    uint64_t hash = fingerprint_of(source);
    pinfeed_source_release(source);
    return hash;
}

/* Saved state holds these values. */
TEST(fingerprints_are_frozen) {
    static uint32_t large[1 << 19];
    for (uint32_t i = 0; i < 1 << 19; i++)
        large[i] = i;
    write_npy("large", "<u4", "False", "(1024, 512)", large, sizeof large);
    write_number("a", 1);
    write_number("b", 2);
    assert_int_equal(fingerprint_of_input("a"), 0x902f6d3d7b826f04);
    assert_int_equal(fingerprint_of_input("{a,b}"), 0x71a55a6fea672501);
    assert_int_equal(fingerprint_of_input("large"), 0x543be7da552790d8);
    assert_int_equal(fingerprint_of_input("y=./a"), fingerprint_of_input("a"));
    assert_int_not_equal(fingerprint_of_input("{b,a}"), fingerprint_of_input("{a,b}"));
}

TEST(truncation_while_reading_names_the_file_and_sample) {
    write_npy("a", "<i8", "False", "(3,)", (int64_t[]){1, 2, 3}, 24);
    pinfeed_source *source = open_with("a", PINFEED_IO_READ, 0);
    require(truncate("a", 128 + 20) == 0);
    assert_int_equal(first_bad_sample(source, &error), 2);
    assert_non_null(
        strstr(error.message, "sample 2: cannot read a at byte 144: the file was truncated"));
    pinfeed_source_release(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_existing_path_wins),
        IN_FOLDER(patterns_expand_in_order),
        IN_FOLDER(fields_join_and_files_concatenate),
        IN_FOLDER(options_that_no_input_takes_are_refused),
        IN_FOLDER(thousands_of_files_fit_the_usual_descriptor_limit),
        IN_FOLDER(rows_past_4_gib_are_found),
        IN_FOLDER(fortran_order_is_the_same_within_and_past_the_budget),
        IN_FOLDER(fingerprints_are_frozen),
        IN_FOLDER(truncation_while_reading_names_the_file_and_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
