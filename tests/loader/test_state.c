/* Saving and resuming. */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

enum { LENGTH = 50 };

static pinfeed_loader *open_loader(const pinfeed_sampler *sampler, uint32_t batch_size,
                                   uint32_t rank, uint32_t world_size) {
    return make_loader(
        array_source(LENGTH),
        PINFEED_LOADER_OPTIONS(.device = "host", .shuffle = true, .seed = 9, .sampler = sampler,
                               .batch_size = batch_size, .workers = (int)batch_size % 3 - 1,
                               .ranks = PINFEED_RANKS(.rank = rank, .world_size = world_size)));
}

static pinfeed_state state_of(pinfeed_loader *loader) {
    pinfeed_state saved = {.struct_size = sizeof saved};
    assert_ok(pinfeed_loader_get_state(loader, &saved, &error));
    return saved;
}

static void resume_with(const pinfeed_sampler *sampler) {
    int64_t whole[2][LENGTH];
    pinfeed_loader *loader = open_loader(sampler, 7, 0, 1);
    size_t length = run_epoch(loader, whole[0], LENGTH);
    run_epoch(loader, whole[1], LENGTH);
    pinfeed_loader_destroy(loader);

    for (size_t taken = 0; taken < length + 8; taken += 8) {
        loader = open_loader(sampler, 4, 1, 2);
        for (size_t position = 0; position < taken; position += 8)
            pinfeed_batch_release(next_batch(loader));
        pinfeed_state saved = state_of(loader);
        pinfeed_loader_destroy(loader);
        assert_int_equal(saved.position, taken < length ? taken : length);

        for (uint32_t rank = 0; rank < 3; rank++) {
            loader = open_loader(sampler, 5, rank, 3);
            assert_ok(pinfeed_loader_set_state(loader, &saved, &error));
            for (size_t epoch = 0, start = saved.position; epoch < 2; epoch++, start = 0) {
                int64_t rest[LENGTH];
                size_t rows = run_epoch(loader, rest, LENGTH);
                assert_int_equal(rows, (length - start + 2) / 3);
                for (size_t row = 0, position = start + rank; row < rows; row++, position += 3)
                    assert_int_equal(rest[row], position < length ? whole[epoch][position] : -1);
            }
            pinfeed_loader_destroy(loader);
        }
    }
}

TEST(every_sampler_resumes_on_another_world_and_batch_size) {
    resume_with(NULL);
    resume_with(PINFEED_SAMPLER(.block_size = 3));
    resume_with(PINFEED_SAMPLER(.balance = "y", .draws = 41));
    resume_with(PINFEED_SAMPLER(.split = PINFEED_SPLIT_TRAIN, .validation_fraction = 0.3));
    resume_with(
        PINFEED_SAMPLER(.indices = (int64_t[]){4, 9, 1, 1, 30, 2, 7, 49, 0, 5}, .index_count = 10));
}

TEST(a_running_block_shuffle_takes_the_windows_of_its_state) {
    enum { ROWS = 34 * 5 };
    pinfeed_loader *loaders[2];
    pinfeed_state saved[2];
    int64_t given[2][ROWS], again[ROWS];
    for (size_t i = 0; i < 2; i++) {
        loaders[i] =
            make_loader(array_source(ROWS),
                        PINFEED_LOADER_OPTIONS(.device = "host", .shuffle = true, .workers = 2,
                                               .sampler = PINFEED_SAMPLER(.block_size = 5,
                                                                          .short_last_window = i)));
        run_epoch(loaders[i], given[i], ROWS);
        saved[i] = state_of(loaders[i]);
        run_epoch(loaders[i], given[i], ROWS);
    }
    assert_memory_not_equal(given[0], given[1], sizeof again);
    for (size_t i = 0; i < 2; i++) {
        assert_ok(pinfeed_loader_seek(loaders[i], 0, 0, &error));
        run_epoch(loaders[i], again, ROWS); /* so it is loading the state's epoch already */
        assert_ok(pinfeed_loader_set_state(loaders[i], &saved[!i], &error));
        assert_int_equal(state_of(loaders[i]).order_fingerprint, saved[!i].order_fingerprint);
        run_epoch(loaders[i], again, ROWS);
        assert_memory_equal(again, given[!i], sizeof again);
        pinfeed_loader_destroy(loaders[i]);
    }
}

