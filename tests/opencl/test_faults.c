/* Fails each OpenCL call of the backend in turn, under simdevice. */
#include "fixture.h"

#include <simdevice.h>

enum { BYTES = 256 };

static const pinfeed_backend *backend;
static const pinfeed_simdevice *simdevice;

typedef struct session {
    void *device, *queue, *pinned, *address, *input, *output, *prepared, *written, *converted;
} session;

static pinfeed_status await(const session *self, void *event) {
    pinfeed_status status;
    while ((status = backend->poll_event(self->device, event, &error)) == PINFEED_TIMEOUT)
        sched_yield();
    return status;
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if ((call) != PINFEED_OK)                                                                  \
            return false;                                                                          \
    } while (0)

static bool convert_a_row(session *self) {
    pinfeed_plan plan = {.struct_size = sizeof plan,
                         .input_dtype = PINFEED_UINT8,
                         .output_dtype = PINFEED_FLOAT32,
                         .height = 1,
                         .width = 1,
                         .channels = BYTES};
    float result[BYTES];
    TRY(backend->open_device(0, &self->device, &error));
    TRY(backend->create_queue(self->device, false, &self->queue, &error));
    TRY(backend->alloc_pinned(self->device, BYTES, &self->pinned, &self->address, &error));
    TRY(backend->alloc_buffer(self->device, BYTES, &self->input, &error));
    TRY(backend->alloc_buffer(self->device, sizeof result, &self->output, &error));
    TRY(backend->prepare_plan(self->device, &plan, &self->prepared, &error));
    memset(self->address, 7, BYTES);
    TRY(backend->write(self->device, self->queue, self->input, 0, self->address, BYTES, false,
                       &self->written, &error));
    TRY(backend->flush(self->device, self->queue, &error));
    TRY(await(self, self->written));
    pinfeed_plan_run run = {sizeof run, 1, self->input, 0, self->output, 1, 1, self->written};
    TRY(backend->run_plan(self->device, self->queue, self->prepared, &run, &self->converted,
                          &error));
    TRY(backend->read(self->device, self->queue, self->output, 0, result, sizeof result, &error));
    assert_true(result[0] == 7 && result[BYTES - 1] == 7);
    return true;
}

static void end_session(session *self) {
    void *events[] = {self->written, self->converted}, *buffers[] = {self->input, self->output};
    for (size_t i = 0; i < PF_COUNT(events); i++)
        if (events[i]) {
            await(self, events[i]);
            backend->release_event(self->device, events[i]);
        }
    for (size_t i = 0; i < PF_COUNT(buffers); i++)
        if (buffers[i])
            backend->free_buffer(self->device, buffers[i]);
    if (self->prepared)
        backend->destroy_plan(self->device, self->prepared);
    if (self->pinned)
        backend->free_pinned(self->device, self->pinned, self->address);
    if (self->queue)
        backend->destroy_queue(self->device, self->queue);
    if (self->device)
        backend->close_device(self->device);
}

TEST(each_failure_is_explained_and_leaks_nothing) {
    int64_t objects = simdevice->count("objects"), faults = 1;
    int failures = 0;
    for (int call = 1; faults > 0; call++) {
        char settings[64];
        snprintf(settings, sizeof settings, "delay_us=0,fail_call=any:%d", call);
        simdevice->configure(settings);
        session self = {0};
        error.message[0] = '\0';
        bool succeeded = convert_a_row(&self);
        assert_true(succeeded || strstr(error.message, "; "));
        failures += !succeeded;
        end_session(&self);
        assert_int_equal(simdevice->count("objects"), objects);
        faults = simdevice->count("faults");
        assert_true(faults > 0 || succeeded);
    }
    assert_true(failures > 15);
}

TEST(a_refused_build_declines_the_plan) {
    simdevice->configure("fail_call=clBuildProgram,error=-11");
    session self = {0};
    assert_false(convert_a_row(&self));
    assert_int_equal(error.status, PINFEED_ERROR_UNSUPPORTED);
    end_session(&self);
}

TEST(a_kernels_own_group_limit_is_kept) {
    simdevice->configure("kernel_group=48");
    session self = {0};
    assert_true(convert_a_row(&self));
    end_session(&self);
}

TEST(a_refused_launch_declines_the_plan) {
    simdevice->configure("fail_call=clEnqueueNDRangeKernel");
    session self = {0};
    assert_false(convert_a_row(&self));
    assert_int_equal(error.status, PINFEED_ERROR_UNSUPPORTED);
    assert_non_null(strstr(error.message, "CL_OUT_OF_RESOURCES"));
    end_session(&self);
}

TEST(a_discrete_device_is_described) {
    pinfeed_backend_device about = {.struct_size = sizeof about};
    assert_ok(backend->describe_device(0, &about, &error));
    assert_string_equal(about.pci_address, "0000:84:00.0");
    assert_int_equal(about.type, PINFEED_DEVICE_GPU);
    assert_int_equal(about.flags, PINFEED_BACKEND_DEFERS_FREE | PINFEED_BACKEND_WIDENS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_discrete_device_is_described),
        cmocka_unit_test(a_refused_build_declines_the_plan),
        cmocka_unit_test(a_kernels_own_group_limit_is_kept),
        cmocka_unit_test(a_refused_launch_declines_the_plan),
        cmocka_unit_test(each_failure_is_explained_and_leaks_nothing),
    };
    fixture cl = fixture_open();
    backend = cl.backend;
    simdevice = pinfeed_simdevice_find();
    require(simdevice);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fixture_close(&cl);
    return failures;
}
