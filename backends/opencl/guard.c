#include "guard.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CLASSIC_SIGNALS = 32, EXIT_PATIENCE_SECONDS = 30 };

/* It checks errors, so that exit() on the thread that holds it does not wait. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_bool driver_started;
static atomic_bool forked;

/* Under the lock. */
static bool exiting;
static pthread_t exiting_thread;
static struct {
    struct sigaction actions[CLASSIC_SIGNALS];
    stack_t stack;
    sigset_t mask;
    size_t libraries;
} before;

typedef struct library_search {
    uintptr_t address;
    size_t position; /* in load order */
    const char *path;
} library_search;

static int visit_library(struct dl_phdr_info *library, size_t size, void *argument) {
    (void)size;
    library_search *search = argument;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - (library->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            search->path = library->dlpi_name;
            return 1;
        }
    }
    search->position++;
    return 0;
}

/* With no library at the address, the path is NULL and the position counts them all. */
static library_search find_library(uintptr_t address) {
    library_search search = {.address = address};
    dl_iterate_phdr(visit_library, &search);
    return search;
}

/* Another thread of the program's may set a handler while we are in the guard, and that one must
 * stay. A driver's lies in a library that has just been loaded, or in a known one. */
static bool is_drivers(const struct sigaction *action) {
    static const char *const names[] = {"llvm", "clang", "pocl", "opencl", "intelocl", "oclgrind"};
    library_search found = find_library((uintptr_t)action->sa_handler);
    if (!found.path)
        return false;
    if (found.position >= before.libraries)
        return true;
    const char *slash = strrchr(found.path, '/');
    for (size_t i = 0; i < PF_CL_COUNT(names); i++)
        if (strcasestr(slash ? slash : found.path, names[i]))
            return true;
    return false;
}

static bool is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS || number == SIGABRT || number == SIGPROF;
}

static void save_signals(void) {
    /* Signals that the program handles wait until its handlers are back. */
    sigset_t handled;
    sigemptyset(&handled);
    for (int number = 1; number < CLASSIC_SIGNALS; number++) {
        sigaction(number, NULL, &before.actions[number]);
        if (before.actions[number].sa_handler != SIG_DFL && !is_fault(number))
            sigaddset(&handled, number);
    }
    pthread_sigmask(SIG_BLOCK, &handled, &before.mask);
    sigaltstack(NULL, &before.stack);
    before.libraries = find_library(0).position;
}

static void restore_signals(void) {
    for (int number = 1; number < CLASSIC_SIGNALS; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != before.actions[number].sa_handler && is_drivers(&now))
            sigaction(number, &before.actions[number], NULL);
    }
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp != before.stack.ss_sp)
        sigaltstack(&before.stack, NULL);
    pthread_sigmask(SIG_SETMASK, &before.mask, NULL);
}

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
    if (at_thread_exit && gettid() == getpid())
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
    save_signals();
    return PINFEED_OK;
}

void pf_cl_guard_leave(void) {
    /* For exit() on other threads. The first few uses load drivers and run their compilers. */
    static int registrations_left = 8;
    if (registrations_left > 0 && driver_started && atexit(wait_before_exit) == 0)
        registrations_left--;
    restore_signals();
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
