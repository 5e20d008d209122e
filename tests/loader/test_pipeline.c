/* The loader's contract, on the device that $PINFEED_DEVICE names. */
#include "fixture.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static pinfeed_device *device;
static const int worker_counts[] = {PINFEED_WORKERS_NONE, 1, 3};

#define FOR_EACH_WORKER_COUNT(workers)                                                             \
    for (int turn = 0, (workers) = worker_counts[0]; turn < 3;                                     \
         (workers) = worker_counts[++turn % 3])

static bool has_zero_copy(void) {
    return pinfeed_device_get_info(device)->auto_transfer == PINFEED_TRANSFER_ZERO_COPY;
}

static pinfeed_source *source_of_kind(int kind, int64_t length) {
    return kind == 0   ? array_source(length)
           : kind == 1 ? ragged_source(length)
                       : sparse_source(length);
}

TEST(every_mode_gives_the_same_batches) {
    enum { LENGTH = 45 };
    int64_t reference[LENGTH];
    pinfeed_loader *loader = make_loader(array_source(LENGTH),
                                         PINFEED_LOADER_OPTIONS(.device = "host", .shuffle = true));
    assert_int_equal(run_epoch(loader, reference, LENGTH), LENGTH);
    pinfeed_loader_destroy(loader);

    const pinfeed_loader_options modes[] = {{.transfer = PINFEED_TRANSFER_STAGED},
                                            {.transfer = PINFEED_TRANSFER_STAGED,
                                             .pack_fields = true,
                                             .device_transforms = PINFEED_OFF},
                                            {.pin_memory = PINFEED_OFF, .pack_fields = true},
                                            {.non_blocking = PINFEED_OFF, .prefetch = 1},
                                            {.transfer = PINFEED_TRANSFER_ZERO_COPY},
                                            {.transfer = PINFEED_TRANSFER_ZERO_COPY,
                                             .pack_fields = true,
                                             .device_transforms = PINFEED_ON}};
    for (size_t mode = 0; mode < (has_zero_copy() ? 6 : 4); mode++)
        for (int kind = 0; kind < 3; kind++)
            FOR_EACH_WORKER_COUNT(workers) {
                pinfeed_loader_options options = modes[mode];
                options.struct_size = sizeof options;
                options.batch_size = 8;
                options.shuffle = options.index_field = true;
                options.workers = workers;
                options.transforms = kind < 2 && workers != 1 ? &normalising : NULL;
                loader = make_loader(source_of_kind(kind, LENGTH), &options);
                int64_t order[LENGTH];
                assert_int_equal(run_epoch(loader, order, LENGTH), LENGTH);
                assert_memory_equal(order, reference, sizeof order);
                assert_int_equal(pinfeed_loader_get_info(loader)->transfer,
                                 mode < 4 ? PINFEED_TRANSFER_STAGED : PINFEED_TRANSFER_ZERO_COPY);
                pinfeed_loader_destroy(loader);
            }
}

TEST(only_packed_fields_have_offsets) {
    for (int pack = 0; pack <= 1; pack++) {
        pinfeed_loader *loader =
            make_loader(array_source(9), PINFEED_LOADER_OPTIONS(.pack_fields = pack));
        pinfeed_batch *batch = next_batch(loader);
        const pinfeed_tensor *x = pinfeed_batch_field(batch, 0);
        const pinfeed_tensor *y = pinfeed_batch_field(batch, 1);
        assert_null(pinfeed_batch_field(batch, 2));
        assert_int_equal(x->handle == y->handle, pack);
        assert_int_equal(y->offset != 0, pack);
        assert_int_equal(x->bytes, 9 * ROW_BYTES);
        pinfeed_batch_release(batch);
        pinfeed_loader_destroy(loader);
    }
}

