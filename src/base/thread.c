#include "base/thread.h"

#include "base/error.h"
#include "base/util.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Atomic uint32_t generation = 1;
static pf_notifier notifiers[256];
static _Atomic uint32_t notifiers_lent;

uint64_t pf_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * PF_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t pf_deadline(int64_t timeout_ms) {
    if (timeout_ms < 0 || timeout_ms > INT64_MAX / (int64_t)PF_MILLISECOND)
        return PF_NEVER;
    return pf_now() + (uint64_t)timeout_ms * PF_MILLISECOND;
}

pinfeed_status pf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument, pinfeed_error *error) {
    /* A blocked fault would kill the process without running the program's handler. */
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < PF_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        pf_error_set_errno(error, PINFEED_ERROR_SYSTEM, code, "cannot start the thread %s", name);
        pf_error_append(error, "; use fewer `workers`, or raise the process limit");
        return PINFEED_ERROR_SYSTEM;
    }
    pthread_setname_np(*thread, name);
    return PINFEED_OK;
}

static _Thread_local const atomic_bool *waits_end;

void pf_end_waits_on(const atomic_bool *flag) {
    waits_end = flag;
}

bool pf_waits_must_end(void) {
    return waits_end && *waits_end;
}

static pthread_mutex_t library_locks[PF_LIBRARY_LOCKS] = {
    PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void lock_libraries(void) {
    for (size_t i = 0; i < PF_LIBRARY_LOCKS; i++)
        pthread_mutex_lock(&library_locks[i]);
}

static void unlock_libraries(void) {
    for (size_t i = 0; i < PF_LIBRARY_LOCKS; i++)
        pthread_mutex_unlock(&library_locks[i]);
}

static void note_fork(void) {
    unlock_libraries();
    generation++;
}

static void wake(pinfeed_waker *waker) {
    pf_notifier *notifier = (pf_notifier *)waker;
    notifier->callbacks++;
    pf_notify(notifier);
}

static void set_up(void) {
    pthread_atfork(lock_libraries, unlock_libraries, note_fork);
    for (size_t i = 0; i < PF_COUNT(notifiers); i++)
        notifiers[i].waker.wake = wake;
}

void pf_lock_library(pf_library_lock lock) {
    pthread_once(&once, set_up);
    pthread_mutex_lock(&library_locks[lock]);
}

void pf_unlock_library(pf_library_lock lock) {
    pthread_mutex_unlock(&library_locks[lock]);
}

uint32_t pf_process_generation(void) {
    pthread_once(&once, set_up);
    return generation;
}

pf_notifier *pf_notifier_borrow(void) {
    pthread_once(&once, set_up);
    pf_notifier *notifier = &notifiers[notifiers_lent++ % PF_COUNT(notifiers)];
    notifier->callbacks_asked = notifier->callbacks;
    return notifier;
}

void pf_notify(pf_notifier *notifier) {
    notifier->count++;
    if (notifier->sleepers) {
        int saved = errno;
        syscall(SYS_futex, &notifier->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
        errno = saved;
    }
}

uint32_t pf_notifier_count(pf_notifier *notifier) {
    return notifier->count;
}

void pf_notifier_wait(pf_notifier *notifier, uint32_t seen, uint64_t deadline) {
    struct timespec until = {(time_t)(deadline / PF_SECOND), (long)(deadline % PF_SECOND)};
    notifier->sleepers++;
    syscall(SYS_futex, &notifier->count, FUTEX_WAIT_BITSET_PRIVATE, seen,
            deadline == PF_NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
    notifier->sleepers--;
}
