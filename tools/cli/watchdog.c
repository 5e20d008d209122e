#include "watchdog.h"

#include "failure.h"
#include "signals.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define TICK_SECONDS 0.1
/* The library's own timeout comes first, since it can say more. */
#define GRACE_SECONDS 2.0
#define STARTING_GRACE_SECONDS 10.0
#define SIGNAL_GRACE_SECONDS 1.5
/* A driver that keeps a CPU busy, as a compiler does, gets more time. */
#define BUSY_SHARE 0.04
enum { BUSY_PATIENCE = 10 };

static double timeout;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    pinfeed_state state;
    const char *path;
    bool progressed;
} kept;

void watchdog_keep_state(const pinfeed_state *state, const char *path, bool progressed) {
    pthread_mutex_lock(&lock);
    if (path)
        kept.state = *state;
    kept.path = path;
    kept.progressed = progressed;
    pthread_mutex_unlock(&lock);
}

/* It keeps the lock, so a driver that wakes up now lets the run go no further. */
static _Noreturn void give_up(void) {
    pthread_mutex_lock(&lock);
    int stopped = signals_status();
    if (stopped > EXIT_SIGNALLED)
        complain("stopped by %s while the device's driver hangs",
                 stopped == EXIT_SIGNALLED + SIGINT ? "SIGINT" : "SIGTERM");
    else
        complain("a call into the device's driver did not complete within %.0f ms; check the "
                 "device with `pinfeed doctor`, or raise `device_timeout`",
                 timeout * 1000);
    pinfeed_error error;
    if (kept.path && (stopped || kept.progressed) &&
        pinfeed_state_save(&kept.state, kept.path, &error) != PINFEED_OK)
        _exit(fail_run("--save-state: %s", error.message));
    _exit(stopped ? stopped : EXIT_FAILURE);
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void *watch(void *unused) {
    uint64_t before = 0;
    for (double stuck = 0, since_signal = 0;;) {
        double cpu = cpu_seconds();
        poll(NULL, 0, (int)(TICK_SECONDS * 1000));
        bool starting, busy = cpu_seconds() - cpu > BUSY_SHARE * TICK_SECONDS;
        uint64_t activity = pinfeed_driver_activity(&starting);
        if (!activity || activity != before) {
            before = activity;
            stuck = since_signal = 0;
            continue;
        }
        stuck += busy ? TICK_SECONDS / BUSY_PATIENCE : TICK_SECONDS;
        since_signal += signals_status() ? TICK_SECONDS : 0;
        if (stuck > timeout + (starting ? STARTING_GRACE_SECONDS : GRACE_SECONDS) ||
            since_signal > SIGNAL_GRACE_SECONDS)
            give_up();
    }
    return unused;
}

static const int crashes[] = {SIGSEGV, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier[NSIG];

static void on_crash(int number, siginfo_t *about, void *context) {
    (void)context;
    const char *backend = pinfeed_driver_on_thread();
    if (backend) {
        signals_say("pinfeed: the backend ");
        signals_say(backend);
        signals_say(" crashed; update or remove it\n");
    }
    sigaction(number, &earlier[number], NULL);
    if (about->si_code <= 0) /* a real fault repeats by itself */
        raise(number);
}

void watchdog_name_crashes(void) {
    struct sigaction crash = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof crashes[0]; i++)
        sigaction(crashes[i], &crash, &earlier[crashes[i]]);
}

void watchdog_start(double timeout_seconds) {
    timeout = timeout_seconds;
    watchdog_name_crashes();
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
