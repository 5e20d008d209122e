/* The state that the layer's parts share, under one lock.
 *
 * A call passes through calls.c, which counts it and may fail it; then through `simulated`, which
 * changes what some calls do; then on to `driver`. */
#ifndef SIMDEVICE_SIMULATION_H
#define SIMDEVICE_SIMULATION_H

#include "settings.h"

#include <pthread.h>

/* What configure() resets. */
typedef struct history {
    uint64_t calls, each_call[CALL_COUNT];
    uint64_t writes, blocking_writes, pageable_writes, written_bytes, kernel_runs, faults;
    uint64_t random;
    uint64_t bus_free; /* when the last write will have crossed */
    bool lost;
} history;

typedef enum object_kind { CONTEXT, QUEUE, BUFFER, PROGRAM, KERNEL, EVENT, KINDS } object_kind;

/* Never call the driver with the lock held: it may call back. */
typedef struct simulation {
    pthread_mutex_t lock;
    settings settings;
    history history;
    uint64_t live[KINDS], device_bytes, pinned_bytes;
} simulation;

extern simulation sim;
extern cl_icd_dispatch driver, simulated;

static inline void lock(void) {
    pthread_mutex_lock(&sim.lock);
}

static inline void unlock(void) {
    pthread_mutex_unlock(&sim.lock);
}

#endif
