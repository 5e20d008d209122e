/* pinfeed/opencl.h, as a program with its own context, queue and buffers uses it. */
#include "fixture.h"

#include <pinfeed/opencl.h>

enum { SAMPLES = 96, ROWS = 8, WIDTH = 20, RING = 3, BATCH_BYTES = sizeof(float) * ROWS * WIDTH };

static fixture cl; /* pinfeed's own context, so a foreign one to the program's */
static struct {
    cl_context context;
    cl_command_queue queue;
    pinfeed_device *device;
} own;
static float samples[SAMPLES][WIDTH];

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes) {
    cl_mem buffer = clCreateBuffer(context, flags, bytes, NULL, NULL);
    require(buffer);
    return buffer;
}

static pinfeed_loader *create_loader(pinfeed_loader_options *options) {
    pinfeed_source *source;
    pinfeed_loader *loader;
    pinfeed_array array = PINFEED_ARRAY(.name = "x", .dtype = PINFEED_FLOAT32, .data = samples,
                                        .ndim = 2, .shape = {SAMPLES, WIDTH});
    options->batch_size = ROWS;
    /* Oclgrind cannot take our calls and a loader thread's at once. */
    if (strstr(pinfeed_device_get_info(cl.device)->name, "Oclgrind"))
        options->workers = PINFEED_WORKERS_NONE;
    assert_ok(pinfeed_source_from_arrays(&array, 1, &source, &error));
    assert_ok(pinfeed_loader_create(source, options, &loader, &error));
    pinfeed_source_release(source);
    return loader;
}

/* Copies each batch away on the program's queue, and never waits for that. */
static void consume_epoch(pinfeed_loader *loader, const cl_mem *allowed, float shift) {
    cl_mem gathered = create_buffer(own.context, CL_MEM_READ_WRITE, sizeof samples);
    pinfeed_batch *batch;
    for (size_t at = 0; at < sizeof samples; at += BATCH_BYTES) {
        assert_ok(pinfeed_loader_next(loader, &batch, &error));
        cl_mem x = pinfeed_opencl_mem(batch, "x");
        assert_true(!allowed || x == allowed[0] || x == allowed[1] || x == allowed[2]);
        assert_null(pinfeed_opencl_mem(batch, "y"));
        cl_event ready = pinfeed_opencl_event(batch), done;
        assert_int_equal(
            clEnqueueCopyBuffer(own.queue, x, gathered, 0, at, BATCH_BYTES, 1, &ready, &done),
            CL_SUCCESS);
        assert_int_equal(pinfeed_opencl_release_after(batch, done), PINFEED_OK);
        clReleaseEvent(done);
    }
    assert_int_equal(pinfeed_loader_next(loader, &batch, &error), PINFEED_END);
    pinfeed_loader_destroy(loader);

    static float seen[SAMPLES][WIDTH];
    assert_int_equal(
        clEnqueueReadBuffer(own.queue, gathered, CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL),
        CL_SUCCESS);
    for (size_t row = 0; row < SAMPLES; row++)
        for (size_t i = 0; i < WIDTH; i++)
            assert_true(seen[row][i] == samples[row][i] - shift);
    clReleaseMemObject(gathered);
}

TEST(batches_arrive_in_the_programs_context) {
    assert_ptr_equal(pinfeed_opencl_context(own.device), own.context);
    assert_string_equal(pinfeed_device_get_info(own.device)->string,
                        pinfeed_device_get_info(cl.device)->string);
    for (pinfeed_transfer mode = PINFEED_TRANSFER_AUTO; mode <= PINFEED_TRANSFER_STAGED; mode++)
        consume_epoch(
            create_loader(PINFEED_LOADER_OPTIONS(.opened_device = own.device, .transfer = mode)),
            NULL, 0);
}

static void fill_own_buffers(const pinfeed_transform *transform, float shift) {
    cl_mem memory[RING];
    pinfeed_buffer *buffers[RING];
    for (size_t i = 0; i < RING; i++) {
        memory[i] = create_buffer(own.context, CL_MEM_READ_WRITE, BATCH_BYTES);
        assert_ok(pinfeed_opencl_wrap_buffer(own.device, memory[i], &buffers[i], &error));
        clReleaseMemObject(memory[i]);
    }
    pinfeed_loader *loader = create_loader(PINFEED_LOADER_OPTIONS(
            .opened_device = own.device, .transforms = transform, .device_transforms = PINFEED_ON,
            .outputs = PINFEED_OUTPUT(.field = "x", .buffers = buffers, .buffer_count = RING)));
    for (size_t i = 0; i < RING; i++)
        pinfeed_buffer_release(buffers[i]);
    consume_epoch(loader, memory, shift);
}

