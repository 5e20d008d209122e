/* Pinned memory, buffers and events, on "host" and on the mock backend. */
#include "mock_backend.h"
#include "support/check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

/* From opening the device to releasing it, in the order that strains ownership most. */
static pinfeed_status round_trip(const char *string) {
    pinfeed_device *device = NULL;
    pinfeed_pinned *pinned = NULL;
    pinfeed_buffer *buffer = NULL;
    pinfeed_event *event = NULL;
    char seen[12] = "";
    pinfeed_status status = pinfeed_device_open(string, &device, &error);
    if (status == PINFEED_OK)
        status = pinfeed_pinned_create(device, 5, &pinned, &error);
    if (status == PINFEED_OK)
        status = pinfeed_buffer_create(device, 11, &buffer, &error);
    pinfeed_device_release(device);
    if (status == PINFEED_OK)
        status = pinfeed_buffer_upload(buffer, 0, "hello there", 11, NULL, &error);
    if (status == PINFEED_OK) {
        memcpy(pinfeed_pinned_data(pinned), "world", 5);
        status = pinfeed_buffer_upload(buffer, 6, pinfeed_pinned_data(pinned), 5, &event, &error);
    }
    if (status == PINFEED_OK)
        status = pinfeed_buffer_read(buffer, 1, seen, 10, &error);
    pinfeed_buffer_release(buffer);
    if (status == PINFEED_OK)
        status = pinfeed_event_wait(event, PINFEED_FOREVER, &error);
    pinfeed_pinned_destroy(pinned);
    pinfeed_event_destroy(event);
    return status == PINFEED_OK && strcmp(seen, "ello world") != 0 ? PINFEED_ERROR_DATA : status;
}

static pinfeed_buffer *make_buffer(const char *string, size_t bytes) {
    pinfeed_device *device;
    pinfeed_buffer *buffer;
    assert_ok(pinfeed_device_open(string, &device, &error));
    assert_ok(pinfeed_buffer_create(device, bytes, &buffer, &error));
    pinfeed_device_release(device);
    return buffer;
}

TEST(a_host_buffer_is_its_aligned_address) {
    assert_ok(round_trip("host"));
    pinfeed_buffer *buffer = make_buffer("host", 3);
    assert_ok(pinfeed_buffer_upload(buffer, 0, "ab", 3, NULL, &error));
    assert_string_equal(pinfeed_buffer_handle(buffer), "ab");
    assert_int_equal((uintptr_t)pinfeed_buffer_handle(buffer) % 64, 0);
    pinfeed_buffer_release(buffer);
}

TEST(each_failing_call_is_an_error_and_leaks_nothing) {
    mock_reset();
    assert_ok(round_trip("mock"));
    for (int call = mock.calls; call > 0; call--) {
        mock_reset();
        mock.fail_call = call;
        assert_fails(round_trip("mock"), PINFEED_ERROR_DEVICE, "injected");
        assert_int_equal(mock.objects, 0);
    }
}

TEST(ranges_and_limits_are_checked) {
    mock_reset();
    mock.devices[0].max_buffer_bytes = 1024;
    pinfeed_buffer *buffer = make_buffer("mock", 4);
    char data[8] = "";
    assert_fails(pinfeed_buffer_upload(buffer, 1, data, 4, NULL, &error), PINFEED_ERROR_ARGUMENT,
                 "do not fit");
    assert_fails(pinfeed_buffer_read(buffer, SIZE_MAX, data, 2, &error), PINFEED_ERROR_ARGUMENT,
                 "do not fit");
    assert_ok(pinfeed_buffer_upload(buffer, 4, NULL, 0, NULL, &error));
    pinfeed_buffer_release(buffer);

    pinfeed_device *device;
    assert_ok(pinfeed_device_open("mock", &device, &error));
    assert_fails(pinfeed_buffer_create(device, 1025, &buffer, &error), PINFEED_ERROR_MEMORY,
                 "limit is 1.0 KiB");
    pinfeed_device_release(device);
}

static void *finish_soon(void *unused) {
    usleep(20000);
    mock_finish_write(PINFEED_OK);
    return unused;
}

TEST(waiting_sleeps_with_or_without_a_callback) {
    for (int misses = 0; misses < 2; misses++) {
        mock_reset();
        mock.holds_writes = true;
        mock.misses_wakers = misses;
        pinfeed_buffer *buffer = make_buffer("mock", 1);
        pinfeed_event *event;
        assert_ok(pinfeed_buffer_upload(buffer, 0, "x", 1, &event, &error));
        assert_int_equal(pinfeed_event_wait(event, 0, &error), PINFEED_TIMEOUT);
        mock.entries = 0;
        assert_int_equal(pinfeed_event_wait(event, 20, &error), PINFEED_TIMEOUT);
        assert_in_range(mock.entries, 1, 20);

        pthread_t thread;
        require(pthread_create(&thread, NULL, finish_soon, NULL) == 0);
        assert_ok(pinfeed_event_wait(event, PINFEED_FOREVER, &error));
        pthread_join(thread, NULL);
        pinfeed_event_destroy(event);
        pinfeed_buffer_release(buffer);
    }
}