TEST(an_error_arrives_at_its_batch_and_can_be_retried_or_passed) {
    FOR_EACH_WORKER_COUNT(workers) {
        behaviour how = {.bad_sample = 1 + 9};
        pinfeed_loader *loader = make_loader(
            callback_source(20, &how), PINFEED_LOADER_OPTIONS(.batch_size = 4, .workers = workers));
        pinfeed_batch *batch;
        for (int i = 0; i < 2; i++)
            pinfeed_batch_release(next_batch(loader));
        assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_ERROR_IO, "on fire");
        assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_ERROR_IO, "sample 9");
        assert_null(batch);
        assert_ok(pinfeed_loader_seek(loader, 0, 12, &error));
        assert_int_equal(run_epoch(loader, NULL, 0), 8);
        how.bad_sample = 0;
        assert_int_equal(run_epoch(loader, NULL, 0), 20);
        pinfeed_loader_destroy(loader);
    }
}

static void *cancel_soon(void *loader) {
    sleep_ms(20);
    pinfeed_loader_cancel(loader);
    return NULL;
}

TEST(a_timeout_or_a_cancel_loses_nothing) {
    behaviour how = {.blocked = true};
    pinfeed_loader *loader =
        make_loader(callback_source(10, &how), PINFEED_LOADER_OPTIONS(.batch_size = 4));
    pinfeed_batch *batch;
    assert_fails(pinfeed_loader_next_within(loader, 0, &batch, &error), PINFEED_TIMEOUT, "time");
    assert_fails(pinfeed_loader_next_within(loader, 10, &batch, &error), PINFEED_TIMEOUT, "time");
    pthread_t thread;
    require(pthread_create(&thread, NULL, cancel_soon, loader) == 0);
    assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_CANCELLED, "cancelled");
    pthread_join(thread, NULL);
    how.blocked = false;
    assert_int_equal(run_epoch(loader, NULL, 0), 10);
    assert_int_equal(how.reads, 10);
    pinfeed_loader_destroy(loader);
}

TEST(holding_the_whole_ring_is_an_error_until_a_batch_is_detached) {
    FOR_EACH_WORKER_COUNT(workers) {
        pinfeed_loader *loader =
            make_loader(array_source(100),
                        PINFEED_LOADER_OPTIONS(.batch_size = 4, .prefetch = 1, .workers = workers));
        pinfeed_batch *held[25] = {next_batch(loader), next_batch(loader)};
        for (size_t i = 2; i < 25; i++) {
            assert_fails(pinfeed_loader_next(loader, &held[i], &error), PINFEED_ERROR_USAGE,
                         "detach");
            assert_ok(pinfeed_batch_detach(held[i - 2], &error));
            held[i] = next_batch(loader);
        }
        expect_end(loader);
        pinfeed_loader_destroy(loader);
        for (size_t i = 0; i < 25; i++) {
            assert_int_equal(pinfeed_batch_get_info(held[i])->indices[0], 4 * i);
            check_batch(held[i]);
            pinfeed_batch_release(held[i]);
        }
    }
}

static void check_only_labels(const pinfeed_batch *batch) {
    int64_t *labels = read_field(batch, "y");
    assert_memory_equal(labels, pinfeed_batch_get_info(batch)->indices, 4 * sizeof *labels);
    assert_null(pinfeed_batch_find_field(batch, "x")->handle);
    assert_fails(pinfeed_batch_read(batch, "x", labels, SIZE_MAX, &error), PINFEED_ERROR_USAGE,
                 "not kept");
    free(labels);
}

TEST(a_batch_keeps_some_fields_while_the_ring_reuses_the_rest) {
    for (unsigned variant = 0; variant < 8; variant++) {
        pinfeed_loader *loader = make_loader(
            array_source(48),
            PINFEED_LOADER_OPTIONS(.batch_size = 4, .prefetch = 1, .transforms = &normalising,
                                   .transfer = variant & 1 ? PINFEED_TRANSFER_STAGED
                                                           : PINFEED_TRANSFER_AUTO,
                                   .device_transforms = variant & 2 ? PINFEED_ON : PINFEED_OFF,
                                   .pack_fields = variant & 4));
        pinfeed_batch *held[12];
        for (size_t i = 0; i < 12; i++) {
            check_batch(held[i] = next_batch(loader));
            assert_ok(pinfeed_batch_keep_fields(held[i], (bool[]){i % 3 == 0, true}, &error));
        }
        pinfeed_loader_destroy(loader);
        for (size_t i = 0; i < 12; i++) {
            if (i % 3 == 0) {
                check_batch(held[i]);
                assert_ok(pinfeed_batch_keep_fields(held[i], (bool[]){false, true}, &error));
            }
            check_only_labels(held[i]);
            pinfeed_batch_release(held[i]);
        }
    }
}

