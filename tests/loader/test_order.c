/* The shuffle, the samplers, and how an epoch is dealt to ranks. */
#include "order/order.h"

#include "fixture.h"

#include <math.h>
#include <stdio.h>

static pinfeed_loader *host_loader(int64_t length, pinfeed_loader_options *options) {
    options->device = "host";
    options->workers = PINFEED_WORKERS_NONE;
    return make_loader(array_source(length), options);
}

static size_t first_epoch(int64_t length, pinfeed_loader_options *options, int64_t *order,
                          size_t capacity) {
    pinfeed_loader *loader = host_loader(length, options);
    size_t rows = run_epoch(loader, order, capacity);
    pinfeed_loader_destroy(loader);
    return rows;
}

static pf_order shuffled(uint64_t length, uint64_t seed) {
    return (pf_order){.seed = seed,
                      .batch_size = 64,
                      .world_size = 1,
                      .length = length,
                      .members = length,
                      .shuffle = true};
}

static pf_sample sample_at(const pf_order *order, uint64_t epoch, uint64_t position) {
    pf_sample sample;
    pf_order_samples(order, &(pf_epoch_keys){0}, (pf_cursor){epoch, position}, 0, 1, &sample);
    return sample;
}

/* Saved state stands for these. If one changes, every saved state resumes wrongly. */
TEST(the_orders_are_frozen) {
    const uint64_t lengths[] = {10, 50000, 1000000000};
    const int64_t golden[][3] = {{5, 6, 2}, {23818, 7366, 5221}, {271508658, 46504640, 702093935}};
    for (size_t i = 0; i < 3; i++) {
        pf_order order = shuffled(lengths[i], 7);
        for (uint64_t position = 0; position < 3; position++)
            assert_int_equal(sample_at(&order, 2, position).index, golden[i][position]);
        assert_int_equal(sample_at(&order, 2, 5).random_key, 0xf6787551df7d0d66u);
    }
    double weights[1000];
    for (size_t i = 0; i < 1000; i++)
        weights[i] = 1.0 / (double)(i + 1);
    const pinfeed_sampler *samplers[] = {
        PINFEED_SAMPLER(.block_size = 7), PINFEED_SAMPLER(.weights = weights, .weight_count = 1000),
        PINFEED_SAMPLER(.split = PINFEED_SPLIT_TRAIN, .validation_fraction = 0.25,
                        .split_seed = 3)};
    const uint64_t hashes[] = {0x2ce5339b545e16afu, 0xa0e0c00b55b597a7u, 0xdfbf672ae2c5469eu};
    for (size_t i = 0; i < 3; i++) {
        int64_t order[1000];
        size_t rows = first_epoch(
            1000, PINFEED_LOADER_OPTIONS(.shuffle = true, .seed = 7, .sampler = samplers[i]), order,
            1000);
        assert_int_equal(pf_hash_bytes(0, order, rows * sizeof *order), hashes[i]);
    }
}

TEST(kept_keys_follow_the_epoch_and_the_order) {
    pf_order order = shuffled(5000, 3);
    pf_epoch_keys keys = {0};
    for (uint64_t round = 0; round < 60; round++) {
        order.block_size = order.fingerprint = round / 20 * 7;
        pf_cursor at = {round / 3 % 2, round * 997 % 5000};
        pf_sample sample, fresh = sample_at(&order, at.epoch, at.position);
        pf_order_samples(&order, &keys, at, 0, 1, &sample);
        assert_int_equal(sample.index, fresh.index);
        assert_int_equal(sample.random_key, fresh.random_key);
    }
}

