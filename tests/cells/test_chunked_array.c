/* A chunked array that is not HDF5: each chunk is a file of its own, or a range of a shared one. */
#include "container/chunked/reader.h"
#include "support/check.h"

#include <zlib.h>

extern const pf_byte_codec pf_shuffle_codec, pf_zlib_codec;

enum { ROWS = 5, HEIGHT = 4, WIDTH = 7, CHUNK = 2 * 3 * 4, CHUNKS = 3 * 2 * 2, FILL = 0x0909 };
enum { ABSENT = 5, PLAIN = 2, FIRST_IN_SHARD = 8, MOST_BYTES = 128 };
static const uint64_t shape[] = {ROWS, HEIGHT, WIDTH}, chunk_shape[] = {2, 3, 4};

typedef struct fixture {
    pf_chunked_array array;
    uint8_t bytes[CHUNKS][MOST_BYTES];
    pf_file *files[FIRST_IN_SHARD + 1];
    pf_chunk_reader *reader;
} fixture;

static uint16_t value_at(uint64_t row, uint64_t y, uint64_t x) {
    return (uint16_t)(1000 * row + 100 * y + x);
}

/* Big-endian, and then shuffled and deflated, except in the plain chunk. */
static size_t encode(const uint64_t *place, bool plain, uint8_t *out) {
    uint8_t bytes[2 * CHUNK];
    for (size_t i = 0; i < CHUNK; i++) {
        uint16_t value =
            value_at(2 * place[0] + i / 12, 3 * place[1] + i / 4 % 3, 4 * place[2] + i % 4);
        bytes[plain ? 2 * i : i] = value >> 8;
        bytes[plain ? 2 * i + 1 : CHUNK + i] = value & 0xff;
    }
    uLongf size = plain ? sizeof bytes : MOST_BYTES;
    if (plain)
        memcpy(out, bytes, size);
    else
        require(compress(out, &size, bytes, sizeof bytes) == Z_OK);
    return size;
}

static void set_up(fixture *f) {
    *f = (fixture){0};
    pf_chunked_init(&f->array, PINFEED_UINT16, 2, shape, 3);
    f->array.big_endian = true;
    f->array.fill = pf_duplicate(&(uint16_t){FILL}, 1, 2);
    f->array.chain = (pf_byte_chain){
        {{.codec = &pf_shuffle_codec, .parameter = 2}, {.codec = &pf_zlib_codec}}, 2};
    assert_ok(pf_chunked_divide(&f->array, chunk_shape, &error));
    for (size_t i = 0; i < CHUNKS; i++) {
        uint64_t place[] = {i / 4, i / 2 % 2, i % 2};
        size_t size = encode(place, i == PLAIN, f->bytes[i]);
        size_t file = i < FIRST_IN_SHARD ? i : FIRST_IN_SHARD;
        size_t file_size = i < FIRST_IN_SHARD ? size : (CHUNKS - i) * MOST_BYTES;
        if (file == i)
            assert_ok(pf_file_borrow("chunk", f->bytes[i], file_size, &f->files[i], &error));
        if (i != ABSENT)
            assert_ok(pf_chunked_add(&f->array, place, f->files[file], (i - file) * MOST_BYTES,
                                     size, i == PLAIN ? 0 : 3, &error));
    }
    assert_ok(pf_chunk_reader_create(1, &f->reader, &error));
}

static void tear_down(fixture *f) {
    pf_chunk_reader_destroy(f->reader);
    pf_chunked_close(&f->array);
    for (size_t i = 0; i <= FIRST_IN_SHARD; i++)
        pf_file_release(f->files[i]);
}

TEST(rows_come_from_many_files_and_the_fill) {
    fixture f;
    set_up(&f);
    for (uint64_t row = ROWS; row-- > 0;) {
        const void *view;
        assert_ok(pf_chunked_view(f.reader, 0, &f.array, row, 1, &view, &error));
        for (uint64_t y = 0; y < HEIGHT; y++)
            for (uint64_t x = 0; x < WIDTH; x++) {
                bool is_absent = row / 2 * 4 + y / 3 * 2 + x / 4 == ABSENT;
                assert_int_equal(((const uint16_t *)view)[y * WIDTH + x],
                                 is_absent ? FILL : value_at(row, y, x));
            }
    }
    tear_down(&f);
}

TEST(a_damaged_chunk_fails_only_its_rows) {
    fixture f;
    set_up(&f);
    f.bytes[FIRST_IN_SHARD + 1][20] ^= 1;
    const void *view;
    assert_fails(pf_chunked_view(f.reader, 0, &f.array, 4, 1, &view, &error), PINFEED_ERROR_DATA,
                 "the chunk at byte 128 is damaged");
    assert_ok(pf_chunked_view(f.reader, 0, &f.array, 3, 1, &view, &error));
    tear_down(&f);
}

TEST(the_table_refuses_what_could_not_be_read) {
    fixture f;
    set_up(&f);
    pf_file *shard = f.files[FIRST_IN_SHARD];
    const uint64_t taken[] = {0, 0, 0}, outside[] = {1, 0, 2}, absent[] = {1, 0, 1};
    assert_fails(pf_chunked_add(&f.array, taken, shard, 0, 9, 3, &error), PINFEED_ERROR_DATA,
                 "index is damaged");
    assert_fails(pf_chunked_add(&f.array, outside, shard, 0, 9, 3, &error), PINFEED_ERROR_DATA,
                 "index is damaged");
    assert_fails(pf_chunked_add(&f.array, absent, shard, 510, 9, 3, &error), PINFEED_ERROR_DATA,
                 "truncated");
    assert_fails(pf_chunked_add(&f.array, absent, shard, 0, 9, 0, &error), PINFEED_ERROR_DATA,
                 "wrong size");
    tear_down(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_from_many_files_and_the_fill),
        cmocka_unit_test(a_damaged_chunk_fails_only_its_rows),
        cmocka_unit_test(the_table_refuses_what_could_not_be_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