TEST(the_callers_buffers_receive_the_batches) {
    for (int transformed = 0; transformed <= 1; transformed++) {
        pinfeed_buffer *buffers[2];
        for (size_t i = 0; i < 2; i++)
            assert_ok(
                pinfeed_buffer_create(device, sizeof(float) * 4 * ROW_BYTES, &buffers[i], &error));
        pinfeed_loader_options *options =
            PINFEED_LOADER_OPTIONS(.batch_size = 4, .opened_device = device, .pack_fields = true,
                                   .transforms = transformed ? &normalising : NULL,
                                   .outputs = PINFEED_OUTPUT(.field = "x", .buffers = buffers,
                                                             .buffer_count = 2));
        pinfeed_source *source = array_source(30);
        pinfeed_loader *loader = make_loader(pinfeed_source_retain(source), options);
        pinfeed_batch *batch = next_batch(loader);
        const pinfeed_tensor *x = pinfeed_batch_find_field(batch, "x");
        require(x->offset == 0 && (x->handle == pinfeed_buffer_handle(buffers[0]) ||
                                   x->handle == pinfeed_buffer_handle(buffers[1])));
        assert_fails(pinfeed_batch_detach(batch, &error), PINFEED_ERROR_USAGE, "own buffers");
        pinfeed_batch_release(batch);
        assert_int_equal(run_epoch(loader, NULL, 0), 26);
        pinfeed_loader_destroy(loader);

        options->batch_size = 20;
        assert_fails(pinfeed_loader_create(source, options, &loader, &error),
                     PINFEED_ERROR_ARGUMENT, "a batch needs");
        options->batch_size = 4;
        pinfeed_buffer_release(buffers[1]);
        buffers[1] = buffers[0];
        assert_fails(pinfeed_loader_create(source, options, &loader, &error),
                     PINFEED_ERROR_ARGUMENT, "twice");
        pinfeed_buffer_release(buffers[0]);
        pinfeed_source_release(source);
    }
}

TEST(a_stream_ends_by_the_usual_rules) {
    const struct {
        int64_t length;
        size_t rows[3]; /* keep, drop, pad */
    } cases[] = {{10, {10, 8, 12}}, {8, {8, 8, 8}}, {1, {1, 0, 4}}, {0, {0, 0, 0}}};
    for (size_t i = 0; i < 4; i++)
        for (pinfeed_last_batch last = 0; last < 3; last++)
            FOR_EACH_WORKER_COUNT(workers) {
                behaviour how = {0};
                pinfeed_loader *loader = make_loader(
                    stream_source(cases[i].length, &how),
                    PINFEED_LOADER_OPTIONS(.batch_size = 4, .last_batch = last, .workers = workers,
                                           .index_field = true, .transforms = &normalising,
                                           .device_transforms =
                                               workers == 1 ? PINFEED_OFF : PINFEED_ON));
                for (int epoch = 0; epoch < 2; epoch++) {
                    int64_t order[12];
                    size_t rows = run_epoch(loader, order, 12);
                    assert_int_equal(rows, cases[i].rows[last]);
                    for (int64_t row = 0; row < (int64_t)rows; row++)
                        assert_int_equal(order[row], row < cases[i].length ? row : -1);
                }
                pinfeed_loader_destroy(loader);
                assert_int_equal(how.reads, 2 * cases[i].length);
            }
}

