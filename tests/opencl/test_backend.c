/* The backend's table, and what only OpenCL programs can see of it. */
#include "fixture.h"

#include <pinfeed/opencl.h>

enum { BYTES = 3 << 20 }; /* large enough for huge pages */

static fixture cl;
static unsigned char pattern[BYTES], seen[BYTES];

static void assert_holds_pattern(void *buffer) {
    memset(seen, 0, sizeof seen);
    assert_ok(cl.backend->read(cl.handle, cl.queue, buffer, 0, seen, BYTES, &error));
    assert_true(memcmp(seen, pattern, BYTES) == 0);
}

TEST(pinned_memory_reaches_a_buffer) {
    void *pinned, *address, *buffer, *done;
    assert_ok(cl.backend->alloc_pinned(cl.handle, BYTES, &pinned, &address, &error));
    assert_ok(cl.backend->alloc_buffer(cl.handle, BYTES, &buffer, &error));
    memcpy(address, pattern, BYTES);
    assert_ok(cl.backend->write(cl.handle, cl.queue, buffer, 0, address, 77, true, &done, &error));
    assert_null(done);
    assert_ok(cl.backend->write(cl.handle, cl.queue, buffer, 77, (char *)address + 77, BYTES - 77,
                                false, &done, &error));
    fixture_finish(&cl, done);
    assert_holds_pattern(buffer);
    cl.backend->free_buffer(cl.handle, buffer);
    cl.backend->free_pinned(cl.handle, pinned, address);
}

TEST(a_buffer_past_the_limit_is_refused) {
    void *buffer;
    size_t bytes = pinfeed_device_get_info(cl.device)->max_buffer_bytes + 1;
    assert_fails(cl.backend->alloc_buffer(cl.handle, bytes, &buffer, &error), PINFEED_ERROR_MEMORY,
                 "smaller batch");
}

static bool is_coherent(void) {
    return pinfeed_device_flags(cl.device) & PINFEED_BACKEND_COHERENT;
}

static void unmap(void *buffer, void *address) {
    void *done;
    assert_ok(cl.backend->unmap(cl.handle, cl.queue, buffer, address, &done, &error));
    fixture_finish(&cl, done);
}

TEST(shared_memory_can_be_filled_again) {
    void *buffer, *address, *done;
    const char *svm = getenv("PINFEED_OPENCL_SVM");
    assert_false(svm && strcmp(svm, "0") == 0 && is_coherent());
    assert_ok(cl.backend->alloc_shared(cl.handle, BYTES, &buffer, &address, &error));
    for (int round = 0; round < 3; round++) {
        pattern[BYTES / 2]++;
        memcpy(address, pattern, BYTES);
        unmap(buffer, address);
        assert_holds_pattern(buffer);
        assert_ok(cl.backend->map(cl.handle, cl.queue, buffer, BYTES, &address, &done, &error));
        assert_int_equal(done == NULL, is_coherent());
        fixture_finish(&cl, done);
    }
    cl.backend->free_shared(cl.handle, buffer, address);
}

TEST(memory_outlives_the_buffers_that_the_program_retains) {
    void *shared, *address, *plain, *done;
    assert_ok(cl.backend->alloc_shared(cl.handle, BYTES, &shared, &address, &error));
    assert_ok(cl.backend->alloc_buffer(cl.handle, BYTES, &plain, &error));
    memcpy(address, pattern, BYTES);
    unmap(shared, address);
    assert_ok(
        cl.backend->write(cl.handle, cl.queue, plain, 0, pattern, BYTES, true, &done, &error));
    clRetainMemObject(shared);
    clRetainMemObject(plain);
    cl.backend->free_shared(cl.handle, shared, is_coherent() ? address : NULL);
    cl.backend->free_buffer(cl.handle, plain);

    void *other;
    assert_ok(cl.backend->alloc_shared(cl.handle, BYTES, &other, &address, &error));
    memset(address, 0, BYTES);
    assert_holds_pattern(shared);
    assert_holds_pattern(plain);
    cl.backend->free_shared(cl.handle, other, address);
    clReleaseMemObject(shared);
    clReleaseMemObject(plain);
}

TEST(polling_tells_pending_complete_and_failed_apart) {
    cl_context context = pinfeed_opencl_context(cl.device);
    cl_event good = clCreateUserEvent(context, NULL), bad = clCreateUserEvent(context, NULL);
    assert_ok(cl.backend->import_event(cl.handle, good, &error));
    clReleaseEvent(good);
    assert_int_equal(cl.backend->poll_event(cl.handle, good, &error), PINFEED_TIMEOUT);
    clSetUserEventStatus(good, CL_COMPLETE);
    assert_ok(cl.backend->poll_event(cl.handle, good, &error));
    clSetUserEventStatus(bad, CL_OUT_OF_RESOURCES);
    assert_fails(cl.backend->poll_event(cl.handle, bad, &error), PINFEED_ERROR_DEVICE, "failed");
    cl.backend->release_event(cl.handle, good);
    clReleaseEvent(bad);
}

TEST(a_command_that_fails_is_reported) {
    void *queue, *buffer;
    cl_event gate = clCreateUserEvent(pinfeed_opencl_context(cl.device), NULL), written;
    assert_ok(cl.backend->create_queue(cl.handle, false, &queue, &error));
    assert_ok(cl.backend->alloc_buffer(cl.handle, 64, &buffer, &error));
    assert_int_equal(
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, pattern, 1, &gate, &written),
        CL_SUCCESS);
    assert_int_equal(cl.backend->poll_event(cl.handle, written, &error), PINFEED_TIMEOUT);
    clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES);
    clFlush(queue);
    assert_fails(pf_device_wait(cl.device, written, pf_deadline(20000), &error),
                 PINFEED_ERROR_DEVICE, "failed");
    clReleaseEvent(written);
    clReleaseEvent(gate);
    cl.backend->free_buffer(cl.handle, buffer);
    cl.backend->destroy_queue(cl.handle, queue);
}

TEST(importing_an_event_starts_its_command) {
    void *buffer, *done;
    assert_ok(cl.backend->alloc_buffer(cl.handle, BYTES, &buffer, &error));
    assert_ok(
        cl.backend->write(cl.handle, cl.queue, buffer, 0, pattern, BYTES, false, &done, &error));
    assert_ok(cl.backend->import_event(cl.handle, done, &error));
    clReleaseEvent(done);
    assert_ok(pf_device_wait(cl.device, done, pf_deadline(20000), &error));
    cl.backend->release_event(cl.handle, done);
    cl.backend->free_buffer(cl.handle, buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pinned_memory_reaches_a_buffer),
        cmocka_unit_test(a_buffer_past_the_limit_is_refused),
        cmocka_unit_test(shared_memory_can_be_filled_again),
        cmocka_unit_test(memory_outlives_the_buffers_that_the_program_retains),
        cmocka_unit_test(polling_tells_pending_complete_and_failed_apart),
        cmocka_unit_test(importing_an_event_starts_its_command),
        cmocka_unit_test(a_command_that_fails_is_reported),
    };
    for (size_t i = 0; i < BYTES; i++)
        pattern[i] = (unsigned char)(i * 7 + i / 251);
    cl = fixture_open();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fixture_close(&cl);
    return failures;
}
