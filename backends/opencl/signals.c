#include "signals.h"

#include "api.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { CLASSIC_SIGNALS = 32 };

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

void pf_cl_save_signals(void) {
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

/* A driver may move shared memory on page faults, as Intel's does, and then crashes without its
 * handler. A compiler's crash reporter differs in that it takes the other fatal signals too. */
static bool reports_crashes(const struct sigaction *now) {
    return now[SIGSEGV].sa_handler == now[SIGILL].sa_handler ||
           now[SIGSEGV].sa_handler == now[SIGABRT].sa_handler;
}

/* One call can start two drivers, so LLVM's reporter may have covered a page-fault handler. Only
 * LLVM knows what it replaced. It must then register again, or it would do so at some later build,
 * outside the guard. */
static struct sigaction look_beneath_llvm(const struct sigaction *now) {
    struct sigaction beneath = before.actions[SIGSEGV];
    const char *path = find_library((uintptr_t)now[SIGSEGV].sa_handler).path;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return beneath;
    void (*unregister)(void), (*register_again)(void (*)(void));
    *(void **)&unregister = dlsym(library, "_ZN4llvm3sys18unregisterHandlersEv");
    *(void **)&register_again = dlsym(library, "_ZN4llvm3sys20SetInterruptFunctionEPFvvE");
    if (unregister && register_again) {
        struct sigaction found[CLASSIC_SIGNALS] = {0};
        unregister();
        for (int number = 1; number < CLASSIC_SIGNALS; number++)
            sigaction(number, NULL, &found[number]);
        register_again(NULL);
        for (int number = 1; number < CLASSIC_SIGNALS; number++)
            sigaction(number, &now[number], NULL);
        if (!reports_crashes(found))
            beneath = found[SIGSEGV];
    }
    dlclose(library);
    return beneath;
}

void pf_cl_restore_signals(void) {
    struct sigaction now[CLASSIC_SIGNALS] = {0};
    bool replaced[CLASSIC_SIGNALS] = {false};
    for (int number = 1; number < CLASSIC_SIGNALS; number++)
        replaced[number] = sigaction(number, NULL, &now[number]) == 0 &&
                           now[number].sa_handler != before.actions[number].sa_handler &&
                           is_drivers(&now[number]);
    bool migrates = replaced[SIGSEGV] && !reports_crashes(now);
    if (replaced[SIGSEGV] && !migrates)
        before.actions[SIGSEGV] = look_beneath_llvm(now);
    for (int number = 1; number < CLASSIC_SIGNALS; number++)
        if (replaced[number] && !(migrates && now[number].sa_handler == now[SIGSEGV].sa_handler))
            sigaction(number, &before.actions[number], NULL);
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp != before.stack.ss_sp)
        sigaltstack(&before.stack, NULL);
    pthread_sigmask(SIG_SETMASK, &before.mask, NULL);
}