TEST(a_streams_error_stays_until_a_seek) {
    behaviour how = {.bad_sample = 1 + 5};
    pinfeed_source *source = stream_source(10, &how);
    pinfeed_loader *loader =
        make_loader(pinfeed_source_retain(source), PINFEED_LOADER_OPTIONS(.batch_size = 4));
    pinfeed_loader *second;
    pinfeed_batch *batch;
    assert_fails(pinfeed_loader_create(source, NULL, &second, &error), PINFEED_ERROR_USAGE,
                 "another loader");
    assert_fails(
        pinfeed_loader_create(source, PINFEED_LOADER_OPTIONS(.shuffle = true), &second, &error),
        PINFEED_ERROR_UNSUPPORTED, "shuffled");
    assert_fails(pinfeed_loader_create(
                     source, PINFEED_LOADER_OPTIONS(.ranks = PINFEED_RANKS(.world_size = 2)),
                     &second, &error),
                 PINFEED_ERROR_UNSUPPORTED, "sharded");
    pinfeed_batch_release(next_batch(loader));
    for (int i = 0; i < 2; i++)
        assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_ERROR_IO, "on fire");
    how.bad_sample = 0;
    assert_ok(pinfeed_loader_seek(loader, 0, 0, &error));
    assert_int_equal(run_epoch(loader, NULL, 0), 10);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
}

TEST(the_callers_order_and_batch_sizes_are_followed) {
    pinfeed_loader *loader =
        make_loader(array_source(10), PINFEED_LOADER_OPTIONS(.batch_size = 3, .shuffle = true));
    pinfeed_batch_release(next_batch(loader));
    const int64_t indices[] = {9, 9, 0, 4, 2, 7};
    const uint32_t sizes[] = {1, 3, 2};
    assert_fails(pinfeed_loader_set_order(loader, (int64_t[]){10}, 1, NULL, 0, &error),
                 PINFEED_ERROR_DATA, "out of range");
    assert_fails(pinfeed_loader_set_order(loader, indices, 5, sizes, 3, &error),
                 PINFEED_ERROR_ARGUMENT, "sum to 6");
    assert_ok(pinfeed_loader_set_order(loader, indices, 6, sizes, 3, &error));
    for (size_t i = 0, first = 0; i < 3; first += sizes[i++]) {
        pinfeed_batch *batch = next_batch(loader);
        assert_int_equal(pinfeed_batch_get_info(batch)->rows, sizes[i]);
        assert_memory_equal(pinfeed_batch_get_info(batch)->indices, indices + first,
                            sizes[i] * sizeof *indices);
        check_batch(batch);
        pinfeed_batch_release(batch);
    }
    expect_end(loader);
    assert_ok(pinfeed_loader_set_order(loader, indices, 4, NULL, 0, &error));
    assert_int_equal(run_epoch(loader, NULL, 0), 4);
    pinfeed_loader_destroy(loader);
}

TEST(the_budget_bounds_the_ring) {
    pinfeed_loader_options *options =
        PINFEED_LOADER_OPTIONS(.batch_size = 1000, .memory_budget = 700000);
    pinfeed_loader *loader = make_loader(array_source(4000), options);
    assert_int_equal(run_epoch(loader, NULL, 0), 4000);
    assert_in_range(pinfeed_loader_get_info(loader)->ring_bytes, 1000 * ROW_BYTES, 700000);
    pinfeed_loader_destroy(loader);

    options->memory_budget = 100000;
    loader = make_loader(array_source(4000), options);
    for (int i = 0; i < 2; i++)
        assert_fails(pinfeed_loader_start(loader, &error), PINFEED_ERROR_MEMORY, "memory budget");
    pinfeed_loader_destroy(loader);
}

TEST(a_huge_batch_size_is_cut_to_the_data_unless_it_must_be_padded) {
    pinfeed_loader_options *options = PINFEED_LOADER_OPTIONS(.batch_size = 2000000000);
    pinfeed_loader *loader = make_loader(array_source(7), options);
    assert_int_equal(run_epoch(loader, NULL, 0), 7);
    pinfeed_loader_destroy(loader);

    options->last_batch = PINFEED_LAST_BATCH_PAD;
    loader = make_loader(array_source(7), options);
    assert_fails(pinfeed_loader_start(loader, &error), PINFEED_ERROR_MEMORY,
                 "smaller `batch_size`");
    pinfeed_loader_destroy(loader);
}

