/* What the backend does to its process, and how it explains a missing device. A driver starts only
 * once, so each scenario runs in a child, and this process never starts one. */
#include "../../backends/opencl/api.h"

#include "fixture.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static int status_of(pid_t child) {
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

typedef struct scenario {
    void (*run)(void);
} scenario;

static void in_a_child(void **state) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        /* Failures must end the child, not jump back into its copy of CMocka's runner. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGSEGV, SIG_DFL);
        alarm(100);
        ((scenario *)*state)->run();
        exit(EXIT_SUCCESS);
    }
    int status = status_of(child);
    if (status == EXIT_SKIPPED)
        skip();
    assert_int_equal(status, EXIT_SUCCESS);
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, in_a_child, NULL, NULL, &(scenario) {                                               \
            name                                                                                   \
        }                                                                                          \
    }

static void assert_only_the_host_works(const char *explanation) {
    pinfeed_device *device;
    assert_fails(pinfeed_device_open("opencl", &device, &error), PINFEED_ERROR_DEVICE, explanation);
    assert_ok(pinfeed_device_open("auto", &device, &error));
    assert_string_equal(pinfeed_device_get_info(device)->backend, "host");
    pinfeed_device_release(device);
}

static void no_loader(void) {
    setenv("PINFEED_OPENCL_LIBRARY", "/nonexistent/libOpenCL.so.1", 1);
    assert_only_the_host_works("install ocl-icd-libopencl1");
}

static void a_library_that_is_no_loader(void) {
    setenv("PINFEED_OPENCL_LIBRARY", "libm.so.6", 1);
    assert_only_the_host_works("libm.so.6 has no clGetPlatformIDs");
}

static void skip_without_a_loader(void) {
    if (!dlopen("libOpenCL.so.1", RTLD_LAZY))
        exit(EXIT_SKIPPED);
}

static void no_driver(void) {
    setenv("OCL_ICD_VENDORS", "/nonexistent/", 1);
    skip_without_a_loader();
    assert_only_the_host_works("no OpenCL driver (ICD) could be loaded from OCL_ICD_VENDORS");
}

static void pocl_without_a_cache(void) {
    if (getenv("OCL_ICD_VENDORS") || access("/etc/OpenCL/vendors/pocl.icd", R_OK) != 0)
        exit(EXIT_SKIPPED);
    setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
    setenv("POCL_CACHE_DIR", "/dev/null/cache", 1);
    assert_only_the_host_works("set POCL_CACHE_DIR");
}

static void the_host_loads_no_loader(void) {
    pinfeed_device *device;
    assert_ok(pinfeed_device_open("host", &device, &error));
    assert_null(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD));
    pinfeed_device_release(device);
}

static const pinfeed_plan plan = {.struct_size = sizeof plan,
                                  .input_dtype = PINFEED_UINT8,
                                  .output_dtype = PINFEED_FLOAT32,
                                  .height = 1,
                                  .width = 1,
                                  .channels = 1};

static pinfeed_status build_a_kernel(const fixture *cl) {
    void *prepared;
    pinfeed_status status = cl->backend->prepare_plan(cl->handle, &plan, &prepared, &error);
    if (status == PINFEED_OK)
        cl->backend->destroy_plan(cl->handle, prepared);
    return status;
}

static void without_a_linker_plans_do_not_abort(void) {
    setenv("PATH", "/nonexistent", 1);
    fixture cl = fixture_open();
    pinfeed_status status = build_a_kernel(&cl);
    assert_true(status == PINFEED_OK || strstr(error.message, "install binutils"));
    fixture_close(&cl);
}

static volatile sig_atomic_t signals_handled;

static void count_signal(int number) {
    (void)number;
    signals_handled++;
}

static void signal_handling_stays_as_it_was(void) {
    struct sigaction before[32], after;
    stack_t stack_before, stack_after;
    sigset_t mask;
    signal(SIGTERM, count_signal);
    signal(SIGUSR1, count_signal);
    signal(SIGHUP, SIG_IGN);
    for (int number = 1; number < 32; number++)
        sigaction(number, NULL, &before[number]);
    sigaltstack(NULL, &stack_before);

    fixture cl = fixture_open();
    assert_ok(build_a_kernel(&cl));
    for (int number = 1; number < 32; number++)
        if (sigaction(number, NULL, &after) == 0 && after.sa_handler != before[number].sa_handler)
            fail_now("the handler of %s has changed", strsignal(number));
    sigaltstack(NULL, &stack_after);
    assert_ptr_equal(stack_after.ss_sp, stack_before.ss_sp);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    assert_false(sigismember(&mask, SIGTERM));
    raise(SIGUSR1);
    assert_int_equal(signals_handled, 1);
    fixture_close(&cl);
}

static sem_t build_began, build_may_end;
static atomic_bool building;

/* As LLVM's destructors would crash a compiler that is still at work. */
static void tear_the_compiler_down(void) {
    if (building)
        abort();
}

