/* Each rule of the tuning policy, on layouts that need no device. */
#include "loader/tuning.h"

#include "fixture.h"

#include "base/util.h"

enum { ROWS = 256, MICROSECOND = 1000 };

static pf_layout layout_of(pinfeed_device_type type, bool zero_copy, uint64_t bytes) {
    return (pf_layout){.rows = ROWS,
                       .device_type = type,
                       .zero_copy = zero_copy,
                       .staging_bytes = bytes,
                       .slot_bytes = zero_copy ? bytes : 2 * bytes};
}

#define SHARED(bytes) layout_of(PINFEED_DEVICE_CPU, true, bytes)
#define STAGED(bytes) layout_of(PINFEED_DEVICE_CPU, false, bytes)
#define ON_GPU(bytes) layout_of(PINFEED_DEVICE_GPU, false, bytes)

typedef struct situation {
    uint32_t workers;
    uint32_t prefetch;
    uint64_t cache_mib; /* 0: 32 */
    uint32_t more_ranks;
    bool stream_slowly;
    int64_t length;
    pf_source_traits traits;
} situation;

static pf_tuning choose(pf_layout layout, situation given) {
    pinfeed_source source = {.length = given.length, .traits = given.traits};
    pf_cores cores = {given.workers, (given.cache_mib ? given.cache_mib : 32) * PF_MIB,
                      1 + given.more_ranks, given.stream_slowly};
    return pf_tuning_choose(&layout, &source, &cores, given.prefetch);
}

#define TUNE(layout, ...) choose(layout, (situation){.workers = __VA_ARGS__})

TEST(a_run_is_a_mebibyte_or_a_few_costly_samples) {
    assert_int_equal(TUNE(ON_GPU(PF_MIB), 2).run_rows, ROWS);
    assert_int_equal(TUNE(ON_GPU(8 * PF_MIB), 2).run_rows, ROWS / 8);
    assert_int_equal(TUNE(ON_GPU(PF_MIB), 2, .traits.costly_samples = true).run_rows, 8);
    assert_int_equal(TUNE(ON_GPU(PF_MIB), 64, .traits.costly_samples = true).run_rows, 2);
    assert_int_equal(TUNE(ON_GPU(8 * PF_MIB), 2, .length = PINFEED_LENGTH_UNKNOWN).run_rows, ROWS);
    pf_layout many_rows = ON_GPU(PF_MIB);
    many_rows.rows = 8192;
    assert_int_equal(TUNE(many_rows, 2).run_rows, 4096);
}

TEST(hints_reach_32_mebibytes_past_the_runs_under_way) {
    pf_layout layout = ON_GPU(PF_MIB);
    assert_int_equal(TUNE(layout, 2, .traits.encoded_bytes = PF_MIB).hint_rows, 3 * ROWS + 32);
    assert_int_equal(TUNE(layout, 2, .traits.encoded_bytes = 1).hint_rows, 3 * ROWS + 4096);
    assert_int_equal(TUNE(layout, 2, .traits.encoded_bytes = 1 << 30).hint_rows, 3 * ROWS + 1);
}

TEST(small_batches_get_a_longer_ring) {
    assert_int_equal(TUNE(SHARED(PF_KIB), 2).wanted_slots, 32);
    assert_int_equal(TUNE(SHARED(PF_MIB), 2).wanted_slots, 15);
    assert_int_equal(TUNE(STAGED(PF_MIB / 2), 2).wanted_slots, 7);
    assert_int_equal(TUNE(SHARED(64 * PF_MIB), 2).wanted_slots, 4);
    assert_int_equal(TUNE(SHARED(PF_KIB), 40).wanted_slots, 43);
    assert_int_equal(TUNE(SHARED(PF_KIB), 0).wanted_slots, 4);
    assert_int_equal(TUNE(SHARED(PF_KIB), 2, .prefetch = 5).wanted_slots, 6);
    pf_layout callers_buffers = STAGED(PF_KIB);
    callers_buffers.output_count = 2;
    assert_int_equal(TUNE(callers_buffers, 2, .prefetch = 5).wanted_slots, 2);
}

TEST(only_overlapping_copies_on_a_cpu_get_two_lanes) {
    pf_layout blocking = STAGED(PF_MIB);
    blocking.blocking = true;
    assert_int_equal(TUNE(STAGED(PF_MIB), 2).lanes, 2);
    assert_int_equal(TUNE(STAGED(PF_MIB), 0).lanes, 1);
    assert_int_equal(TUNE(blocking, 2).lanes, 1);
    assert_int_equal(TUNE(SHARED(PF_MIB), 2).lanes, 1);
    assert_int_equal(TUNE(ON_GPU(PF_MIB), 2).lanes, 1);
}