TEST(a_shuffle_visits_each_sample_once) {
    const uint64_t lengths[] = {1, 2, 3, 255, 256, 257, 1000, 8191, 16385, 70001};
    const uint64_t block_sizes[] = {0, 2, 7, 256, UINT64_MAX};
    static uint8_t seen[70001];
    static pf_sample samples[70001];
    for (size_t i = 0; i < 10; i++)
        for (size_t j = 0; j < 5; j++) {
            pf_order order = shuffled(lengths[i], i);
            order.block_size = block_sizes[j];
            pf_order_samples(&order, &(pf_epoch_keys){0}, (pf_cursor){j, 0}, 0, lengths[i],
                             samples);
            memset(seen, 0, sizeof seen);
            for (size_t at = 0; at < lengths[i]; at++)
                require((uint64_t)samples[at].index < lengths[i] && !seen[samples[at].index]++);
        }
}

/* Pearson's statistic must be within five standard deviations of its mean, on either side. */
static void expect_uniform(const uint32_t *counts, size_t cells) {
    double total = 0;
    double statistic = 0;
    for (size_t i = 0; i < cells; i++)
        total += counts[i];
    for (size_t i = 0; i < cells; i++)
        statistic += pow(counts[i] - total / (double)cells, 2) / (total / (double)cells);
    double deviations = (statistic - (double)(cells - 1)) / sqrt(2 * (double)(cells - 1));
    if (fabs(deviations) > 5)
        fail_now("%zu cells are %.1f standard deviations from uniform", cells, deviations);
}

TEST(every_order_of_a_tiny_dataset_is_equally_likely) {
    for (uint64_t length = 2, orders = 2; length <= 5; orders *= ++length) {
        uint32_t counts[120] = {0};
        for (uint64_t epoch = 0; epoch < 6000; epoch++) {
            pf_order order = shuffled(length, 0);
            pf_sample samples[5];
            pf_order_samples(&order, &(pf_epoch_keys){0}, (pf_cursor){epoch, 0}, 0, length,
                             samples);
            size_t number = 0;
            for (size_t i = 0; i < length; i++) {
                number *= length - i;
                for (size_t later = i + 1; later < length; later++)
                    number += samples[later].index < samples[i].index;
            }
            counts[number]++;
        }
        expect_uniform(counts, orders);
    }
}

TEST(a_large_shuffle_has_no_pattern) {
    enum { SIDE = 32, CELLS = SIDE * SIDE, DRAWS = 60000 };
    const uint64_t lengths[] = {16384, 1281184, 1000000000};
    for (size_t i = 0; i < 3; i++) {
        uint64_t length = lengths[i];
        uint32_t neighbours[CELLS] = {0};
        uint32_t low_bits[CELLS] = {0};
        uint32_t by_position[CELLS] = {0};
        uint32_t by_epoch[CELLS] = {0};
        for (uint64_t draw = 0; draw < DRAWS; draw++) {
            pf_order order = shuffled(length, draw / 100);
            uint64_t position = draw % 100 * 2;
            uint64_t here = (uint64_t)sample_at(&order, 0, position).index;
            uint64_t next = (uint64_t)sample_at(&order, 0, position + 1).index;
            uint64_t later = (uint64_t)sample_at(&order, 1, position).index;
            uint64_t spread =
                (uint64_t)sample_at(&order, 0, draw % SIDE * (length / SIDE) + position).index;
            neighbours[here * SIDE / length * SIDE + next * SIDE / length]++;
            low_bits[here % SIDE * SIDE + next % SIDE]++;
            by_position[draw % SIDE * SIDE + spread * SIDE / length]++;
            by_epoch[here * SIDE / length * SIDE + later * SIDE / length]++;
        }
        expect_uniform(neighbours, CELLS);
        expect_uniform(low_bits, CELLS);
        expect_uniform(by_position, CELLS);
        expect_uniform(by_epoch, CELLS);
    }
}

TEST(a_block_shuffle_mixes_many_runs_but_few_at_a_time) {
    enum { LENGTH = 100000, BLOCK = 100, WINDOW = 32 * BLOCK };
    pf_order order = shuffled(LENGTH, 1);
    order.block_size = BLOCK;
    static pf_sample samples[WINDOW];
    pf_order_samples(&order, &(pf_epoch_keys){0}, (pf_cursor){0, WINDOW}, 0, WINDOW, samples);
    bool seen[LENGTH / BLOCK] = {false};
    size_t blocks = 0;
    for (size_t at = 0; at < WINDOW; at++) {
        blocks += !seen[samples[at].index / BLOCK];
        seen[samples[at].index / BLOCK] = true;
        require(at != 127 || blocks >= 28);
    }
    assert_in_range(blocks, 32, 64);
}

