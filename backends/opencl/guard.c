#include "guard.h"

#include "signals.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_PATIENCE_SECONDS = 30 };

/* It checks errors, so that exit() on the thread that holds it does not wait. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_bool driver_started;
static atomic_bool forked;

/* Under the lock. */
static bool exiting;
static pthread_t exiting_thread;

static void wait_before_exit(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_SECONDS;
    if (forked || pthread_mutex_timedlock(&lock, &deadline) != 0)
        return;
    exiting = true;
    exiting_thread = pthread_self();
    pthread_mutex_unlock(&lock);
}

static void wait_before_main_thread_ends(void *unused) {
    (void)unused;
    wait_before_exit();
}

static void note_fork(void) {
    forked = driver_started;
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

/* A compiler registers destructors as it works, and exit() runs those before any older atexit()
 * handler. Only the exiting thread's own destructors come earlier still. */
__attribute__((constructor)) static void watch_process(void) {
    int (*at_thread_exit)(void (*)(void *), void *, void *);
    *(void **)&at_thread_exit = dlsym(RTLD_DEFAULT, "__cxa_thread_atexit_impl");
    if (at_thread_exit && syscall(SYS_gettid) == getpid())
        at_thread_exit(wait_before_main_thread_ends, NULL, &lock);
    pthread_atfork(NULL, NULL, note_fork);
}

pinfeed_status pf_cl_guard_enter(pinfeed_error *error) {
    PF_CL_TRY(pf_cl_check_process(error));
    pthread_mutex_lock(&lock);
    if (exiting && !pthread_equal(exiting_thread, pthread_self())) {
        pthread_mutex_unlock(&lock);
        return PF_CL_FAIL(error, PINFEED_ERROR_USAGE, "the process is exiting");
    }
    pf_cl_save_signals();
    return PINFEED_OK;
}

void pf_cl_guard_leave(void) {
    /* For exit() on other threads. The first few uses load drivers and run their compilers. */
    static int registrations_left = 8;
    if (registrations_left > 0 && driver_started && atexit(wait_before_exit) == 0)
        registrations_left--;
    pf_cl_restore_signals();
    pthread_mutex_unlock(&lock);
}

void pf_cl_note_driver_start(void) {
    driver_started = true;
}

bool pf_cl_forked(void) {
    return forked;
}

pinfeed_status pf_cl_check_process(pinfeed_error *error) {
    if (!forked)
        return PINFEED_OK;
    return PF_CL_FAIL(error, PINFEED_ERROR_USAGE,
                      "OpenCL cannot be used after fork(), since the parent process had started "
                      "it; fork before opening a device, or start a new program (\"spawn\")");
}
