/* A check's view of the device: the backend's own table, with each call announced to the doctor.
 *
 * A check has its process to itself. So a call that fails ends the process with a finding, and
 * what a check creates is freed for it, by probe_close(). */
#ifndef CLI_DOCTOR_PROBE_H
#define CLI_DOCTOR_PROBE_H

#include "../text.h"
#include "finding.h"

#include <pinfeed/backend.h>
#include <pinfeed/pinfeed.h>

#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* A check grows no command past this many seconds, which is well short of a hang. */
#define LONGEST_STEP 4.0

typedef enum resource_kind { MEMORY, PINNED, BUFFER, QUEUE, PLAN } resource_kind;

typedef struct probe {
    finding *finding;
    const char *asked; /* the device string, or NULL for the default */
    pinfeed_device *device;
    const pinfeed_device_info *info;
    const pinfeed_backend *backend;
    void *handle;
    pinfeed_error error;

    struct resource {
        resource_kind kind;
        void *handle;
        void *address;
    } resources[32];
    size_t resource_count;
} probe;

void probe_open(probe *p);
void probe_close(probe *p);

/* Findings. */
void probe_step(probe *p, const char *step);
void conclude(probe *p, verdict result, const char *advice, const char *format, ...)
    CLI_PRINTF(4, 5);
/* Ends the process without cleaning up, since the device can no longer be trusted. */
_Noreturn void probe_exit(probe *p);
#define END_WITH(p, result, ...) (conclude(p, result, __VA_ARGS__), probe_exit(p))
#define GIVE_UP(p, ...) END_WITH(p, FAIL, __VA_ARGS__)

/* Gives up, with p->error, unless the status of the current step is OK. */
void probe_expect(probe *p, pinfeed_status status);
#define BACKEND_STEP(p, slot) probe_step(p, "in the backend's " #slot "()")
/* Calls a slot of the table, with the device in front of the arguments and the error behind. */
#define BACKEND(p, slot, ...)                                                                      \
    (BACKEND_STEP(p, slot),                                                                        \
     probe_expect(p, (p)->backend->slot((p)->handle, __VA_ARGS__, &(p)->error)))
/* Calls a function of pinfeed's, with the error behind the arguments. */
#define LIBRARY(p, function, ...)                                                                  \
    (probe_step(p, "in " #function "()"), probe_expect(p, function(__VA_ARGS__, &(p)->error)))

/* Resources. */
void *probe_memory(probe *p, size_t bytes);
/* Ordinary memory if the backend has no pinned memory. */
void *probe_pinned(probe *p, size_t bytes);
void *probe_buffer(probe *p, size_t bytes);
/* These two give NULL if the memory has run out. */
void *probe_try_pinned(probe *p, size_t bytes);
void *probe_try_buffer(probe *p, size_t bytes);
/* Frees what came after `resource_count` was `count`. */
void probe_free_since(probe *p, size_t count);
void *probe_queue(probe *p, bool timed);
/* A plan from rows of `row_bytes` uint8 values to float32. NULL if the backend will not run it. */
void *probe_plan(probe *p, size_t row_bytes);

/* Commands. An event is NULL if its command is already complete. */
void *probe_submit_write(probe *p, void *queue, void *buffer, size_t offset, const void *data,
                         size_t bytes);
void probe_flush(probe *p, void *queue);
/* Submits and flushes a write to the start of a buffer. */
void *probe_write(probe *p, void *queue, void *buffer, const void *data, size_t bytes);
void *probe_run_plan(probe *p, void *queue, void *plan, void *input, void *output, uint32_t rows,
                     size_t row_bytes, void *after);
bool probe_is_complete(probe *p, void *event);
void probe_wait(probe *p, void *event);
void probe_release(probe *p, void *event);
/* Waits, and releases. */
void probe_finish(probe *p, void *event);

/* `bytes`, or less if one buffer of the device may not hold that with room to spare. */
size_t probe_fit(const probe *p, size_t bytes);
/* The same with less to spare: the device, and the host, need hold only a few such buffers. */
size_t probe_fit_few(const probe *p, size_t bytes);
/* A size, of at most `limit`, whose write takes long enough to watch but not much longer. */
size_t probe_large_size(probe *p, size_t limit);

/* Bytes that differ from seed to seed and do not repeat. */
void fill_pattern(void *data, size_t bytes, uint64_t seed);

/* As in "1 of 4,096 bytes, first at byte 2,048 (0x5a for 0x13)"; empty if there is none. */
typedef struct difference {
    char text[128];
    size_t first;
} difference;
difference compare_bytes(const void *got, const void *expected, size_t bytes);

double seconds_on(clockid_t clock);
static inline double now(void) {
    return seconds_on(CLOCK_MONOTONIC);
}
void sleep_for(double seconds);

#endif
