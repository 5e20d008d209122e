#include "support/check.h"

#include "base/thread.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <simdevice.h>
#include <unistd.h>

#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

enum { BYTES = 4096, DEVICE_PCI_BUS_INFO = 0x410F, DEVICE_SVM_CAPABILITIES = 0x1053 };

static const pinfeed_simdevice *sim;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;
static uint8_t host[BYTES];

static void configure(const char *settings) {
    require(sim->configure(settings));
}

static cl_event start_write(uint8_t value) {
    cl_event event;
    memset(host, value, BYTES);
    assert_cl(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, &event));
    return event;
}

static cl_int status_of(cl_event event) {
    cl_int status;
    assert_cl(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* Waits, releases the event and returns its last status. */
static cl_int finish(cl_event event) {
    cl_int waited = clWaitForEvents(1, &event), status = status_of(event);
    assert_int_equal(waited, status ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
    assert_cl(clReleaseEvent(event));
    return status;
}

static int bytes_that_hold(uint8_t value) {
    uint8_t back[BYTES];
    assert_cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, back, 0, NULL, NULL));
    int count = 0;
    for (size_t i = 0; i < BYTES; i++)
        count += back[i] == value;
    return count;
}

static uint64_t device_number(cl_device_info name) {
    uint64_t value = 0;
    assert_cl(clGetDeviceInfo(device, name, sizeof value, &value, NULL));
    return value;
}

TEST(looks_like_a_discrete_gpu) {
    configure("pci=0002:0b:1f.3,max_alloc=1M");
    char text[8192];
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof text, text, NULL));
    assert_non_null(strstr(text, "simdevice"));
    assert_int_equal(device_number(CL_DEVICE_TYPE), CL_DEVICE_TYPE_GPU);
    assert_int_equal(device_number(CL_DEVICE_HOST_UNIFIED_MEMORY), CL_FALSE);
    assert_int_equal(device_number(DEVICE_SVM_CAPABILITIES), 0);
    assert_int_equal(device_number(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 1 << 20);
    cl_uint address[4], count;
    assert_cl(clGetDeviceInfo(device, DEVICE_PCI_BUS_INFO, sizeof address, address, NULL));
    assert_memory_equal(address, ((cl_uint[]){2, 0x0b, 0x1f, 3}), sizeof address);
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    assert_non_null(strstr(text, "cl_khr_pci_bus_info"));
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &count),
                     CL_DEVICE_NOT_FOUND);

    configure("pci=none,unified=1");
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    assert_null(strstr(text, "cl_khr_pci_bus_info"));
    assert_int_equal(device_number(CL_DEVICE_HOST_UNIFIED_MEMORY), CL_TRUE);
}

TEST(the_defaults_catch_early_reuse) {
    configure("");
    int caught = 0;
    for (int round = 0; round < 20; round++) {
        cl_event event = start_write(1);
        memset(host, 2, BYTES);
        assert_cl(finish(event));
        caught += bytes_that_hold(2) == BYTES;
    }
    assert_in_range(caught, 10, 20);
}

TEST(writes_take_the_bus_in_turn) {
    configure("delay_us=10000,pageable_bandwidth=200K");
    uint64_t start = pf_now();
    cl_event first = start_write(3);
    assert_cl(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    assert_true(pf_now() - start >= 50 * PF_MILLISECOND);

    cl_ulong began, ended;
    assert_cl(clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_START, 8, &began, NULL));
    assert_cl(clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_END, 8, &ended, NULL));
    assert_true(ended - began >= 19 * PF_MILLISECOND);
    assert_cl(finish(first));
    assert_int_equal(sim->count("writes"), 2);
    assert_int_equal(sim->count("blocking_writes"), 1);
    assert_int_equal(sim->count("pageable_writes"), 2);
    assert_int_equal(sim->count("written_bytes"), 2 * BYTES);
}

TEST(counts_pinned_memory_and_limits_it) {
    configure("pinned=4K,memory=8K,max_alloc=6K");
    int64_t objects = sim->count("objects");
    cl_int status;
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    void *mapped =
        clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
    require(mapped);
    assert_cl(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, mapped, 0, NULL, NULL));
    assert_int_equal(sim->count("pageable_writes"), 0);
    assert_int_equal(sim->count("pinned_bytes"), BYTES);
    assert_int_equal(sim->count("objects"), objects + 1);

    assert_null(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 1, NULL, &status));
    assert_int_equal(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_null(clCreateBuffer(context, 0, BYTES + 1, NULL, &status));
    assert_int_equal(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_null(clCreateBuffer(context, 0, 7000, NULL, &status));
    assert_int_equal(status, CL_INVALID_BUFFER_SIZE);

    assert_cl(clEnqueueUnmapMemObject(queue, pinned, mapped, 0, NULL, NULL));
    assert_cl(clFinish(queue));
    assert_cl(clRetainMemObject(pinned));
    assert_cl(clReleaseMemObject(pinned));
    assert_int_equal(sim->count("objects"), objects + 1);
    assert_cl(clReleaseMemObject(pinned));
    assert_int_equal(sim->count("objects"), objects);
    assert_int_equal(sim->count("pinned_bytes"), 0);
}

TEST(chosen_calls_fail_once_or_lastingly) {
    configure("fail_call=clFlush:2,error=-6");
    assert_cl(clFlush(queue));
    assert_cl(clFinish(queue));
    assert_int_equal(clFlush(queue), CL_OUT_OF_HOST_MEMORY);
    assert_cl(clFlush(queue));
    assert_int_equal(sim->count("clFlush"), 3);
    assert_int_equal(sim->count("calls"), 4);
    assert_int_equal(sim->count("faults"), 1);

    configure("fail_call=any:2+");
    assert_cl(clFlush(queue));
    assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);
    assert_null(clCreateBuffer(context, 0, 1, NULL, NULL));
}