TEST(a_buffer_outlives_its_upload) {
    mock_reset();
    mock.holds_writes = true;
    pinfeed_buffer *buffer = make_buffer("mock", 1);
    pinfeed_event *event;
    assert_ok(pinfeed_buffer_upload(buffer, 0, "x", 1, &event, &error));
    pthread_t thread;
    require(pthread_create(&thread, NULL, finish_soon, NULL) == 0);
    pinfeed_buffer_release(buffer);
    assert_ok(pinfeed_event_wait(event, 0, &error));
    pthread_join(thread, NULL);
    pinfeed_event_destroy(event);
    assert_int_equal(mock.objects, 0);
}

TEST(a_failed_upload_fails_the_read) {
    mock_reset();
    mock.holds_writes = true;
    pinfeed_buffer *buffer = make_buffer("mock", 1);
    pinfeed_event *event;
    assert_ok(pinfeed_buffer_upload(buffer, 0, "x", 1, &event, &error));
    mock_finish_write(PINFEED_ERROR_DEVICE);
    assert_fails(pinfeed_event_wait(event, PINFEED_FOREVER, &error), PINFEED_ERROR_DEVICE,
                 "gave no reason");
    pinfeed_event_destroy(event);
    char byte;
    assert_int_equal(pinfeed_buffer_read(buffer, 0, &byte, 1, &error), PINFEED_ERROR_DEVICE);
    pinfeed_buffer_release(buffer);
    assert_int_equal(mock.objects, 0);
}

static void *open_and_close(void *failures) {
    for (int i = 0; i < 2000; i++) {
        pinfeed_device *device;
        *(atomic_int *)failures += pinfeed_device_open("mock", &device, NULL) != PINFEED_OK;
        pinfeed_device_release(device);
    }
    return NULL;
}

TEST(threads_open_and_release_one_device) {
    mock_reset();
    atomic_int failures = 0;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        require(pthread_create(&threads[i], NULL, open_and_close, &failures) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    assert_int_equal(mock.objects, 0);
}

static bool behaves_after_fork(pinfeed_buffer *buffer, pinfeed_event *event) {
    pinfeed_device *device;
    char byte;
    mock.entries = 0;
    bool refused = pinfeed_buffer_read(buffer, 0, &byte, 1, NULL) == PINFEED_ERROR_USAGE &&
                   pinfeed_buffer_upload(buffer, 0, "y", 1, NULL, NULL) == PINFEED_ERROR_USAGE &&
                   pinfeed_event_wait(event, 0, NULL) == PINFEED_ERROR_USAGE &&
                   pinfeed_device_open("mock", &device, &error) == PINFEED_ERROR_USAGE &&
                   strstr(error.message, "fork");
    pinfeed_event_destroy(event);
    pinfeed_buffer_release(buffer);
    return refused && mock.entries == 0 && round_trip("host") == PINFEED_OK;
}

TEST(a_child_touches_no_driver) {
    mock_reset();
    pinfeed_buffer *buffer = make_buffer("mock", 1);
    pinfeed_event *event;
    assert_ok(pinfeed_buffer_upload(buffer, 0, "x", 1, &event, &error));
    pid_t child = fork();
    if (child == 0)
        _exit(behaves_after_fork(buffer, event) ? 0 : 1);
    int status = -1;
    require(child > 0 && waitpid(child, &status, 0) == child);
    assert_int_equal(status, 0);
    assert_ok(pinfeed_event_wait(event, 0, &error));
    pinfeed_event_destroy(event);
    pinfeed_buffer_release(buffer);
}

int main(void) {
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    if (pinfeed_backend_register(&mock_backend, NULL) != PINFEED_OK)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_buffer_is_its_aligned_address),
        cmocka_unit_test(each_failing_call_is_an_error_and_leaks_nothing),
        cmocka_unit_test(ranges_and_limits_are_checked),
        cmocka_unit_test(waiting_sleeps_with_or_without_a_callback),
        cmocka_unit_test(a_buffer_outlives_its_upload),
        cmocka_unit_test(a_failed_upload_fails_the_read),
        cmocka_unit_test(threads_open_and_release_one_device),
        cmocka_unit_test(a_child_touches_no_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
