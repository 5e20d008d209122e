/* Random sources, options, release orders, seeks and early stops, against a model of how an epoch
 * is dealt. The first argument, if any, is the number of cases. */
#include "fixture.h"

#include "base/random.h"

#include <stdio.h>

enum { LONGEST = 90, MOST_HELD = 12, EPOCHS = 3 };

static long case_count = 150;
static pinfeed_device *device;

typedef struct model {
    int64_t length;
    uint64_t batch_size, rank, world_size;
    bool contiguous;
    pinfeed_last_batch last_batch;
    int64_t order[EPOCHS][LONGEST];
    uint64_t epoch, position;
} model;

static uint64_t expected_rows(const model *m) {
    uint64_t left = (uint64_t)m->length - m->position;
    if (left >= m->batch_size * m->world_size)
        return m->batch_size;
    if (left == 0 || m->last_batch == PINFEED_LAST_BATCH_DROP)
        return 0;
    return m->last_batch == PINFEED_LAST_BATCH_PAD ? m->batch_size
                                                   : (left + m->world_size - 1) / m->world_size;
}

static void expect_batch(model *m, const pinfeed_batch *batch) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    require(info->rows == expected_rows(m) && info->epoch == m->epoch &&
            info->position == m->position);
    for (uint64_t row = 0; row < info->rows; row++) {
        uint64_t dealt = m->contiguous ? m->rank * info->rows + row : row * m->world_size + m->rank;
        int64_t position = (int64_t)(m->position + dealt);
        require(info->indices[row] == m->order[m->epoch][position % m->length]);
        require(info->padding[row] == (position >= m->length));
    }
    m->position += m->batch_size * m->world_size;
    if (m->position > (uint64_t)m->length)
        m->position = (uint64_t)m->length;
}

/* The global order is what one rank gets with no threads. */
static void learn_order(model *m, const pinfeed_loader_options *options) {
    pinfeed_loader *loader =
        make_loader(array_source(m->length),
                    PINFEED_LOADER_OPTIONS(.device = "host", .workers = PINFEED_WORKERS_NONE,
                                           .shuffle = options->shuffle, .seed = options->seed,
                                           .sampler = options->sampler));
    for (size_t epoch = 0; epoch < EPOCHS; epoch++)
        require(run_epoch(loader, m->order[epoch], LONGEST) == (size_t)m->length);
    pinfeed_loader_destroy(loader);
}

static void drive(pinfeed_loader *loader, model *m, pf_random *random) {
    pinfeed_batch *held[MOST_HELD] = {NULL};
    size_t held_count = 0;
    for (uint64_t steps = pf_random_below(random, 40); steps && m->epoch < EPOCHS; steps--) {
        if (pf_random_below(random, 10) == 0) {
            m->epoch = pf_random_below(random, EPOCHS);
            m->position = pf_random_below(random, (uint64_t)m->length + 1);
            assert_ok(pinfeed_loader_seek(loader, m->epoch, m->position, &error));
        }
        pinfeed_batch *batch;
        pinfeed_status status = pinfeed_loader_next_within(
            loader, pf_random_below(random, 4) ? PINFEED_FOREVER : 0, &batch, &error);
        if (status == PINFEED_OK) {
            expect_batch(m, batch);
            held[held_count++] = batch;
        } else if (status == PINFEED_END) {
            require(expected_rows(m) == 0);
            m->epoch++;
            m->position = 0;
        } else if (status == PINFEED_ERROR_USAGE) {
            require(held_count && held_count >= pinfeed_loader_get_info(loader)->ring_batches);
            assert_ok(pinfeed_batch_detach(held[pf_random_below(random, held_count)], &error));
        } else if (status != PINFEED_TIMEOUT) {
            fail_now("%s", error.message);
        }
        while (held_count == MOST_HELD || (held_count && pf_random_below(random, 2))) {
            size_t pick = pf_random_below(random, held_count);
            check_batch(held[pick]);
            pinfeed_batch_release(held[pick]);
            held[pick] = held[--held_count];
        }
    }
    pinfeed_loader_destroy(loader);
    while (held_count) {
        check_batch(held[--held_count]);
        pinfeed_batch_release(held[held_count]);
    }
}

static void run_case(uint64_t seed) {
    pf_random random = {pf_mix(seed)};
    uint32_t pick[20];
    for (size_t i = 0; i < 20; i++)
        pick[i] = (uint32_t)pf_random_next(&random);
    model m = {.length = 1 + pick[0] % LONGEST,
               .batch_size = 1 + pick[1] % 12,
               .world_size = 1 + pick[2] % 4,
               .contiguous = pick[19] / 2 % 2,
               .last_batch = pick[3] % 3};
    m.rank = pick[4] % m.world_size;
    uint32_t kind = pick[5] % 4;
    bool shuffle = pick[6] % 4;
    bool unified = pinfeed_device_get_info(device)->auto_transfer == PINFEED_TRANSFER_ZERO_COPY;
    pinfeed_transfer transfer = pick[7] % (unified ? 3 : 2);
    pinfeed_loader_options *options = PINFEED_LOADER_OPTIONS(
            .batch_size = (uint32_t)m.batch_size, .last_batch = m.last_batch, .shuffle = shuffle,
            .seed = pick[8], .sampler = PINFEED_SAMPLER(.block_size = shuffle ? pick[9] % 4 : 0),
            .ranks = PINFEED_RANKS(.rank = (uint32_t)m.rank, .world_size = (uint32_t)m.world_size,
                                   .contiguous_ranks = m.contiguous),
            .transforms = kind != 3 && pick[10] % 2 ? &normalising : NULL, .transfer = transfer,
            .pin_memory = transfer == PINFEED_TRANSFER_ZERO_COPY ? PINFEED_ON : pick[11] % 3,
            .non_blocking = pick[12] % 3, .device_transforms = pick[13] % 3,
            .workers = (int)(pick[14] % 6) - 1, .prefetch = pick[15] % 5,
            .pack_fields = pick[16] % 2, .index_field = pick[17] % 2, .trace = pick[18] % 8 == 0);
    learn_order(&m, options);
    behaviour how = {.sleep_us = (int)(pick[19] % 2) * 20};
    pinfeed_source *source = kind == 0   ? array_source(m.length)
                             : kind == 1 ? callback_source(m.length, &how)
                             : kind == 2 ? ragged_source(m.length)
                                         : sparse_source(m.length);
    drive(make_loader(source, options), &m, &random);
}

TEST(random_runs_match_the_model) {
    for (long seed = 0; seed < case_count; seed++) {
        printf("case %ld\r", seed);
        run_case((uint64_t)seed);
    }
}

int main(int argc, char **argv) {
    if (getenv("PINFEED_TEST_SMALL"))
        case_count = 30;
    if (argc > 1)
        case_count = strtol(argv[1], NULL, 10);
    device = open_test_device();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_runs_match_the_model),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pinfeed_device_release(device);
    return failures;
}
