/* Under simdevice: both fences, and a device that fails. */
#include "fixture.h"

#include "device/wait.h"

#include <pinfeed/opencl.h>
#include <simdevice.h>

#include <stdio.h>

enum { ROWS = 8, BATCHES = 24, BATCH_BYTES = ROWS * ROW_BYTES, LENGTH = ROWS * BATCHES };

static const pinfeed_simdevice *sim;

static pinfeed_loader *open_loader(const char *settings, pinfeed_loader_options *options) {
    require(sim->configure(settings));
    options->batch_size = ROWS;
    options->prefetch = 1;
    return make_loader(array_source(LENGTH), options);
}

/* The consumer's copy waits for nothing but the batch's event, and the batch is
 * released at once, so a ring that refills staging early or hands out a batch early shows. */
static void copy_every_batch(pinfeed_loader *loader) {
    assert_ok(pinfeed_loader_start(loader, &error));
    const pinfeed_device *device = pinfeed_loader_get_info(loader)->device;
    cl_context context = pinfeed_opencl_context(device);
    cl_command_queue queue =
        clCreateCommandQueue(context, pinfeed_opencl_device_id(device), 0, NULL);
    static uint8_t copied[LENGTH][ROW_BYTES];
    cl_mem all = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof copied, NULL, NULL);
    require(queue && all);
    for (size_t i = 0; i < BATCHES; i++) {
        pinfeed_batch *batch = next_batch(loader);
        cl_event ready = pinfeed_opencl_event(batch);
        cl_event done;
        require(clEnqueueCopyBuffer(queue, pinfeed_opencl_mem(batch, "x"), all, 0, i * BATCH_BYTES,
                                    BATCH_BYTES, 1, &ready, &done) == CL_SUCCESS);
        require(pinfeed_opencl_release_after(batch, done) == PINFEED_OK);
        clReleaseEvent(done);
    }
    require(clEnqueueReadBuffer(queue, all, CL_TRUE, 0, sizeof copied, copied, 0, NULL, NULL) ==
            CL_SUCCESS);
    clReleaseMemObject(all);
    clReleaseCommandQueue(queue);
    pinfeed_loader_destroy(loader);
    size_t wrong = 0;
    for (int64_t sample = 0; sample < LENGTH; sample++)
        for (size_t at = 0; at < ROW_BYTES; at++)
            wrong += copied[sample][at] != pixel(sample, at);
    assert_int_equal(wrong, 0);
}

TEST(staging_is_kept_until_its_write_has_completed) {
    for (int workers = PINFEED_WORKERS_NONE; workers <= 1; workers += 2)
        copy_every_batch(open_loader("delay_us=4000", PINFEED_LOADER_OPTIONS(.workers = workers)));
}

TEST(a_buffer_is_kept_until_the_consumers_event_has_completed) {
    for (int workers = PINFEED_WORKERS_NONE; workers <= 1; workers += 2)
        copy_every_batch(open_loader("delay_us=0,kernel_delay_us=8000",
                                     PINFEED_LOADER_OPTIONS(.workers = workers)));
}

/* Of the ring's two batches, one is held and the other waits for an event that the test ends. */
TEST(shared_memory_is_kept_until_the_consumers_event_has_completed) {
    for (int workers = PINFEED_WORKERS_NONE; workers <= 1; workers += 2) {
        pinfeed_loader *loader = make_loader(
            array_source(LENGTH),
            PINFEED_LOADER_OPTIONS(.batch_size = ROWS, .prefetch = 1, .workers = workers,
                                   .transfer = PINFEED_TRANSFER_ZERO_COPY));
        pinfeed_batch *batch = next_batch(loader);
        cl_event step =
            clCreateUserEvent(pinfeed_opencl_context(pinfeed_batch_get_info(batch)->device), NULL);
        require(step && pinfeed_opencl_release_after(batch, step) == PINFEED_OK);
        pinfeed_batch *held = next_batch(loader);
        pinfeed_status early = pinfeed_loader_next_within(loader, 200, &batch, &error);
        clSetUserEventStatus(step, CL_COMPLETE);
        clReleaseEvent(step);
        assert_int_equal(early, PINFEED_TIMEOUT);
        assert_int_equal(run_epoch(loader, NULL, 0), LENGTH - 2 * ROWS);
        pinfeed_batch_release(held);
        pinfeed_loader_destroy(loader);
    }
}