/* Counts the blocks that the last 256 rows of an epoch come from, and checks that it is whole. */
static size_t blocks_at_the_end(int64_t length, uint64_t block_size, bool short_last_window,
                                uint64_t *hash) {
    pinfeed_order *order;
    assert_ok(pinfeed_order_create(
        length,
        PINFEED_LOADER_OPTIONS(.shuffle = true, .batch_size = (uint32_t)length,
                               .sampler = PINFEED_SAMPLER(.block_size = block_size,
                                                          .short_last_window = short_last_window)),
        &order, &error));
    static int64_t indices[40000];
    bool seen[40000] = {false}, seen_at_the_end[400] = {false};
    pinfeed_step step = {.struct_size = sizeof step};
    assert_ok(pinfeed_order_step(order, 1, 0, &step, indices, &error));
    pinfeed_order_destroy(order);
    size_t blocks = 0;
    for (int64_t at = 0; at < length; at++) {
        require(indices[at] < length && !seen[indices[at]]);
        seen[indices[at]] = true;
        bool *block = &seen_at_the_end[(uint64_t)indices[at] / block_size];
        if (at >= length - 256 && !*block) {
            *block = true;
            blocks++;
        }
    }
    *hash = pf_hash_bytes(0, indices, (size_t)length * sizeof *indices);
    return blocks;
}

TEST(a_block_shuffle_ends_as_well_mixed_as_it_began) {
    enum { BLOCK = 256 };
    uint64_t hash, hash_of_release, all = 0;
    for (int64_t blocks = 33; blocks <= 130; blocks++) {
        int64_t length = blocks * BLOCK - blocks % 3 * 100;
        assert_in_range(blocks_at_the_end(length, BLOCK, false, &hash), 24, 111);
        blocks_at_the_end(length, BLOCK, true, &hash_of_release);
        assert_int_equal(hash == hash_of_release, blocks % 32 == 0 || blocks % 32 >= 24);
        all = pf_derive(all, hash);
    }
    assert_in_range(blocks_at_the_end((int64_t)66 * BLOCK, BLOCK, true, &hash), 2, 4);
    assert_int_equal(all, 0xa42d83652e0dfc06u); /* saved state stands for these too */
}

TEST(ranks_cover_an_epoch_once_in_equal_steps) {
    const int64_t lengths[] = {2, 23, 24, 100};
    for (size_t i = 0; i < 4; i++)
        for (pinfeed_last_batch last = 0; last < 3; last++) {
            int visits[100] = {0};
            int64_t covered = 0;
            size_t rows[3];
            for (uint32_t rank = 0; rank < 3; rank++) {
                int64_t order[40];
                rows[rank] = first_epoch(
                    lengths[i],
                    PINFEED_LOADER_OPTIONS(.batch_size = 4, .shuffle = true, .last_batch = last,
                                           .ranks = PINFEED_RANKS(.rank = rank, .world_size = 3)),
                    order, 40);
                assert_int_equal(rows[rank], rows[0]);
                for (size_t row = 0; row < rows[rank]; row++) {
                    require(order[row] < 0 || !visits[order[row]]++);
                    covered += order[row] >= 0;
                }
            }
            assert_int_equal(covered,
                             last == PINFEED_LAST_BATCH_DROP ? lengths[i] / 12 * 12 : lengths[i]);
        }
}

