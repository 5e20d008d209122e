/* exit() with a live loader on $PINFEED_DEVICE, each time in a child. */
#include "fixture.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static pinfeed_loader *loader;
static behaviour how = {.sleep_us = 1000};

/* Registered before the loader starts, so it runs after the loader's, as a driver's does. */
static void expect_a_halted_loader(void) {
    int64_t reads = how.reads;
    sleep_ms(50);
    pinfeed_batch *batch;
    bool refused = pinfeed_loader_next_within(loader, 0, &batch, &error) == PINFEED_ERROR_USAGE &&
                   strstr(error.message, "exiting");
    _exit(refused && how.reads == reads ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void exit_in_mid_epoch(bool stuck) {
    /* Failures must end the child, not jump back into its copy of CMocka's runner. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    alarm(100);
    open_test_device();
    require(atexit(expect_a_halted_loader) == 0);
    loader = make_loader(callback_source(4096, &how),
                         PINFEED_LOADER_OPTIONS(.batch_size = 32, .workers = 2, .prefetch = 60));
    next_batch(loader);
    how.blocked = stuck;
    sleep_ms(20);
    exit(EXIT_FAILURE);
}

static void expect_a_clean_exit(bool stuck) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        exit_in_mid_epoch(stuck);
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
        exit(EXIT_SKIPPED);
    assert_int_equal(status, 0);
}

TEST(workers_stop_before_earlier_exit_handlers_run) {
    expect_a_clean_exit(false);
}

TEST(a_worker_that_is_stuck_in_a_callback_does_not_hold_exit_up) {
    expect_a_clean_exit(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_stop_before_earlier_exit_handlers_run),
        cmocka_unit_test(a_worker_that_is_stuck_in_a_callback_does_not_hold_exit_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