/* How many batches may be queued, up to 100, for a consumer that has taken some since it waited. */
static uint32_t depth(pf_tuning tuning, uint64_t taken) {
    uint32_t queued = 0;
    while (queued < 100 && pf_tuning_has_room(&tuning, &(pf_pace){.taken = taken}, queued))
        queued++;
    assert_true(!tuning.workers || queued == 100 || pf_tuning_limits_queue(&tuning, 100));
    return queued;
}

TEST(a_starved_consumer_on_a_cpu_gets_a_short_queue) {
    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 2), 7), 10);
    assert_int_equal(depth(TUNE(STAGED(PF_MIB / 2), 2), 7), 15);
    assert_int_equal(depth(TUNE(SHARED(12 * PF_MIB), 2), 7), 2);
    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 20), 7), 21);

    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 2), 8), 100);
    assert_int_equal(depth(TUNE(SHARED(13 * PF_MIB), 2), 0), 100);
    assert_int_equal(depth(TUNE(ON_GPU(PF_MIB), 2), 0), 100);
    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 2, .prefetch = 50), 0), 100);
    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 2, .traits.costly_samples = true), 0), 100);
}

TEST(with_no_workers_only_the_wanted_batch_is_read) {
    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 0), 50), 1);
}

static bool streams(pf_layout layout, uint32_t slots_in_use, size_t row_bytes) {
    pf_tuning tuning = TUNE(layout, 2);
    pf_slot slot = {.streams = pf_tuning_streams(&tuning, slots_in_use)};
    return pf_tuning_streams_row(&slot, row_bytes);
}

TEST(stores_go_around_the_cache_once_batches_outgrow_it) {
    assert_false(streams(SHARED(8 * PF_MIB), 3, 1024));
    assert_true(streams(SHARED(8 * PF_MIB), 4, 1024));
    assert_true(streams(SHARED(13 * PF_MIB), 1, 1024));
    assert_false(streams(STAGED(64 * PF_MIB), 4, 1024));
    assert_true(streams(ON_GPU(2 * PF_MIB), 1, 1024));
    assert_false(streams(ON_GPU(2 * PF_MIB), 1, 1023));
    assert_false(streams(ON_GPU(2 * PF_MIB - 1), 30, 1024));
}

TEST(a_few_cores_that_stream_slowly_write_through_the_cache) {
    pf_layout large = SHARED(64 * PF_MIB);
    assert_int_equal(TUNE(large, 4, .stream_slowly = true).cached_slots, UINT32_MAX);
    assert_int_equal(TUNE(large, 5, .stream_slowly = true).cached_slots, 0);
    assert_int_equal(TUNE(large, 4, .stream_slowly = true, .more_ranks = 1).cached_slots, 0);
    assert_int_equal(TUNE(ON_GPU(64 * PF_MIB), 4, .stream_slowly = true).cached_slots, 0);
}

TEST(sizes_follow_the_cache) {
    assert_int_equal(TUNE(SHARED(PF_MIB), 2, .cache_mib = 16).wanted_slots, 8);
    assert_int_equal(TUNE(STAGED(PF_MIB / 2), 2, .cache_mib = 64).wanted_slots, 13);
    assert_int_equal(depth(TUNE(SHARED(PF_MIB), 2, .cache_mib = 16), 0), 5);
    assert_int_equal(depth(TUNE(STAGED(PF_MIB / 2), 2, .cache_mib = 64), 0), 30);
    assert_int_equal(TUNE(SHARED(8 * PF_MIB), 2, .cache_mib = 16).cached_slots, 0);
    assert_int_equal(TUNE(SHARED(16 * PF_MIB), 2, .cache_mib = 64).cached_slots, 3);
    assert_int_equal(TUNE(ON_GPU(PF_MIB), 2, .cache_mib = 16).cached_slots, 0);
    assert_int_equal(TUNE(ON_GPU(PF_MIB / 2), 2, .cache_mib = 4).wanted_slots, 7);
    assert_int_equal(TUNE(SHARED(PF_MIB), 2, .cache_mib = 1).wanted_slots, 5);
}

static bool knows_cpu(pf_tuning tuning) {
    return pf_tuning_cpu(&tuning) != PF_ANY_CPU;
}

