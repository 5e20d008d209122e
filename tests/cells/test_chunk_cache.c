/* Several threads read a vector of shuffled chunks through one cache. */
#include "base/random.h"
#include "base/util.h"
#include "container/chunked/reader.h"
#include "support/check.h"

#include <pthread.h>

extern const pf_byte_codec pf_shuffle_codec;

enum { CHUNKS = 64, CHUNK = 1000, COUNT = CHUNKS * CHUNK, THREADS = 4, READS = 2000 };
static const uint64_t chunk_bytes = CHUNK * sizeof(uint32_t);

typedef struct fixture {
    pf_file *file;
    pf_chunked_array array;
    pf_chunk_cache *cache;
    pf_budget budget;
    _Atomic uint64_t keys, wrong, inflate_ns;
} fixture;

/* Every fourth chunk is too wide to pack. */
static uint32_t value_at(size_t at) {
    return (uint32_t)pf_mix(at) & (at / CHUNK % 4 ? 15 : UINT32_MAX);
}

static void set_up(fixture *f, uint64_t budget) {
    uint8_t *bytes = malloc(CHUNKS * chunk_bytes);
    require(bytes);
    for (size_t at = 0; at < COUNT; at++)
        for (size_t byte = 0; byte < 4; byte++)
            bytes[at / CHUNK * chunk_bytes + byte * CHUNK + at % CHUNK] = value_at(at) >> 8 * byte;
    *f = (fixture){.budget = {.left = budget}};
    assert_ok(pf_file_from_memory("chunks", bytes, CHUNKS * chunk_bytes, &f->file, &error));
    pf_chunked_init(&f->array, PINFEED_UINT32, 4, &(uint64_t){COUNT}, 1);
    f->array.chain = (pf_byte_chain){{{.codec = &pf_shuffle_codec, .parameter = 4}}, 1};
    assert_ok(pf_chunked_divide(&f->array, &(uint64_t){CHUNK}, &error));
    for (uint64_t i = 0; i < CHUNKS; i++)
        assert_ok(pf_chunked_add(&f->array, &i, f->file, i * chunk_bytes, chunk_bytes, 1, &error));
    assert_ok(pf_chunk_cache_create(&f->cache, &error));
    assert_ok(pf_chunk_cache_expect(f->cache, &f->array, 0, &error));
}

static void tear_down(fixture *f) {
    pf_chunk_cache_destroy(f->cache);
    pf_file_release(f->file);
    pf_chunked_close(&f->array);
}

static void *read_at_random(void *argument) {
    fixture *f = argument;
    pf_random random = {pf_mix(f->keys++)};
    pf_read_context context = {.budget = &f->budget};
    pf_chunk_reader *reader;
    assert_ok(pf_chunk_reader_create(1, &reader, &error));
    pf_chunk_reader_attach(reader, f->cache, &context);
    for (size_t round = 0; round < READS; round++) {
        size_t count = pf_random_below(&random, 600),
               first = pf_random_below(&random, COUNT - count);
        const void *view;
        bool right =
            pf_chunked_view(reader, 0, &f->array, first, count, &view, &error) == PINFEED_OK;
        for (size_t i = 0; right && i < count; i++)
            right = ((const uint32_t *)view)[i] == value_at(first + i);
        f->wrong += !right;
    }
    f->inflate_ns += context.inflate_ns;
    pf_chunk_reader_destroy(reader);
    return NULL;
}

/* Returns whether any chunk was decoded. */
static bool read_on_threads(fixture *f) {
    pthread_t threads[THREADS];
    f->inflate_ns = 0;
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, read_at_random, f) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(f->wrong, 0);
    return f->inflate_ns != 0;
}

TEST(values_are_right_and_the_budget_holds) {
    for (uint64_t budget = 0; budget < CHUNKS * chunk_bytes; budget = 2 * budget + 3000) {
        fixture f;
        set_up(&f, budget);
        read_on_threads(&f);
        assert_in_range(pf_chunk_cache_held_bytes(f.cache), 0, budget);
        tear_down(&f);
    }
}

TEST(chunks_that_fit_plain_or_packed_are_decoded_once) {
    for (uint64_t quarters = 3; quarters <= 8; quarters += 5) {
        fixture f;
        set_up(&f, CHUNKS * chunk_bytes * quarters / 4);
        assert_true(read_on_threads(&f));
        assert_false(read_on_threads(&f));
        tear_down(&f);
    }
}

TEST(a_stopped_or_failed_read_leaves_the_chunk_readable) {
    fixture f;
    set_up(&f, PF_MIB);
    atomic_bool stop = true;
    pf_read_context context = {.stop = &stop, .budget = &f.budget};
    pf_chunk_reader *reader;
    assert_ok(pf_chunk_reader_create(1, &reader, &error));
    pf_chunk_reader_attach(reader, f.cache, &context);
    const void *view;
    assert_fails(pf_chunked_view(reader, 0, &f.array, 0, 1, &view, &error), PINFEED_CANCELLED, "");
    stop = false;
    f.array.chunks[0].size++;
    assert_fails(pf_chunked_view(reader, 0, &f.array, 0, 1, &view, &error), PINFEED_ERROR_DATA,
                 "damaged");
    f.array.chunks[0].size--;
    read_on_threads(&f);
    pf_chunk_reader_destroy(reader);
    tear_down(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_right_and_the_budget_holds),
        cmocka_unit_test(chunks_that_fit_plain_or_packed_are_decoded_once),
        cmocka_unit_test(a_stopped_or_failed_read_leaves_the_chunk_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