TEST(a_thousand_ranks_share_a_billion_samples) {
    enum { LENGTH = 1000000000, RANKS = 1024, STEP = 64 * RANKS, LAST = LENGTH / STEP * STEP };
    pf_order single = shuffled(LENGTH, 5);
    behaviour how = {0};
    pinfeed_source *source = callback_source(LENGTH, &how);
    int64_t samples = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        pinfeed_loader *loader = make_loader(
            pinfeed_source_retain(source),
            PINFEED_LOADER_OPTIONS(.device = "host", .workers = PINFEED_WORKERS_NONE,
                                   .shuffle = true, .seed = 5, .memory_budget = 1 << 20,
                                   .ranks = PINFEED_RANKS(.rank = rank, .world_size = RANKS)));
        assert_int_equal(pinfeed_loader_get_info(loader)->epoch_batches, LAST / STEP + 1);
        assert_ok(pinfeed_loader_seek(loader, 3, LAST, &error));
        int64_t order[64];
        size_t rows = run_epoch(loader, order, 64);
        assert_int_equal(rows, (LENGTH - LAST + RANKS - 1) / RANKS);
        for (size_t row = 0; row < rows; row++) {
            uint64_t position = LAST + row * RANKS + rank;
            assert_int_equal(order[row],
                             position < LENGTH ? sample_at(&single, 3, position).index : -1);
            samples += order[row] >= 0;
        }
        pinfeed_loader_destroy(loader);
    }
    assert_int_equal(samples, LENGTH - LAST);
    pinfeed_source_release(source);
}

TEST(a_split_of_a_subset_has_complementary_parts) {
    int64_t even[50];
    int visits[100] = {0};
    for (int64_t i = 0; i < 50; i++)
        even[i] = 2 * i;
    for (pinfeed_split part = PINFEED_SPLIT_TRAIN; part <= PINFEED_SPLIT_VALIDATION; part++) {
        int64_t order[50];
        size_t rows = first_epoch(
            100,
            PINFEED_LOADER_OPTIONS(.shuffle = true, .seed = part,
                                   .sampler =
                                       PINFEED_SAMPLER(.indices = even, .index_count = 50,
                                                       .split = part, .validation_fraction = 0.2)),
            order, 50);
        assert_int_equal(rows, part == PINFEED_SPLIT_TRAIN ? 40 : 10);
        for (size_t row = 0; row < rows; row++)
            visits[order[row]]++;
    }
    for (size_t i = 0; i < 100; i++)
        assert_int_equal(visits[i], i % 2 == 0);
}

TEST(draws_follow_the_weights) {
    static int64_t order[20000];
    const double weights[] = {0, 1, 0, 3, 0};
    assert_int_equal(
        first_epoch(
            5,
            PINFEED_LOADER_OPTIONS(.sampler = PINFEED_SAMPLER(.weights = weights, .weight_count = 5,
                                                              .draws = 20000)),
            order, 20000),
        20000);
    int counts[5] = {0};
    for (size_t row = 0; row < 20000; row++)
        counts[order[row]]++;
    assert_int_equal(counts[1] + counts[3], 20000);
    assert_in_range(counts[1], 4700, 5300);
}

TEST(balancing_draws_each_class_equally_often) {
    int64_t labelled[100] = {[98] = 1, [99] = 2}; /* as indices, these make "y" lopsided */
    static int64_t order[9000];
    first_epoch(
        3,
        PINFEED_LOADER_OPTIONS(.sampler = PINFEED_SAMPLER(.indices = labelled, .index_count = 100,
                                                          .balance = "y", .draws = 9000)),
        order, 9000);
    uint32_t counts[3] = {0};
    for (size_t row = 0; row < 9000; row++)
        counts[order[row]]++;
    expect_uniform(counts, 3);
}

