#include "loader/threads.h"

#include "base/error.h"
#include "base/util.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* At exit, a worker may be stuck in the program's callback, or be the thread that is exiting. */
#define WORKER_PATIENCE (2 * PF_SECOND)

/* Exit handlers run newest first, and a driver adds its own as it starts and compiles. So ours is
 * registered again after each start, up to a bound on the memory that this takes. */
enum { MOST_REGISTRATIONS = 64 };

typedef struct worker_thread {
    pf_threads *all;
    pthread_t id;
    clockid_t clock; /* of its CPU time */
} worker_thread;

struct pf_threads {
    pf_scheduler *scheduler;
    pf_ring *ring;
    const pf_placement *placement;
    pf_threads *next; /* among the started */
    bool abandoned;
    bool has_pin;
    pthread_t pin;
    uint32_t count, running;
    worker_thread workers[];
};

static pthread_mutex_t started_lock = PTHREAD_MUTEX_INITIALIZER;
static pf_threads *started;
static unsigned registrations;

static void *run_worker(void *argument) {
    const worker_thread *self = argument;
    const pf_threads *threads = self->all;
    if (threads->placement)
        pf_placement_bind_thread(threads->placement);
    /* A worker that wakes should not push the consumer or the driver off its CPU. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    pf_scheduler_run_worker(threads->scheduler, (uint32_t)(self - threads->workers));
    return NULL;
}

static void *run_pin(void *argument) {
    const pf_threads *threads = argument;
    if (threads->placement)
        pf_placement_bind_thread(threads->placement);
    pf_ring_run_pin(threads->ring);
    return NULL;
}

static bool join_by(pthread_t thread, uint64_t deadline) {
    if (deadline == PF_NEVER)
        return pthread_join(thread, NULL) == 0;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    uint64_t now = pf_now();
    uint64_t left = (uint64_t)until.tv_nsec + (deadline - PF_MIN(deadline, now));
    until.tv_sec += (time_t)(left / PF_SECOND);
    until.tv_nsec = (long)(left % PF_SECOND);
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

static void join_workers(pf_threads *threads, uint64_t deadline) {
    while (threads->running && join_by(threads->workers[threads->running - 1].id, deadline))
        threads->running--;
}

static void halt(pf_threads *threads, uint64_t worker_deadline) {
    pthread_mutex_t *lock = pf_ring_mutex(threads->ring);
    pthread_mutex_lock(lock);
    pf_scheduler_stop(threads->scheduler);
    uint64_t patience = pf_ring_patience(threads->ring);
    pthread_mutex_unlock(lock);

    join_workers(threads, worker_deadline);
    uint64_t deadline = pf_now() + patience;
    if (threads->has_pin && !join_by(threads->pin, deadline)) {
        pthread_detach(threads->pin);
        threads->abandoned = true;
    }
    threads->has_pin = false;

    pthread_mutex_lock(lock);
    threads->abandoned = threads->abandoned || !pf_ring_drain(threads->ring, deadline);
    pthread_mutex_unlock(lock);
}

static void halt_all(void) {
    pthread_mutex_lock(&started_lock);
    for (; started; started = started->next)
        halt(started, pf_now() + WORKER_PATIENCE);
    pthread_mutex_unlock(&started_lock);
}

static void forget_all_in_child(void) {
    started_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started = NULL;
}

static void halt_at_exit(pf_threads *threads) {
    pthread_mutex_lock(&started_lock);
    if (registrations == 0)
        pthread_atfork(NULL, NULL, forget_all_in_child);
    if (registrations < MOST_REGISTRATIONS && atexit(halt_all) == 0)
        registrations++;
    threads->next = started;
    started = threads;
    pthread_mutex_unlock(&started_lock);
}

static pinfeed_status start_each(pf_threads *threads, uint32_t workers, pinfeed_error *error) {
    PF_TRY(pf_thread_start(&threads->pin, "pinfeed-pin", run_pin, threads, error));
    threads->has_pin = true;
    for (; threads->running < workers; threads->running++) {
        worker_thread *worker = &threads->workers[threads->running];
        worker->all = threads;
        PF_TRY(pf_thread_start(&worker->id, "pinfeed-work", run_worker, worker, error));
        pthread_getcpuclockid(worker->id, &worker->clock);
    }
    return PINFEED_OK;
}

pinfeed_status pf_threads_start(pf_scheduler *scheduler, pf_ring *ring, uint32_t workers,
                                const pf_placement *placement, pf_threads **out,
                                pinfeed_error *error) {
    pf_threads *threads = malloc(sizeof *threads + workers * sizeof(worker_thread));
    if (!threads)
        return PF_NO_MEMORY(error);
    *threads = (pf_threads){
        .scheduler = scheduler, .ring = ring, .placement = placement, .count = workers};
    /* No sample is read until every thread exists: a stream could not give it again. */
    pthread_mutex_lock(pf_ring_mutex(ring));
    pinfeed_status status = workers ? start_each(threads, workers, error) : PINFEED_OK;
    if (status != PINFEED_OK)
        pf_scheduler_stop(scheduler);
    else
        *out = threads;
    pthread_mutex_unlock(pf_ring_mutex(ring));
    if (status != PINFEED_OK) {
        join_workers(threads, PF_NEVER);
        if (threads->has_pin)
            pthread_join(threads->pin, NULL);
        free(threads);
        return status;
    }
    pf_ring_tie_to_process(ring);
    halt_at_exit(threads);
    return PINFEED_OK;
}

uint64_t pf_threads_worker_cpu_ns(const pf_threads *threads) {
    uint64_t total = 0;
    struct timespec used;
    for (uint32_t i = 0; threads && i < threads->count; i++)
        if (clock_gettime(threads->workers[i].clock, &used) == 0)
            total += (uint64_t)used.tv_sec * PF_SECOND + (uint64_t)used.tv_nsec;
    return total;
}

bool pf_threads_stop(pf_threads *threads) {
    pthread_mutex_lock(&started_lock);
    pf_threads **link = &started;
    while (*link && *link != threads)
        link = &(*link)->next;
    if (*link)
        *link = threads->next;
    pthread_mutex_unlock(&started_lock);

    halt(threads, PF_NEVER);
    if (threads->abandoned)
        return false;
    free(threads);
    return true;
}