static void record_status(cl_event event, cl_int status, void *heard) {
    (void)event;
    atomic_store((atomic_int *)heard, status);
}

TEST(a_failed_write_does_nothing_and_fails_its_dependants) {
    configure("fail_write=2");
    assert_cl(finish(start_write(4)));
    cl_event failed = start_write(5), dependant;
    static atomic_int heard = CL_QUEUED;
    assert_cl(clSetEventCallback(failed, CL_COMPLETE, record_status, &heard));
    assert_cl(clEnqueueMarkerWithWaitList(queue, 1, &failed, &dependant));
    assert_int_equal(finish(failed), CL_OUT_OF_RESOURCES);
    assert_int_equal(finish(dependant), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(bytes_that_hold(4), BYTES);
    while (heard == CL_QUEUED)
        usleep(1000);
    assert_int_equal(heard, CL_OUT_OF_RESOURCES);
    assert_cl(finish(start_write(6)));
}

TEST(a_stalled_write_waits_for_new_settings) {
    configure("stall_write=1,delay_us=0");
    cl_event event = start_write(7);
    usleep(20000);
    assert_true(status_of(event) > CL_COMPLETE);
    configure("");
    assert_int_equal(finish(event), CL_OUT_OF_RESOURCES);
}

TEST(a_lost_device_refuses_all_work) {
    configure("lose_after=1");
    assert_cl(finish(start_write(8)));
    assert_int_equal(finish(start_write(9)), CL_OUT_OF_RESOURCES);
    assert_int_equal(clFlush(queue), CL_OUT_OF_RESOURCES);
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, host, 0, NULL, NULL),
                     CL_OUT_OF_RESOURCES);
}

TEST(defects_do_what_they_say) {
    configure("corrupt_write=1");
    assert_cl(finish(start_write(10)));
    assert_int_equal(bytes_that_hold(10), BYTES - 1);

    static const char *const complete_at_once[] = {"early_write=1,delay_us=20000",
                                                   "block_write=1,delay_us=20000"};
    for (int i = 0; i < 2; i++) {
        configure(complete_at_once[i]);
        cl_event event = start_write(11 + i);
        assert_cl(status_of(event));
        assert_cl(finish(event));
        assert_int_equal(bytes_that_hold(11 + i), BYTES);
    }
}

TEST(bad_settings_change_nothing) {
    configure("max_alloc=2M");
    static const char *const bad[] = {"delay=1",      "delay_us",         "delay_us=-1",
                                      "memory=1X",    "memory=99999999T", "pci=84:00.0",
                                      "fail_write=0", "fail_call=clNope", "error=5"};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++)
        assert_false(sim->configure(bad[i]));
    assert_int_equal(device_number(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 2 << 20);
    assert_int_equal(sim->count("nothing"), -1);
}

TEST(many_writes_with_random_delays_leave_nothing_behind) {
    configure("delay_us=0,jitter_us=30");
    int64_t objects = sim->count("objects");
    const char *asked = getenv("SIMDEVICE_ROUNDS");
    long rounds = asked ? strtol(asked, NULL, 10) : 500;
    for (long round = 0; round < rounds; round++) {
        cl_event events[8];
        for (size_t i = 0; i < 8; i++)
            assert_cl(
                clEnqueueWriteBuffer(queue, buffer, CL_FALSE, i, 1, host, 0, NULL, &events[i]));
        for (size_t i = 0; i < 8; i++)
            assert_cl(finish(events[i]));
    }
    assert_int_equal(sim->count("objects"), objects);
}

static bool find_pocl(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        platform = platforms[i];
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, "Portable") &&
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            return true;
    }
    return false;
}

static int open_device(void **state) {
    (void)state;
    sim = pinfeed_simdevice_find();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    return sim && queue && buffer ? 0 : -1;
}

static int close_device(void **state) {
    (void)state;
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return sim && sim->count("objects") == 0 ? 0 : -1;
}

int main(void) {
    if (!find_pocl())
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(looks_like_a_discrete_gpu),
        cmocka_unit_test(the_defaults_catch_early_reuse),
        cmocka_unit_test(writes_take_the_bus_in_turn),
        cmocka_unit_test(counts_pinned_memory_and_limits_it),
        cmocka_unit_test(chosen_calls_fail_once_or_lastingly),
        cmocka_unit_test(a_failed_write_does_nothing_and_fails_its_dependants),
        cmocka_unit_test(a_stalled_write_waits_for_new_settings),
        cmocka_unit_test(a_lost_device_refuses_all_work),
        cmocka_unit_test(defects_do_what_they_say),
        cmocka_unit_test(bad_settings_change_nothing),
        cmocka_unit_test(many_writes_with_random_delays_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