/* The reference is release 1.0's table: a running sum for each member. */
static void expect_running_sums(pf_weights *weights, double *each, size_t count) {
    for (size_t i = 1; i < count; i++)
        each[i] += each[i - 1];
    uint64_t hash = 9;
    assert_ok(pf_weights_sum(weights, &hash, &error));
    assert_int_equal(hash, pf_hash_bytes(9, each, count * sizeof *each));
    /* A share at a sum, or just beside it, tells whether the rounding is the same. */
    for (size_t i = 0; i < 3 * count; i++) {
        double share = each[i / 3] / each[count - 1];
        share = i % 3 ? nextafter(share, i % 3 == 1 ? 0 : 1) : share;
        double point = share * each[count - 1];
        uint64_t member = point > 0 ? pf_weights_pick(weights, share) : count;
        require(point <= 0 || (each[member] >= point && (!member || each[member - 1] < point)));
    }
    pf_weights_destroy(weights);
}

TEST(compact_weights_draw_as_a_table_of_sums_does) {
    enum { MOST = 20011 };
    static double each[MOST], alike[MOST];
    const size_t counts[] = {2, 32, 33, 1000, MOST}, class_counts[] = {1, 2, 3, 17, 300, MOST};
    for (size_t i = 0; i < 5; i++)
        for (size_t j = 0; j < 6; j++) {
            size_t count = counts[i];
            pf_weights *given, *balanced;
            assert_ok(pf_weights_create(count, 1 << 20, &given, &error));
            assert_ok(pf_weights_create(count, 1 << 20, &balanced, &error));
            static int64_t labels[MOST];
            memset(alike, 0, sizeof alike);
            for (size_t member = 0; member < count; member++) {
                labels[member] = member ? (int64_t)(pf_mix(member) % class_counts[j]) - 1 : 0;
                alike[labels[member] + 1]++;
                each[member] = (double)(labels[member] + 1) / 7;
                assert_ok(pf_weights_add(given, each[member], &error));
                assert_ok(pf_weights_add_label(balanced, labels[member] * (1LL << 40), &error));
            }
            expect_running_sums(given, each, count);
            pf_weights_balance(balanced, i % 2);
            for (size_t member = 0; member < count; member++)
                each[member] = i % 2 && labels[member] < 0 ? 0 : 1 / alike[labels[member] + 1];
            expect_running_sums(balanced, each, count);
        }
}

