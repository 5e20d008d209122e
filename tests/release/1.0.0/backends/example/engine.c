#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "engine.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_WAKERS = 4 };

/* An event is also its command's place in the queue. */
struct engine_event {
    engine_event *next;
    engine_command command;
    atomic_uint references;
    pinfeed_event_times times;

    pthread_mutex_t lock;
    pthread_cond_t completed;
    bool complete;
    pinfeed_waker *wakers[MAX_WAKERS];
    size_t waker_count;
};

struct engine_queue {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    engine_event *first;
    engine_event **end;
    bool closing;
};

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void engine_event_retain(engine_event *event) {
    atomic_fetch_add(&event->references, 1);
}

void engine_event_release(engine_event *event) {
    if (atomic_fetch_sub(&event->references, 1) > 1)
        return;
    pthread_mutex_destroy(&event->lock);
    pthread_cond_destroy(&event->completed);
    free(event);
}

bool engine_event_is_complete(engine_event *event) {
    pthread_mutex_lock(&event->lock);
    bool complete = event->complete;
    pthread_mutex_unlock(&event->lock);
    return complete;
}

void engine_event_wait(engine_event *event) {
    pthread_mutex_lock(&event->lock);
    while (!event->complete)
        pthread_cond_wait(&event->completed, &event->lock);
    pthread_mutex_unlock(&event->lock);
}

void engine_event_watch(engine_event *event, pinfeed_waker *waker) {
    pthread_mutex_lock(&event->lock);
    if (event->complete)
        waker->wake(waker);
    else if (event->waker_count < MAX_WAKERS) /* any more will find out by polling */
        event->wakers[event->waker_count++] = waker;
    pthread_mutex_unlock(&event->lock);
}

pinfeed_event_times engine_event_times(const engine_event *event) {
    return event->times;
}

static void execute(engine_event *event) {
    if (event->command.after) {
        engine_event_wait(event->command.after);
        engine_event_release(event->command.after);
    }
    event->times.started = now_ns();
    event->command.run(&event->command);
    event->times.ended = now_ns();

    /* Only now: pinfeed overwrites a write's source as soon as its event is complete. */
    pthread_mutex_lock(&event->lock);
    event->complete = true;
    pthread_cond_broadcast(&event->completed);
    pthread_mutex_unlock(&event->lock);
    for (size_t i = 0; i < event->waker_count; i++)
        event->wakers[i]->wake(event->wakers[i]);
}

/* NULL once the queue is closing and empty. */
static engine_event *take_next(engine_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->closing)
        pthread_cond_wait(&queue->changed, &queue->lock);
    engine_event *event = queue->first;
    if (event)
        queue->first = event->next;
    if (!queue->first)
        queue->end = &queue->first;
    pthread_mutex_unlock(&queue->lock);
    return event;
}

static void *run_queue(void *queue) {
    pthread_setname_np(pthread_self(), "example-copy");
    for (engine_event *event; (event = take_next(queue));) {
        execute(event);
        engine_event_release(event);
    }
    return NULL;
}

engine_event *engine_submit(engine_queue *queue, const engine_command *command) {
    engine_event *event = malloc(sizeof *event);
    if (!event)
        return NULL;
    *event = (engine_event){.command = *command,
                            .references = 2, /* the caller's and the queue's */
                            .times.queued = now_ns(),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .completed = PTHREAD_COND_INITIALIZER};
    if (command->after)
        engine_event_retain(command->after);
    pthread_mutex_lock(&queue->lock);
    *queue->end = event;
    queue->end = &event->next;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
    return event;
}

engine_queue *engine_queue_create(void) {
    engine_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (engine_queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .end = &queue->first};

    /* The program's signals stay with the program's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&queue->thread, NULL, run_queue, queue);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(queue);
        return NULL;
    }
    return queue;
}

void engine_queue_destroy(engine_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->changed);
    free(queue);
}
