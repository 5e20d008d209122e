/* Several threads read a vector of shuffled chunks through one cache. */
#include "base/random.h"
#include "base/util.h"
#include "container/hdf5/reader.h"
#include "support/check.h"

#include <pthread.h>

enum { CHUNKS = 64, CHUNK = 1000, COUNT = CHUNKS * CHUNK, THREADS = 4, READS = 2000 };
static const uint64_t chunk_bytes = CHUNK * sizeof(uint32_t);

typedef struct fixture {
    pf_h5_dataset dataset;
    pf_h5_cache *cache;
    pf_budget budget;
    _Atomic uint64_t keys, wrong, inflate_ns;
} fixture;

/* Every fourth chunk is too wide to pack. */
static uint32_t value_at(size_t at) {
    return (uint32_t)pf_mix(at) & (at / CHUNK % 4 ? 15 : UINT32_MAX);
}

static void set_up(fixture *f, uint64_t budget) {
    uint8_t *bytes = malloc(CHUNKS * chunk_bytes);
    pf_h5_chunk *chunks = calloc(CHUNKS, sizeof *chunks);
    require(bytes && chunks);
    for (size_t at = 0; at < COUNT; at++)
        for (size_t byte = 0; byte < 4; byte++)
            bytes[at / CHUNK * chunk_bytes + byte * CHUNK + at % CHUNK] = value_at(at) >> 8 * byte;
    for (size_t i = 0; i < CHUNKS; i++)
        chunks[i] = (pf_h5_chunk){.offset = i * chunk_bytes, .size = chunk_bytes, .filters = 1};
    *f = (fixture){.budget = {.left = budget}};
    pf_h5_dataset *d = &f->dataset;
    pf_h5_dataset_from_memory(d, NULL, PINFEED_UINT32, &(uint64_t){COUNT}, 1);
    d->chunks = chunks;
    d->chunk_shape[0] = CHUNK;
    d->grid[0] = d->chunk_count = d->filtered_chunks = CHUNKS;
    d->chunk_bytes = chunk_bytes;
    d->filters[d->filter_count++] = (pf_h5_filter){PF_H5_SHUFFLE, 4};
    assert_ok(pf_file_from_memory("chunks", bytes, CHUNKS * chunk_bytes, &d->file, &error));
    assert_ok(pf_h5_cache_create(&f->cache, &error));
    pf_h5_cache_expect(f->cache, d);
}

static void tear_down(fixture *f) {
    pf_h5_cache_destroy(f->cache);
    pf_file_release(f->dataset.file);
    pf_h5_dataset_close(&f->dataset);
}

static void *read_at_random(void *argument) {
    fixture *f = argument;
    pf_random random = {pf_mix(f->keys++)};
    pf_read_context context = {.budget = &f->budget};
    pf_h5_reader reader = {.cache = f->cache, .context = &context};
    pf_h5_lane lane = {.reader = &reader};
    for (size_t round = 0; round < READS; round++) {
        size_t count = pf_random_below(&random, 600),
               first = pf_random_below(&random, COUNT - count);
        const void *view;
        bool right = pf_h5_view(&lane, &f->dataset, first, count, &view, &error) == PINFEED_OK;
        for (size_t i = 0; right && i < count; i++)
            right = ((const uint32_t *)view)[i] == value_at(first + i);
        f->wrong += !right;
    }
    f->inflate_ns += context.inflate_ns;
    pf_h5_lane_free(&lane);
    pf_h5_reader_free(&reader);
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
        assert_in_range(pf_h5_cache_held_bytes(f.cache), 0, budget);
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
    pf_h5_reader reader = {.cache = f.cache, .context = &context};
    pf_h5_lane lane = {.reader = &reader};
    const void *view;
    assert_fails(pf_h5_view(&lane, &f.dataset, 0, 1, &view, &error), PINFEED_CANCELLED, "");
    stop = false;
    f.dataset.chunks[0].size--;
    assert_fails(pf_h5_view(&lane, &f.dataset, 0, 1, &view, &error), PINFEED_ERROR_DATA, "damaged");
    f.dataset.chunks[0].size++;
    read_on_threads(&f);
    pf_h5_lane_free(&lane);
    pf_h5_reader_free(&reader);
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