TEST(batches_arrive_in_the_programs_buffers) {
    const float mean = 3;
    fill_own_buffers(NULL, 0);
    fill_own_buffers(PINFEED_TRANSFORM(.mean = &mean, .mean_count = 1), mean);
}

TEST(unfit_buffers_are_refused) {
    cl_mem foreign = create_buffer(pinfeed_opencl_context(cl.device), CL_MEM_READ_WRITE, 64);
    cl_mem constant = create_buffer(own.context, CL_MEM_READ_ONLY, 64);
    pinfeed_buffer *buffer;
    assert_fails(pinfeed_opencl_wrap_buffer(own.device, foreign, &buffer, &error),
                 PINFEED_ERROR_ARGUMENT, "another OpenCL context");
    assert_fails(pinfeed_opencl_wrap_buffer(own.device, constant, &buffer, &error),
                 PINFEED_ERROR_ARGUMENT, "CL_MEM_READ_WRITE");
    assert_fails(pinfeed_opencl_wrap_buffer(own.device, NULL, &buffer, &error),
                 PINFEED_ERROR_ARGUMENT, "a buffer");
    assert_null(buffer);
    clReleaseMemObject(foreign);
    clReleaseMemObject(constant);
}

TEST(a_foreign_event_leaves_the_batch_held) {
    pinfeed_loader *loader = create_loader(PINFEED_LOADER_OPTIONS(.opened_device = own.device));
    pinfeed_batch *batch;
    cl_event foreign = clCreateUserEvent(pinfeed_opencl_context(cl.device), NULL);
    clSetUserEventStatus(foreign, CL_COMPLETE);
    assert_ok(pinfeed_loader_next(loader, &batch, &error));
    assert_int_equal(pinfeed_opencl_release_after(batch, foreign), PINFEED_ERROR_ARGUMENT);
    assert_fails(pinfeed_batch_release_after(batch, foreign, &error), PINFEED_ERROR_ARGUMENT,
                 "context");
    assert_int_equal(pinfeed_opencl_release_after(batch, pinfeed_opencl_event(batch)), PINFEED_OK);
    clReleaseEvent(foreign);
    pinfeed_loader_destroy(loader);
}

TEST(the_host_has_no_opencl_handles) {
    pinfeed_loader *loader = create_loader(PINFEED_LOADER_OPTIONS(.device = "host"));
    pinfeed_batch *batch;
    assert_ok(pinfeed_loader_next(loader, &batch, &error));
    assert_null(pinfeed_opencl_context(pinfeed_batch_get_info(batch)->device));
    assert_null(pinfeed_opencl_device_id(pinfeed_batch_get_info(batch)->device));
    assert_null(pinfeed_opencl_mem(batch, "x"));
    assert_null(pinfeed_opencl_event(batch));
    assert_int_equal(pinfeed_opencl_release_after(batch, NULL), PINFEED_OK);
    pinfeed_loader_destroy(loader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_arrive_in_the_programs_context),
        cmocka_unit_test(batches_arrive_in_the_programs_buffers),
        cmocka_unit_test(unfit_buffers_are_refused),
        cmocka_unit_test(a_foreign_event_leaves_the_batch_held),
        cmocka_unit_test(the_host_has_no_opencl_handles),
    };
    for (size_t row = 0; row < SAMPLES; row++)
        for (size_t i = 0; i < WIDTH; i++)
            samples[row][i] = (float)(row * WIDTH + i);
    cl = fixture_open();
    cl_device_id id = pinfeed_opencl_device_id(cl.device);
    own.context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    own.queue = clCreateCommandQueue(own.context, id, 0, NULL);
    assert_ok(pinfeed_opencl_wrap_device(own.context, id, &own.device, &error));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pinfeed_device_release(own.device);
    clReleaseCommandQueue(own.queue);
    clReleaseContext(own.context);
    fixture_close(&cl);
    return failures;
}