static cl_int held_build(cl_program program, cl_uint count, const cl_device_id *devices,
                         const char *options, void (*notify)(cl_program, void *), void *user) {
    (void)program, (void)count, (void)devices, (void)options, (void)notify, (void)user;
    building = true;
    sem_post(&build_began);
    sem_wait(&build_may_end);
    building = false;
    return CL_BUILD_PROGRAM_FAILURE;
}

static void *build_in_background(void *cl) {
    build_a_kernel(cl);
    return NULL;
}

/* Returns once the build is under way. It lasts until build_may_end is posted. */
static pthread_t start_a_held_build(fixture *cl) {
    pthread_t thread;
    require(sem_init(&build_began, 0, 0) == 0 && sem_init(&build_may_end, 0, 0) == 0);
    *cl = fixture_open();
    pf_cl.BuildProgram = held_build;
    require(pthread_create(&thread, NULL, build_in_background, cl) == 0);
    sem_wait(&build_began);
    return thread;
}

static void a_handler_set_during_a_build_stays(void) {
    fixture cl;
    pthread_t builder = start_a_held_build(&cl);
    signal(SIGTERM, count_signal);
    sem_post(&build_may_end);
    pthread_join(builder, NULL);
    raise(SIGTERM);
    assert_int_equal(signals_handled, 1);
    fixture_close(&cl);
}

/* An exit that does not wait is over long before this. */
static void *end_the_build_later(void *unused) {
    usleep(300000);
    sem_post(&build_may_end);
    return unused;
}

static void *exit_now(void *unused) {
    (void)unused;
    exit(EXIT_SUCCESS);
}

static void start_a_slow_build(void) {
    static fixture cl;
    pthread_t ender;
    pthread_detach(start_a_held_build(&cl));
    require(pthread_create(&ender, NULL, end_the_build_later, NULL) == 0);
    pthread_detach(ender);
}

/* Even for a destructor that the build itself has registered. */
static void exit_waits_for_a_build(void) {
    start_a_slow_build();
    require(atexit(tear_the_compiler_down) == 0);
}

static void exit_on_another_thread_waits_for_a_build(void) {
    pthread_t thread;
    require(atexit(tear_the_compiler_down) == 0);
    start_a_slow_build();
    require(pthread_create(&thread, NULL, exit_now, NULL) == 0);
    pthread_join(thread, NULL);
}

static void a_forked_child_is_refused(void) {
    fixture cl = fixture_open();
    pid_t child = fork();
    if (child == 0) {
        pinfeed_device *device;
        void *buffer;
        alarm(20);
        assert_true(pinfeed_device_open("opencl", &device, &error) < 0);
        assert_non_null(strstr(error.message, "fork()"));
        assert_fails(cl.backend->alloc_buffer(cl.handle, 64, &buffer, &error), PINFEED_ERROR_USAGE,
                     "fork()");
        assert_fails(build_a_kernel(&cl), PINFEED_ERROR_USAGE, "fork()");
        fixture_close(&cl);
        assert_ok(pinfeed_device_open("host", &device, &error));
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(status_of(child), EXIT_SUCCESS);
    assert_ok(build_a_kernel(&cl));
    fixture_close(&cl);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(no_loader),
        SCENARIO(a_library_that_is_no_loader),
        SCENARIO(no_driver),
        SCENARIO(pocl_without_a_cache),
        SCENARIO(the_host_loads_no_loader),
        SCENARIO(without_a_linker_plans_do_not_abort),
        SCENARIO(signal_handling_stays_as_it_was),
        SCENARIO(a_handler_set_during_a_build_stays),
        SCENARIO(exit_waits_for_a_build),
        SCENARIO(exit_on_another_thread_waits_for_a_build),
        SCENARIO(a_forked_child_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