TEST(destroying_mid_epoch_ends_every_thread) {
    size_t threads = count_entries("/proc/self/task");
    behaviour how = {.sleep_us = 100};
    pinfeed_loader *loader = make_loader(callback_source(100000, &how),
                                         PINFEED_LOADER_OPTIONS(.batch_size = 8, .workers = 4));
    pinfeed_batch_release(next_batch(loader));
    require(count_entries("/proc/self/task") >= threads + 5);
    pinfeed_loader_destroy(loader);
    /* The kernel lists a joined thread for a moment longer. */
    for (int i = 0; i < 2000 && count_entries("/proc/self/task") > threads; i++)
        sleep_ms(1);
    require(count_entries("/proc/self/task") <= threads);
}

TEST(a_forked_child_is_refused_and_the_parent_carries_on) {
    pinfeed_loader *loader =
        make_loader(array_source(100), PINFEED_LOADER_OPTIONS(.batch_size = 10));
    pinfeed_batch *held = next_batch(loader);
    pid_t child = fork();
    if (child == 0) {
        pinfeed_batch *batch;
        bool refused = pinfeed_loader_next(loader, &batch, &error) == PINFEED_ERROR_USAGE &&
                       strstr(error.message, "fork");
        pinfeed_batch_release(held);
        pinfeed_loader_destroy(loader);
        _exit(!refused);
    }
    int status;
    require(waitpid(child, &status, 0) == child && status == 0);
    pinfeed_batch_release(held);
    assert_int_equal(run_epoch(loader, NULL, 0), 90);
    pinfeed_loader_destroy(loader);
}

static void *run_and_destroy(void *loader) {
    for (int epoch = 0; epoch < 3; epoch++)
        require(run_epoch(loader, NULL, 0) == 60);
    pinfeed_loader_destroy(loader);
    return NULL;
}

TEST(loaders_on_one_source_do_not_disturb_each_other) {
    pinfeed_source *source = array_source(60);
    pthread_t threads[4];
    for (uint32_t i = 0; i < 4; i++) {
        pinfeed_loader *loader =
            make_loader(pinfeed_source_retain(source),
                        PINFEED_LOADER_OPTIONS(.batch_size = 5 + i, .seed = i, .shuffle = true,
                                               .transforms = &normalising, .transfer = i % 2));
        require(pthread_create(&threads[i], NULL, run_and_destroy, loader) == 0);
    }
    pinfeed_source_release(source);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* Exits in mid-epoch, with a batch held. The test is that the process ends with status 0. */
static void leave_a_loader_running(void) {
    static pinfeed_loader *volatile running; /* static, so that LeakSanitizer finds both */
    static pinfeed_batch *volatile held;
    running = make_loader(array_source(4000),
                          PINFEED_LOADER_OPTIONS(.batch_size = 8, .transforms = &normalising,
                                                 .transfer = PINFEED_TRANSFER_STAGED));
    held = next_batch(running);
    check_batch(held);
}

int main(void) {
    device = open_test_device();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mode_gives_the_same_batches),
        cmocka_unit_test(only_packed_fields_have_offsets),
        cmocka_unit_test(an_error_arrives_at_its_batch_and_can_be_retried_or_passed),
        cmocka_unit_test(a_timeout_or_a_cancel_loses_nothing),
        cmocka_unit_test(holding_the_whole_ring_is_an_error_until_a_batch_is_detached),
        cmocka_unit_test(a_batch_keeps_some_fields_while_the_ring_reuses_the_rest),
        cmocka_unit_test(the_callers_buffers_receive_the_batches),
        cmocka_unit_test(a_stream_ends_by_the_usual_rules),
        cmocka_unit_test(a_streams_error_stays_until_a_seek),
        cmocka_unit_test(the_callers_order_and_batch_sizes_are_followed),
        cmocka_unit_test(the_budget_bounds_the_ring),
        cmocka_unit_test(a_huge_batch_size_is_cut_to_the_data_unless_it_must_be_padded),
        cmocka_unit_test(destroying_mid_epoch_ends_every_thread),
        cmocka_unit_test(a_forked_child_is_refused_and_the_parent_carries_on),
        cmocka_unit_test(loaders_on_one_source_do_not_disturb_each_other),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    leave_a_loader_running();
    pinfeed_device_release(device);
    return failures;
}
