/* Image headers, and the small parsers beside them. */
#include "codec/image.h"
#include "formats/label_text.h"
#include "formats/list/csv.h"
#include "support/check.h"

/* A 300 x 2 JPEG's headers, with a big-endian EXIF orientation of 6. */
static const uint8_t jpeg[] = "\xff\xd8"
                              "\xff\xe1\0\x1e"
                              "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"
                              "\xff\xc0\0\x0b\x08\0\x02\x01\x2c\x01\x01\x11\0"
                              "\xff\xda\0\x08";
enum { JPEG_SIZE = sizeof jpeg - 1, DIRECTORY_OFFSET_AT = 16, HEIGHT_AT = 39 };

static pinfeed_status read_header(const uint8_t *bytes, size_t size, bool whole,
                                  pf_image_header *header) {
    return pf_image_read_header(&(pf_encoded){bytes, size, whole}, false, header, &error);
}

TEST(a_jpeg_gives_its_size_and_orientation) {
    pf_image_header header;
    assert_ok(read_header(jpeg, JPEG_SIZE, false, &header));
    require(header.stored.width == 300 && header.stored.height == 2 && header.orientation == 6);
}

TEST(a_cut_header_asks_for_more_or_is_truncated) {
    pf_image_header header;
    for (size_t size = 3; size < JPEG_SIZE; size++) {
        assert_int_equal(read_header(jpeg, size, false, &header), PINFEED_END);
        assert_fails(read_header(jpeg, size, true, &header), PINFEED_ERROR_DATA, "truncated");
    }
}

TEST(damaged_exif_is_ignored_and_huge_sizes_are_refused) {
    uint8_t changed[JPEG_SIZE];
    pf_image_header header;
    memcpy(changed, jpeg, JPEG_SIZE);
    memset(changed + DIRECTORY_OFFSET_AT, 0xff, 4);
    assert_ok(read_header(changed, JPEG_SIZE, true, &header));
    assert_int_equal(header.orientation, 1);
    memset(changed + HEIGHT_AT, 0xf0, 4);
    assert_fails(read_header(changed, JPEG_SIZE, true, &header), PINFEED_ERROR_DATA, "limit");
}

static bool is_integer(const char *text, int64_t expected) {
    int64_t value;
    return pf_parse_integer(text, strlen(text), &value) && value == expected;
}

TEST(integers_are_whole_and_in_range) {
    require(is_integer(" 007\r\n", 7) && is_integer("-3.00", -3) && is_integer("+1", 1));
    require(is_integer("1.2E+03", 1200) && is_integer("3.00000e+00", 3) &&
            !is_integer("1.25e+01", 12));
    require(is_integer("-9223372036854775808", INT64_MIN));
    require(!is_integer("9223372036854775808", INT64_MIN));
    require(!is_integer("", 0) && !is_integer("-", 0) && !is_integer("1.5", 1));
}

TEST(rows_are_unquoted_trimmed_and_numbered) {
    static const char text[] = "\xef\xbb\xbf a ;\"b;\"\"c\"\"\nd\";;\r\n\rlast;\"open";
    pf_bytes converted = {0};
    pf_csv csv;
    pf_csv_row row = {0};
    assert_ok(pf_csv_begin((const uint8_t *)text, sizeof text - 1, &converted, &csv, &error));
    csv.delimiter = ';';
    assert_ok(pf_csv_next(&csv, &row, &error));
    assert_int_equal(row.count, 2);
    assert_string_equal(pf_csv_cell(&row, 0), "a");
    assert_string_equal(pf_csv_cell(&row, 1), "b;\"c\"\nd");
    assert_ok(pf_csv_next(&csv, &row, &error));
    require(row.count == 0 && row.line == 3);
    assert_fails(pf_csv_next(&csv, &row, &error), PINFEED_ERROR_DATA, "never closed");
    free(row.text.data);
}

TEST(utf16_of_either_order_is_read_past_half_a_character) {
    static const char little[] = "\xff\xfe"
                                 "a\0\x3d\xd8\x31\xdc,\0\x3d\xd8"
                                 "b\0\x1a";
    static const char big[] = "\xfe\xff\0a\xd8\x3d\xdc\x31\0,\xd8\x3d\0b\x1a";
    for (int order = 0; order < 2; order++) {
        pf_bytes converted = {0};
        pf_csv csv;
        assert_ok(pf_csv_begin((const uint8_t *)(order ? big : little), sizeof big - 1, &converted,
                               &csv, &error));
        assert_int_equal(csv.end - csv.at, 7);
        assert_memory_equal(csv.at, "a\xf0\x9f\x90\xb1,b", 7);
        free(converted.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jpeg_gives_its_size_and_orientation),
        cmocka_unit_test(a_cut_header_asks_for_more_or_is_truncated),
        cmocka_unit_test(damaged_exif_is_ignored_and_huge_sizes_are_refused),
        cmocka_unit_test(utf16_of_either_order_is_read_past_half_a_character),
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(rows_are_unquoted_trimmed_and_numbered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