TEST(writes_are_pinned_and_non_blocking_unless_switched_off) {
    for (int off = 0; off < 4; off++) {
        pinfeed_loader *loader = open_loader(
            "delay_us=0",
            PINFEED_LOADER_OPTIONS(.pin_memory = off & 1 ? PINFEED_OFF : PINFEED_AUTO,
                                   .non_blocking = off & 2 ? PINFEED_OFF : PINFEED_AUTO));
        assert_int_equal(run_epoch(loader, NULL, 0), LENGTH);
        assert_int_equal(pinfeed_loader_get_info(loader)->pinned_bytes == 0, off & 1);
        pinfeed_loader_destroy(loader);
        require(sim->count("writes") >= (int64_t)2 * BATCHES);
        assert_int_equal(sim->count("pageable_writes"), off & 1 ? sim->count("writes") : 0);
        assert_int_equal(sim->count("blocking_writes"), off & 2 ? sim->count("writes") : 0);
    }
}

TEST(bytes_cross_the_bus_in_their_smallest_form) {
    require(sim->configure("delay_us=0"));
    pinfeed_loader_options *options =
        PINFEED_LOADER_OPTIONS(.batch_size = 100, .workers = PINFEED_WORKERS_NONE);
    pinfeed_loader *loader = make_loader(sparse_source(100), options);
    assert_int_equal(run_epoch(loader, NULL, 0), 100);
    pinfeed_loader_destroy(loader);
    assert_in_range(sim->count("written_bytes"), 1, sizeof(float) * 100 * ROW_BYTES / 2);

    require(sim->configure("delay_us=0"));
    options->transforms = &normalising;
    loader = make_loader(array_source(100), options);
    assert_int_equal(run_epoch(loader, NULL, 0), 100);
    pinfeed_loader_destroy(loader);
    assert_int_equal(sim->count("written_bytes"), 100 * (ROW_BYTES + sizeof(int64_t)));
}

/* Returns how many batches came before the failure, which must be final. */
static size_t run_until_failure(pinfeed_loader *loader, const char *text) {
    size_t good = 0;
    pinfeed_batch *batch;
    for (; pinfeed_loader_next(loader, &batch, &error) == PINFEED_OK; good++)
        pinfeed_batch_release(batch);
    assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_ERROR_DEVICE, text);
    assert_ok(pinfeed_loader_seek(loader, 1, 0, &error));
    assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_ERROR_DEVICE, text);
    return good;
}

TEST(a_failed_command_is_an_error_at_its_batch) {
    /* A batch has two writes, and the first of them must not hide behind the second. */
    const char *const faults[] = {"fail_write=7", "fail_write=8", "fail_kernel=4", "lose_after=6",
                                  "fail_call=clEnqueueWriteBuffer:8"};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        for (int workers = PINFEED_WORKERS_NONE; workers <= 1; workers += 2) {
            pinfeed_loader *loader = open_loader(
                "", PINFEED_LOADER_OPTIONS(.workers = workers, .transforms = &normalising));
            pinfeed_batch_release(next_batch(loader));
            pinfeed_loader_destroy(loader);
            int64_t objects = sim->count("objects");

            loader = open_loader(
                faults[i], PINFEED_LOADER_OPTIONS(.workers = workers, .transforms = &normalising));
            assert_in_range(run_until_failure(loader, "failed"), 2, 3);
            pinfeed_loader_destroy(loader);
            assert_int_equal(sim->count("objects"), objects);
        }
}