TEST(another_runs_state_is_refused) {
    pinfeed_loader *loader = open_loader(NULL, 4, 0, 1);
    pinfeed_batch_release(next_batch(loader));
    pinfeed_state saved = state_of(loader);
    pinfeed_loader_destroy(loader);
    const struct {
        pinfeed_source *source;
        uint64_t seed;
        bool shuffle;
        const char *reason;
    } others[] = {{array_source(LENGTH + 1), 9, true, "50 samples"},
                  {sparse_source(LENGTH), 9, true, "other data"},
                  {array_source(LENGTH), 8, true, "seed 9"},
                  {array_source(LENGTH), 9, false, "another order"}};
    for (size_t i = 0; i < 4; i++) {
        loader =
            make_loader(others[i].source, PINFEED_LOADER_OPTIONS(.seed = others[i].seed,
                                                                 .shuffle = others[i].shuffle));
        assert_fails(pinfeed_loader_set_state(loader, &saved, &error), PINFEED_ERROR_DATA,
                     others[i].reason);
        assert_int_equal(pinfeed_loader_get_info(loader)->position, 0);
        pinfeed_loader_destroy(loader);
    }
}

/* What version 1 saves after three batches of four. Every later version must resume from it. */
static const uint8_t version_1[] = {
    0x50, 0x49, 0x4e, 0x46, 0x45, 0x45, 0x44, 0x53, 0x01, 0x00, 0x00, 0x00, 0x48, 0x00, 0x00,
    0x00, 0x09, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x0c, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x32, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x78, 0x7b, 0x71, 0xfb, 0x36, 0xa0, 0x5c, 0x81, 0xf2, 0x22, 0xfd, 0x23,
    0x2c, 0x92, 0x4b, 0x63, 0x65, 0xf8, 0xaf, 0x82, 0xf0, 0x49, 0x0f, 0x32};

TEST(a_version_1_state_still_resumes) {
    pinfeed_state saved = {.struct_size = sizeof saved};
    assert_ok(pinfeed_state_decode(version_1, sizeof version_1, &saved, &error));
    pinfeed_loader *loader = open_loader(NULL, 4, 0, 1);
    assert_ok(pinfeed_loader_set_state(loader, &saved, &error));
    int64_t rest[4];
    const int64_t expected[] = {13, 18, 39, 16};
    assert_int_equal(run_epoch(loader, rest, 4), LENGTH - 12);
    assert_memory_equal(rest, expected, sizeof rest);
    pinfeed_loader_destroy(loader);
}

TEST(any_damage_is_refused) {
    pinfeed_state saved = {.struct_size = sizeof saved};
    uint8_t bytes[sizeof version_1 + 1] = {0};
    memcpy(bytes, version_1, sizeof version_1);
    for (size_t bit = 0; bit < 8 * sizeof version_1; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        require(pinfeed_state_decode(bytes, sizeof version_1, &saved, &error) < 0);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    for (size_t size = 0; size <= sizeof bytes; size++)
        require((pinfeed_state_decode(bytes, size, &saved, &error) == PINFEED_OK) ==
                (size == sizeof version_1));
    bytes[8] = 2;
    assert_fails(pinfeed_state_decode(bytes, sizeof version_1, &saved, &error),
                 PINFEED_ERROR_UNSUPPORTED, "newer");
}

TEST(saving_replaces_the_file_and_leaves_nothing_else) {
    char folder[] = "/tmp/pinfeed-state-XXXXXX";
    char path[64];
    require(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/state", folder);
    pinfeed_state saved = {.struct_size = sizeof saved, .version = PINFEED_STATE_VERSION};
    pinfeed_state loaded = {.struct_size = sizeof loaded};
    assert_fails(pinfeed_state_load(path, &loaded, &error), PINFEED_ERROR_IO, path);
    for (saved.epoch = 1; saved.epoch <= 2; saved.epoch++) {
        assert_ok(pinfeed_state_save(&saved, path, &error));
        assert_ok(pinfeed_state_load(path, &loaded, &error));
        assert_memory_equal(&loaded, &saved, sizeof saved);
    }
    assert_fails(pinfeed_state_save(&saved, folder, &error), PINFEED_ERROR_IO,
                 "not a regular file");
    require(unlink(path) == 0 && rmdir(folder) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sampler_resumes_on_another_world_and_batch_size),
        cmocka_unit_test(a_running_block_shuffle_takes_the_windows_of_its_state),
        cmocka_unit_test(another_runs_state_is_refused),
        cmocka_unit_test(a_version_1_state_still_resumes),
        cmocka_unit_test(any_damage_is_refused),
        cmocka_unit_test(saving_replaces_the_file_and_leaves_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