TEST(writers_are_kept_where_batches_stay_in_cache) {
    assert_true(knows_cpu(TUNE(SHARED(12 * PF_MIB), 2)));
    assert_true(knows_cpu(TUNE(layout_of(PINFEED_DEVICE_HOST, true, PF_MIB), 2)));
    assert_true(knows_cpu(TUNE(STAGED(64 * PF_MIB), 2)));
    assert_false(knows_cpu(TUNE(SHARED(13 * PF_MIB), 2)));
    assert_false(knows_cpu(TUNE(ON_GPU(PF_MIB), 2)));
    assert_false(knows_cpu(TUNE(SHARED(PF_MIB), 1)));
    assert_false(knows_cpu(TUNE(SHARED(PF_MIB), 2, .traits.side_effects = true)));
}

TEST(a_slot_of_one_run_goes_back_to_its_cpu) {
    pf_layout layout = SHARED(PF_MIB);
    pf_slot slots[3];
    for (int cpu = 0; cpu < 3; cpu++) {
        slots[cpu] = (pf_slot){.layout = &layout, .next = cpu < 2 ? &slots[cpu + 1] : NULL};
        pf_runs_reset(&slots[cpu].runs, 1);
        pf_runs_claim(&slots[cpu].runs, cpu);
    }
    slots[2].fence = &layout;
    pf_slot *list = slots;
    pf_tuning one_run = TUNE(layout, 2);
    pf_tuning two_runs = TUNE(SHARED(2 * PF_MIB), 2);
    assert_ptr_equal(*pf_tuning_choose_slot(&one_run, &list, 1), &slots[1]);
    assert_ptr_equal(*pf_tuning_choose_slot(&one_run, &list, 2), &slots[0]);
    assert_ptr_equal(*pf_tuning_choose_slot(&one_run, &list, 7), &slots[0]);
    assert_ptr_equal(*pf_tuning_choose_slot(&one_run, &list, PF_ANY_CPU), &slots[0]);
    assert_ptr_equal(*pf_tuning_choose_slot(&two_runs, &list, 1), &slots[0]);
}

/* In microseconds, after ten batches that came `apart`. */
static uint64_t nap_with(uint32_t starved_depth, uint64_t apart, uint64_t percent_waiting,
                         uint32_t spare_slots) {
    uint64_t elapsed = 10 * apart * MICROSECOND;
    pf_pace pace = {.taken = 10, .waited_at = 5, .waited_ns = elapsed * percent_waiting / 100};
    uint64_t chosen = pf_tuning_nap(&(pf_tuning){.starved_depth = starved_depth}, &pace,
                                    spare_slots, 5 + elapsed);
    assert_true(pace.taken == 0 && pace.waited_at == 5 + elapsed);
    return chosen / MICROSECOND;
}

#define nap(...) nap_with(UINT32_MAX, __VA_ARGS__)

TEST(a_starved_consumer_naps_while_tiny_batches_gather) {
    assert_int_equal(nap(20, 60, 30), 200);
    assert_int_equal(nap(500, 60, 30), 1000);
    assert_int_equal(nap(501, 60, 30), 0);
    assert_int_equal(nap(4, 60, 30), 0);
    assert_int_equal(nap(20, 50, 30), 0);
    assert_int_equal(nap(100, 60, 6), 200);
    assert_int_equal(nap(100, 60, 5), 0);
    assert_int_equal(nap_with(8, 100, 60, 30), 400);
    assert_int_equal(nap_with(3, 100, 60, 6), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_a_mebibyte_or_a_few_costly_samples),
        cmocka_unit_test(hints_reach_32_mebibytes_past_the_runs_under_way),
        cmocka_unit_test(small_batches_get_a_longer_ring),
        cmocka_unit_test(only_overlapping_copies_on_a_cpu_get_two_lanes),
        cmocka_unit_test(a_starved_consumer_on_a_cpu_gets_a_short_queue),
        cmocka_unit_test(with_no_workers_only_the_wanted_batch_is_read),
        cmocka_unit_test(stores_go_around_the_cache_once_batches_outgrow_it),
        cmocka_unit_test(a_few_cores_that_stream_slowly_write_through_the_cache),
        cmocka_unit_test(sizes_follow_the_cache),
        cmocka_unit_test(writers_are_kept_where_batches_stay_in_cache),
        cmocka_unit_test(a_slot_of_one_run_goes_back_to_its_cpu),
        cmocka_unit_test(a_starved_consumer_naps_while_tiny_batches_gather),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