TEST(a_batch_that_the_device_cannot_hold_is_refused) {
    pinfeed_loader *loader = open_loader("pinned=1K", PINFEED_LOADER_OPTIONS(.workers = 1));
    assert_fails(pinfeed_loader_start(loader, &error), PINFEED_ERROR_MEMORY,
                 "smaller `batch_size`");
    require(sim->configure(""));
    assert_int_equal(run_epoch(loader, NULL, 0), LENGTH);
    pinfeed_loader_destroy(loader);

    loader = open_loader("", PINFEED_LOADER_OPTIONS(.transfer = PINFEED_TRANSFER_ZERO_COPY));
    assert_fails(pinfeed_loader_start(loader, &error), PINFEED_ERROR_UNSUPPORTED, "unified memory");
    pinfeed_loader_destroy(loader);
}

/* The batches after which the loader would have relied on a callback. */
static int count_trusting(const char *settings) {
    pinfeed_loader *loader =
        open_loader(settings, PINFEED_LOADER_OPTIONS(.workers = PINFEED_WORKERS_NONE));
    int trusting = 0;
    for (int i = 0; i < BATCHES; i++) {
        pinfeed_batch_release(next_batch(loader));
        trusting += pf_device_trusts_callbacks(pinfeed_loader_get_info(loader)->device);
    }
    pinfeed_loader_destroy(loader);
    return trusting;
}

TEST(only_prompt_callbacks_are_relied_on) {
    assert_true(count_trusting("delay_us=10000") > 0);
    int64_t polls = sim->count("clGetEventInfo");
    assert_int_equal(count_trusting("delay_us=10000,callbacks=0"), 0);
    assert_true(sim->count("clGetEventInfo") > polls);
    assert_int_equal(count_trusting("delay_us=2000,callback_delay_us=500000"), 0);
}

TEST(a_write_that_never_completes_times_out) {
    /* What the device may still read is never freed. */
    static pinfeed_loader *volatile abandoned;
    abandoned = open_loader("stall_write=5", PINFEED_LOADER_OPTIONS(.device_timeout_ms = 1000));
    assert_int_equal(run_until_failure(abandoned, "did not complete within 1000 ms"), 2);
    pinfeed_loader_destroy(abandoned);
    require(sim->configure(""));
}

/* With the argument "unified", any device that shares the host's memory will do. */
int main(int argc, char **argv) {
    pinfeed_device *device = open_test_device();
    bool unified = argc > 1 && strcmp(argv[1], "unified") == 0;
    if (unified && pinfeed_device_get_info(device)->auto_transfer != PINFEED_TRANSFER_ZERO_COPY) {
        pinfeed_device_release(device);
        return EXIT_SKIPPED;
    }
    sim = pinfeed_simdevice_find();
    if (!sim && !unified)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staging_is_kept_until_its_write_has_completed),
        cmocka_unit_test(a_buffer_is_kept_until_the_consumers_event_has_completed),
        cmocka_unit_test(writes_are_pinned_and_non_blocking_unless_switched_off),
        cmocka_unit_test(bytes_cross_the_bus_in_their_smallest_form),
        cmocka_unit_test(a_failed_command_is_an_error_at_its_batch),
        cmocka_unit_test(a_batch_that_the_device_cannot_hold_is_refused),
        cmocka_unit_test(only_prompt_callbacks_are_relied_on),
        cmocka_unit_test(a_write_that_never_completes_times_out),
    };
    const struct CMUnitTest unified_tests[] = {
        cmocka_unit_test(shared_memory_is_kept_until_the_consumers_event_has_completed),
    };
    int failures = unified ? cmocka_run_group_tests(unified_tests, NULL, NULL)
                           : cmocka_run_group_tests(tests, NULL, NULL);
    pinfeed_device_release(device);
    return failures;
}