TEST(weights_come_out_of_the_budget) {
    enum { LENGTH = 80000, TEN_CLASSES = LENGTH * 3 / 4 };
    static int64_t indices[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        indices[i] = (int64_t)i % 10;
    pinfeed_source *source = array_source(10);
    pinfeed_loader_options *options =
        PINFEED_LOADER_OPTIONS(.device = "host", .workers = PINFEED_WORKERS_NONE, .batch_size = 100,
                               .sampler = PINFEED_SAMPLER(.indices = indices, .index_count = LENGTH,
                                                          .balance = "y"));
    pinfeed_loader *loader = make_loader(pinfeed_source_retain(source), options);
    assert_ok(pinfeed_loader_start(loader, &error));
    const pinfeed_loader_info *info = pinfeed_loader_get_info(loader);
    uint64_t batch_bytes = info->ring_bytes / info->ring_batches;
    pinfeed_loader_destroy(loader);

    options->memory_budget = TEN_CLASSES;
    assert_fails(pinfeed_loader_create(source, options, &loader, &error), PINFEED_ERROR_MEMORY,
                 "`balance` needs at least");
    options->memory_budget = TEN_CLASSES + 500;
    loader = make_loader(pinfeed_source_retain(source), options);
    assert_fails(pinfeed_loader_start(loader, &error), PINFEED_ERROR_MEMORY, "its weights hold");
    pinfeed_loader_destroy(loader);
    options->memory_budget += batch_bytes;
    loader = make_loader(source, options);
    pinfeed_batch_release(next_batch(loader));
    assert_int_equal(pinfeed_loader_get_info(loader)->ring_batches, 1);
    pinfeed_loader_destroy(loader);
}

static void expect_the_loaders_order(const pinfeed_loader_options *options) {
    pinfeed_loader *loader = make_loader(array_source(301), options);
    pinfeed_order *order;
    assert_ok(pinfeed_order_create(301, options, &order, &error));
    const pinfeed_loader_info *info = pinfeed_loader_get_info(loader);
    assert_int_equal(pinfeed_order_epoch_batches(order), info->epoch_batches);
    assert_int_equal(pinfeed_order_epoch_samples(order), info->epoch_samples);
    for (uint64_t epoch = 0; epoch < 2; epoch++) {
        pinfeed_step step = {.struct_size = sizeof step};
        int64_t indices[100];
        while (pinfeed_order_step(order, epoch, step.end, &step, indices, &error) == PINFEED_OK) {
            pinfeed_batch *batch = next_batch(loader);
            const pinfeed_batch_info *given = pinfeed_batch_get_info(batch);
            assert_int_equal(step.rows, given->rows);
            assert_int_equal(step.samples, given->samples);
            assert_int_equal(step.end, info->position);
            assert_memory_equal(indices, given->indices, step.rows * sizeof *indices);
            pinfeed_batch_release(batch);
        }
        expect_end(loader);
    }
    pinfeed_state state = {.struct_size = sizeof state};
    assert_ok(pinfeed_order_get_state(order, &state, &error));
    assert_ok(pinfeed_order_follow_state(order, &state, &error));
    state.seed++;
    assert_fails(pinfeed_order_follow_state(order, &state, &error), PINFEED_ERROR_DATA, "seed");
    pinfeed_order_destroy(order);
    pinfeed_loader_destroy(loader);
}

TEST(an_order_alone_is_the_loaders) {
    for (uint32_t rank = 0; rank < 3; rank++)
        for (int last = 0; last <= PINFEED_LAST_BATCH_PAD; last++)
            expect_the_loaders_order(
                PINFEED_LOADER_OPTIONS(.batch_size = 100, .shuffle = true, .seed = 4,
                                       .last_batch = last,
                                       .ranks = PINFEED_RANKS(.rank = rank, .world_size = 3)));
    expect_the_loaders_order(
        PINFEED_LOADER_OPTIONS(.sampler = PINFEED_SAMPLER(.split = PINFEED_SPLIT_TRAIN)));
    pinfeed_order *order;
    assert_fails(pinfeed_order_create(-1, NULL, &order, &error), PINFEED_ERROR_ARGUMENT,
                 "negative");
    assert_fails(
        pinfeed_order_create(3, PINFEED_LOADER_OPTIONS(.sampler = PINFEED_SAMPLER(.balance = "y")),
                             &order, &error),
        PINFEED_ERROR_ARGUMENT, "needs a source");
    assert_null(order);
}

TEST(a_gather_gives_the_samples_that_it_names) {
    pinfeed_loader *loader =
        make_loader(array_source(3),
                    PINFEED_LOADER_OPTIONS(.batch_size = 5, .last_batch = PINFEED_LAST_BATCH_PAD));
    const int64_t indices[] = {2, 0, 2, 1, 2, 3};
    pinfeed_batch *batch;
    for (uint32_t count = 1; count <= 5; count++) {
        assert_ok(pinfeed_loader_gather(loader, count / 2, indices, count, &batch, &error));
        assert_int_equal(pinfeed_batch_get_info(batch)->rows, count);
        assert_memory_equal(pinfeed_batch_get_info(batch)->indices, indices,
                            count * sizeof *indices);
        check_batch(batch);
        pinfeed_batch_release(batch);
    }
    assert_fails(pinfeed_loader_gather(loader, 0, indices, 0, &batch, &error),
                 PINFEED_ERROR_ARGUMENT, "0 rows");
    assert_fails(pinfeed_loader_gather(loader, 0, indices + 5, 1, &batch, &error),
                 PINFEED_ERROR_DATA, "out of range");
    assert_null(batch);
    pinfeed_loader_destroy(loader);
}

TEST(the_programs_own_rows_are_transformed) {
    enum { PLANE = HEIGHT * WIDTH };
    uint8_t packed[2 * ROW_BYTES], planar[ROW_BYTES];
    for (size_t at = 0; at < ROW_BYTES; at++) {
        packed[at] = pixel(0, at);
        packed[ROW_BYTES + at] = pixel(1, at);
        planar[at % CHANNELS * PLANE + at / CHANNELS] = pixel(2, at);
    }
    pinfeed_array arrays[] = {PINFEED_ARRAY(.dtype = PINFEED_UINT8, .data = packed, .ndim = 4,
                                            .shape = {2, HEIGHT, WIDTH, CHANNELS}),
                              PINFEED_ARRAY(.dtype = PINFEED_UINT8, .data = planar, .ndim = 4,
                                            .shape = {1, HEIGHT, WIDTH, CHANNELS},
                                            .strides = (int64_t[]){0, WIDTH, 1, PLANE})};
    pinfeed_source *source;
    assert_ok(pinfeed_source_for_rows(&PINFEED_FIELD(.name = "x", .dtype = PINFEED_UINT8, .ndim = 3,
                                                     .shape = {HEIGHT, WIDTH, CHANNELS}),
                                      3, &source, &error));
    pinfeed_loader_options *options = PINFEED_LOADER_OPTIONS(.transforms = &normalising);
    pinfeed_loader *dataset = host_loader(3, options), *loader = make_loader(source, options);
    pinfeed_batch *batch, *wanted = next_batch(dataset);
    assert_ok(pinfeed_loader_transform(loader, arrays, 2, &batch, &error));
    void *values = read_field(batch, "x"), *wanted_values = read_field(wanted, "x");
    assert_memory_equal(values, wanted_values, sizeof(float) * 3 * ROW_BYTES);
    free(values);
    free(wanted_values);
    pinfeed_batch_release(batch);
    pinfeed_batch_release(wanted);

    assert_fails(pinfeed_loader_transform(dataset, arrays, 2, &batch, &error), PINFEED_ERROR_USAGE,
                 "pinfeed_source_for_rows");
    assert_fails(pinfeed_loader_transform(loader, arrays, 0, &batch, &error),
                 PINFEED_ERROR_ARGUMENT, "no rows");
    arrays[1].shape[0] = 2;
    assert_fails(pinfeed_loader_transform(loader, arrays, 2, &batch, &error),
                 PINFEED_ERROR_ARGUMENT, "more than the 3 rows");
    arrays[1].shape[1]--;
    assert_fails(pinfeed_loader_transform(loader, arrays, 2, &batch, &error),
                 PINFEED_ERROR_ARGUMENT, "array 1 does not hold");
    assert_ok(pinfeed_loader_seek(loader, 1, 0, &error));
    assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_ERROR_USAGE, "has rows only");
    pinfeed_loader_destroy(loader);
    pinfeed_loader_destroy(dataset);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_orders_are_frozen),
        cmocka_unit_test(kept_keys_follow_the_epoch_and_the_order),
        cmocka_unit_test(a_shuffle_visits_each_sample_once),
        cmocka_unit_test(every_order_of_a_tiny_dataset_is_equally_likely),
        cmocka_unit_test(a_large_shuffle_has_no_pattern),
        cmocka_unit_test(a_block_shuffle_mixes_many_runs_but_few_at_a_time),
        cmocka_unit_test(a_block_shuffle_ends_as_well_mixed_as_it_began),
        cmocka_unit_test(ranks_cover_an_epoch_once_in_equal_steps),
        cmocka_unit_test(a_thousand_ranks_share_a_billion_samples),
        cmocka_unit_test(a_split_of_a_subset_has_complementary_parts),
        cmocka_unit_test(draws_follow_the_weights),
        cmocka_unit_test(balancing_draws_each_class_equally_often),
        cmocka_unit_test(compact_weights_draw_as_a_table_of_sums_does),
        cmocka_unit_test(weights_come_out_of_the_budget),
        cmocka_unit_test(an_order_alone_is_the_loaders),
        cmocka_unit_test(a_gather_gives_the_samples_that_it_names),
        cmocka_unit_test(the_programs_own_rows_are_transformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
