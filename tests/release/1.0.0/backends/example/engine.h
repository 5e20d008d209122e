/* Stands in for a vendor's driver: queues that run commands in order, each on a thread. */
#ifndef EXAMPLE_ENGINE_H
#define EXAMPLE_ENGINE_H

#include <pinfeed/backend.h>

typedef struct engine_queue engine_queue;
typedef struct engine_event engine_event;

typedef struct engine_command {
    void (*run)(const struct engine_command *command);
    void *to;
    const void *from;
    size_t count; /* of bytes or rows, as `run` likes */
    const void *parameters;
    engine_event *after; /* from any queue, or NULL */
} engine_command;

/* NULL when out of memory or threads. */
engine_queue *engine_queue_create(void);
/* Finishes the queue's commands first. */
void engine_queue_destroy(engine_queue *queue);

/* The caller releases the event. NULL when out of memory. */
engine_event *engine_submit(engine_queue *queue, const engine_command *command);

void engine_event_retain(engine_event *event);
void engine_event_release(engine_event *event);
bool engine_event_is_complete(engine_event *event);
void engine_event_wait(engine_event *event);
/* Calls the waker once the event is complete, at once if it already is. */
void engine_event_watch(engine_event *event, pinfeed_waker *waker);
/* For a complete event. */
pinfeed_event_times engine_event_times(const engine_event *event);

#endif
