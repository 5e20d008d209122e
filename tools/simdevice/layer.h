/* The layer's parts. A call passes through calls.c, which counts it and may fail it; then through
 * `simulated`, which changes what some calls do; then on to `driver`. */
#ifndef SIMDEVICE_LAYER_H
#define SIMDEVICE_LAYER_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Which occurrences of something a fault hits, counting from 1. */
typedef struct trigger {
    uint64_t first; /* 0: none */
    bool lasting;
} trigger;

static inline bool hits(trigger when, uint64_t occurrence) {
    return when.first && (when.lasting ? occurrence >= when.first : occurrence == when.first);
}

enum { ANY_CALL = -1, UNKNOWN_CALL = -2, MAX_CALLS = 128 };

typedef struct call_trigger {
    int call;
    trigger when;
} call_trigger;

typedef struct pci_address {
    bool known;
    unsigned domain, bus, device, function;
} pci_address;

typedef struct settings {
    uint64_t delay_us, kernel_delay_us, jitter_us, seed;
    uint64_t bandwidth, pageable_bandwidth;
    uint64_t max_alloc, memory, pinned;
    pci_address pci;
    bool unified, callbacks, ignore_waits, spin;
    cl_int error;
    uint64_t lose_after;
    call_trigger fail_call, hang_call, crash_call;
    trigger fail_write, stall_write, corrupt_write, early_write, block_write;
    trigger fail_kernel, stall_kernel, skip_kernel;
    char report[4096];
} settings;

/* What configure() resets. */
typedef struct history {
    uint64_t calls, each_call[MAX_CALLS];
    uint64_t writes, blocking_writes, pageable_writes, written_bytes, kernel_runs, faults;
    uint64_t random;
    uint64_t bus_free; /* when the last write will have crossed */
    bool lost;
} history;

typedef enum object_kind { CONTEXT, QUEUE, BUFFER, PROGRAM, KERNEL, EVENT, KINDS } object_kind;

/* Something that the program holds a reference to. */
typedef struct object {
    struct object *next;
    const void *handle;
    object_kind kind;
    uint32_t references;
    cl_int failure;       /* an event reports this in place of CL_COMPLETE */
    uint64_t transfer_ns; /* a write's time on the simulated bus */
    uint64_t device_bytes, pinned_bytes;
    const char *mapped; /* where pinned memory is mapped, and how much of it */
    size_t mapped_bytes;
} object;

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

/* Each of these overwrites the table's entries for its own subject. */
void install_calls(cl_icd_dispatch *table);
void install_commands(cl_icd_dispatch *table);
void install_device(cl_icd_dispatch *table);
void install_events(cl_icd_dispatch *table);
void install_memory(cl_icd_dispatch *table);

/* settings.c. Explains a failure on standard error. */
bool settings_parse(const char *text, settings *parsed);

/* calls.c */
int call_find(const char *name);
const char *call_name(int call); /* NULL past the last */

/* objects.c. These need the lock. object_get() adds an unknown object, with no reference yet. */
object *object_find(const void *handle);
object *object_get(const void *handle, object_kind kind);
bool is_pinned(const void *address, size_t bytes);
/* These take it. */
void object_retained(const void *handle, object_kind kind);
void object_released(const void *handle);

/* events.c. Makes a command's event fail if one that it waits for does. */
void inherit_failure(cl_event event, cl_uint wait_count, const cl_event *waits);

/* timer.c */
#define NEVER UINT64_MAX
uint64_t now_ns(void);
bool timer_start(void);
void timer_stop(void);
/* Completes a user event at the given time, and releases it. */
void timer_open_at(cl_event gate, uint64_t due);
void timer_open_stalled(void);

#endif
