#include "timer.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000 };

typedef struct alarm_entry {
    struct alarm_entry *next;
    void (*action)(void *argument);
    void *argument;
    uint64_t due;
} alarm_entry;

/* All under the simulation's lock. */
static alarm_entry *alarms; /* earliest first */
static pthread_cond_t changed;
static pthread_t thread;
static pid_t running_in;

uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static void open_gate(void *gate) {
    driver.clSetUserEventStatus(gate, CL_COMPLETE);
    driver.clReleaseEvent(gate);
}

static void *open_gates(void *unused) {
    prctl(PR_SET_NAME, "simdevice");
    prctl(PR_SET_TIMERSLACK, 1000ul);
    lock();
    while (running_in) {
        alarm_entry *first = alarms;
        if (!first || first->due == NEVER) {
            pthread_cond_wait(&changed, &sim.lock);
        } else if (first->due <= now_ns()) {
            alarms = first->next;
            unlock();
            first->action(first->argument);
            free(first);
            lock();
        } else if (sim.settings.spin) {
            unlock();
            for (uint64_t until = now_ns() + SECOND / 10000; now_ns() < until;) {
            }
            lock();
        } else {
            struct timespec due = {(time_t)(first->due / SECOND), (long)(first->due % SECOND)};
            pthread_cond_timedwait(&changed, &sim.lock, &due);
        }
    }
    unlock();
    return unused;
}

bool timer_start(void) {
    pthread_condattr_t clock;
    pthread_condattr_init(&clock);
    pthread_condattr_setclock(&clock, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &clock);
    pthread_condattr_destroy(&clock);

    /* The program's signals stay with the program's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    running_in = getpid();
    bool started = pthread_create(&thread, NULL, open_gates, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void timer_stop(void) {
    if (running_in != getpid())
        return;
    lock();
    running_in = 0;
    pthread_cond_signal(&changed);
    unlock();
    pthread_join(thread, NULL);
}

void timer_run_at(void (*action)(void *argument), void *argument, uint64_t due) {
    alarm_entry *entry = malloc(sizeof *entry);
    if (!entry) {
        action(argument);
        return;
    }
    lock();
    alarm_entry **link = &alarms;
    while (*link && (*link)->due <= due)
        link = &(*link)->next;
    *entry = (alarm_entry){.next = *link, .action = action, .argument = argument, .due = due};
    *link = entry;
    if (entry == alarms)
        pthread_cond_signal(&changed);
    unlock();
}

void timer_open_at(cl_event gate, uint64_t due) {
    timer_run_at(open_gate, gate, due);
}

void timer_open_stalled(void) {
    lock();
    for (alarm_entry *entry = alarms; entry; entry = entry->next)
        if (entry->due == NEVER)
            entry->due = now_ns();
    pthread_cond_signal(&changed);
    unlock();
}
