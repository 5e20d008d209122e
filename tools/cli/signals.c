#include "signals.h"

#include "clock.h"
#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Launchers often send one signal twice. Only a repeat later than this means "now". */
enum { REPEAT_MS = 2000, FAULT_GRACE_MS = 3000 };

static pinfeed_loader *_Atomic attached;
static atomic_int cancelling;
static atomic_int wanted_status;
static atomic_llong first_signal_ms;
static atomic_bool faulted;
static const char *_Atomic rename_from;
static const char *_Atomic rename_to;

void signals_say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return;
}

static bool cancel_attached(int status) {
    int none = 0;
    cancelling++;
    pinfeed_loader *loader = attached;
    if (loader) {
        atomic_compare_exchange_strong(&wanted_status, &none, status);
        pinfeed_loader_cancel(loader);
    }
    cancelling--;
    return loader != NULL;
}

static void on_stop(int number) {
    int saved = errno;
    long long now = 1 + (long long)(clock_seconds() * 1000);
    long long first = 0;
    bool repeated = !atomic_compare_exchange_strong(&first_signal_ms, &first, now);
    if (repeated ? now - first > REPEAT_MS : !cancel_attached(EXIT_SIGNALLED + number)) {
        const char *from = rename_from;
        if (from)
            rename(from, rename_to);
        signals_say(number == SIGINT ? "pinfeed: stopped by SIGINT\n"
                                     : "pinfeed: stopped by SIGTERM\n");
        _exit(EXIT_SIGNALLED + number);
    }
    errno = saved;
}

/* The library holds signals back from a thread that is starting a driver, and a driver can hang
 * there. Until a loader is attached, this thread takes them instead. */
static pthread_t listener;
static bool listening;

static void *listen_for_stop(void *unused) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    for (siginfo_t about;;) {
        if (sigwaitinfo(&stops, &about) < 0)
            continue;
        if (about.si_pid == getpid())
            return unused;
        on_stop(about.si_signo);
    }
}

static void start_listening(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    listening = pthread_create(&listener, NULL, listen_for_stop, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void signals_stop_listening(void) {
    /* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread,cert-pos44-c): it waits for this one */
    if (listening && pthread_kill(listener, SIGTERM) == 0)
        pthread_join(listener, NULL);
    listening = false;
}

static const char *scan_address(const char *text, uintptr_t *address) {
    for (*address = 0; *text && *text != '-' && *text != ' '; text++)
        *address = *address << 4 | (uintptr_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return *text ? text + 1 : text;
}

/* The path that /proc/self/maps gives for an address, in a static buffer; or NULL. */
static const char *find_mapped_file(uintptr_t address) {
    static char line[PATH_MAX + 128];
    const char *path = NULL;
    size_t used = 0;
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return NULL;
    for (char byte; !path && read(maps, &byte, 1) == 1;) {
        if (byte != '\n') {
            if (used < sizeof line - 1)
                line[used++] = byte >= ' ' && byte <= '~' ? byte : '?';
            continue;
        }
        line[used] = '\0';
        used = 0;
        uintptr_t start;
        uintptr_t end;
        scan_address(scan_address(line, &start), &end);
        if (address >= start && address < end)
            path = strchr(line, '/');
    }
    close(maps);
    return path;
}

static void on_bus_error(int number, siginfo_t *about, void *context) {
    (void)context;
    if (about->si_code != BUS_ADRERR) { /* not a file's doing */
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    bool on_main_thread = syscall(SYS_gettid) == getpid();
    if (!atomic_exchange(&faulted, true)) {
        const char *path = find_mapped_file((uintptr_t)about->si_addr);
        signals_say("pinfeed: ");
        signals_say(path ? path : "a mapped file");
        signals_say(
            " was truncated or became unreadable while in use (SIGBUS); restore it and run again, "
            "with --io read if it may change\n");
        if (on_main_thread || !cancel_attached(EXIT_FAILURE))
            _exit(EXIT_FAILURE);
    }
    /* This thread cannot go on. The main thread finishes its batch, saves the state and exits,
     * unless it needs a lock that this one holds. */
    for (int waited = 0; waited < FAULT_GRACE_MS; waited += 100)
        poll(NULL, 0, 100);
    _exit(EXIT_FAILURE);
}

void signals_ignore_write_failures(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_install(void) {
    struct sigaction stop = {.sa_handler = on_stop, .sa_flags = SA_RESTART};
    sigemptyset(&stop.sa_mask);
    sigaddset(&stop.sa_mask, SIGINT);
    sigaddset(&stop.sa_mask, SIGTERM);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    struct sigaction fault = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigemptyset(&fault.sa_mask);
    sigaction(SIGBUS, &fault, NULL);
    start_listening();
}

void signals_rename_on_exit(const char *from, const char *to) {
    rename_to = to;
    rename_from = from;
}

void signals_attach(pinfeed_loader *loader) {
    attached = loader;
    rename_from = NULL;
    signals_stop_listening();
}

void signals_detach(void) {
    attached = NULL;
    rename_from = NULL;
    while (cancelling > 0) /* a handler on one of the driver's threads */
        poll(NULL, 0, 1);
}

int signals_status(void) {
    return atomic_load_explicit(&wanted_status, memory_order_relaxed);
}

bool signals_thread_is_lost(void) {
    return faulted;
}
