/* Checks that events mean what the loader's two fences take them to mean. */
#include "check_functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 6 };

typedef struct transfer {
    size_t bytes;
    void *queue, *other_queue, *buffer;
    uint8_t *source, *expected, *got;
} transfer;

static transfer make_transfer(probe *p, size_t limit) {
    size_t bytes = probe_large_size(p, limit);
    return (transfer){.bytes = bytes,
                      .queue = probe_queue(p, false),
                      .other_queue = probe_queue(p, false),
                      .buffer = probe_buffer(p, bytes),
                      .source = probe_pinned(p, bytes),
                      .expected = probe_memory(p, bytes),
                      .got = probe_memory(p, bytes)};
}

static void renew_source(const transfer *t, uint64_t seed) {
    fill_pattern(t->expected, t->bytes, seed);
    memcpy(t->source, t->expected, t->bytes);
}

static difference read_back(probe *p, const transfer *t, void *queue) {
    BACKEND(p, read, queue, t->buffer, 0, t->got, t->bytes);
    return compare_bytes(t->got, t->expected, t->bytes);
}

#define EARLY_ADVICE                                                                               \
    "Batches would be corrupted silently. Use --blocking until the driver is mended."

/* Does as a loader does the moment that a write is complete: reuses staging, or hands out the
 * buffer. */
static void check_completion(probe *p, const transfer *t, int round, bool blocking) {
    const char *claim = blocking ? "A blocking write returns" : "A write's event completes";
    const char *advice = blocking ? "Do not train on this device." : EARLY_ADVICE;
    renew_source(t, 2 * (uint64_t)round + blocking);
    void *event = NULL;
    BACKEND(p, write, t->queue, t->buffer, 0, t->source, t->bytes, blocking, &event);
    probe_flush(p, t->queue);
    /* A blocking write may still be on its way from the driver's own copy, and has an event for
     * that. */
    probe_wait(p, event);
    if (round % 2 == 0) {
        /* From the end, which a copy that is under way reaches last. */
        for (size_t at = t->bytes; at >= KIB; at -= KIB)
            t->source[at - 1] ^= 0xff;
    }
    probe_release(p, event);
    difference wrong = read_back(p, t, round % 2 == 0 ? t->queue : t->other_queue);
    if (wrong.text[0] && round % 2 == 0)
        GIVE_UP(p, advice, "%s early: changing the source afterwards changed the result in %s.",
                claim, wrong.text);
    if (wrong.text[0])
        GIVE_UP(p, advice, "%s early: another queue then still read old values in %s.", claim,
                wrong.text);
}

/* Each write covers less of the buffer than the one before, so the result shows their order. */
static void check_queue_order(probe *p, const transfer *t) {
    enum { WRITES = 8 };
    size_t step = t->bytes / WRITES;
    void *events[WRITES];
    fill_pattern(t->source, t->bytes, WRITES);
    for (size_t i = 0; i < WRITES; i++)
        memcpy(t->expected, t->source + i * step, t->bytes - i * step);
    for (size_t i = 0; i < WRITES; i++)
        events[i] = probe_submit_write(p, t->queue, t->buffer, 0, t->source + i * step,
                                       t->bytes - i * step);
    probe_flush(p, t->queue);
    probe_wait(p, events[WRITES - 1]);
    difference wrong = read_back(p, t, t->other_queue);
    if (wrong.text[0])
        GIVE_UP(p, EARLY_ADVICE,
                "A queue runs its commands out of order, or an event completes early: after the "
                "last of %d overlapping writes, the buffer was wrong in %s.",
                WRITES, wrong.text);
    for (size_t i = 0; i < WRITES; i++)
        probe_finish(p, events[i]);
}

void check_event_order(probe *p) {
    transfer t = make_transfer(p, 4 * MIB);
    for (int round = 0; round < ROUNDS; round++) {
        check_completion(p, &t, round, false);
        check_completion(p, &t, round, true);
    }
    check_queue_order(p, &t);
    conclude(p, PASS, NULL,
             "Writes run in order, and once an event is complete its source is free and every "
             "queue sees the data.");
}

static _Atomic double woken_at;

static void note_wake(pinfeed_waker *self) {
    (void)self;
    woken_at = now();
}

/* The seconds from the poll that sees the event complete to its callback; negative for none. */
static double time_callback(probe *p, void *event, bool already_complete) {
    static pinfeed_waker waker = {note_wake};
    if (already_complete)
        probe_wait(p, event);
    woken_at = 0;
    BACKEND_STEP(p, watch_event);
    p->backend->watch_event(p->handle, event, &waker);
    probe_wait(p, event);
    double completed = now();
    for (int waited_ms = 0; woken_at == 0 && waited_ms < 500; waited_ms++) {
        probe_step(p, "while waiting for a callback");
        sleep_for(0.001);
    }
    probe_release(p, event);
    return woken_at == 0 ? -1 : fmax(woken_at - completed, 0);
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

#define POLLS "pinfeed polls instead, which costs a little CPU time."

void check_event_callback(probe *p) {
    enum { TIMED = 7 };
    double latencies[TIMED + 1];
    transfer t = make_transfer(p, MIB);
    for (int round = 0; round <= TIMED; round++) {
        void *event = probe_write(p, t.queue, t.buffer, t.source, t.bytes);
        if (!event) {
            conclude(p, SKIP, NULL, "Writes complete at once, so there is nothing to wait for.");
            return;
        }
        if (!p->backend->watch_event) {
            probe_finish(p, event);
            conclude(p, SKIP, "The backend can add watch_event(), to hand out batches sooner.",
                     "The backend has no callbacks, so pinfeed polls its events.");
            return;
        }
        latencies[round] = time_callback(p, event, round == TIMED);
        if (latencies[round] < 0) {
            conclude(
                p, WARN, POLLS,
                "An event completed, but its callback never came: the latency is over 500 ms.");
            return;
        }
    }
    qsort(latencies, TIMED, sizeof *latencies, by_size);
    /* Other work on the machine only delays a callback, so the quickest decides. */
    bool late = latencies[0] > 5e-4;
    p->finding->has_latency = true;
    p->finding->latency = latencies[TIMED / 2];
    conclude(p, late ? WARN : PASS, late ? POLLS : NULL,
             "Completed events call back%s, with a median latency of %.0f us and at most %.0f us.",
             late ? " late" : "", p->finding->latency * 1e6, latencies[TIMED - 1] * 1e6);
}

void check_consumer_event(probe *p) {
    if (!p->backend->import_event) {
        conclude(p, SKIP, NULL,
                 "The backend takes no events from the program, which must finish with a batch "
                 "before releasing it.");
        return;
    }
    transfer t = make_transfer(p, MIB);
    for (int round = 0; round < ROUNDS; round++) {
        renew_source(&t, round);
        /* As a program might: it never flushes, and drops its own reference at once. */
        void *event = probe_submit_write(p, t.queue, t.buffer, 0, t.source, t.bytes);
        if (event)
            BACKEND(p, import_event, event);
        probe_release(p, event);
        probe_finish(p, event);
        difference wrong = read_back(p, &t, t.other_queue);
        if (wrong.text[0])
            GIVE_UP(p, "Finish with each batch before releasing it.",
                    "An event of the program's completes early: the buffer was then wrong in %s.",
                    wrong.text);
    }
    conclude(p, PASS, NULL,
             "A batch can be released with an event whose queue the program never flushed.");
}

enum { ROW_BYTES = 1024 };

/* How many of the kernel's results are not the source's bytes. */
static size_t count_stale(probe *p, const transfer *t, void *output, float *results, size_t count) {
    BACKEND(p, read, t->other_queue, output, 0, results, count * sizeof *results);
    size_t stale = 0;
    for (size_t i = 0; i < count; i++)
        stale += results[i] != (float)t->expected[i];
    return stale;
}

void check_cross_queue_wait(probe *p) {
    void *plan = probe_plan(p, ROW_BYTES);
    if (!plan) {
        conclude(p, SKIP, NULL, "The backend runs no kernel that could wait for another queue.");
        return;
    }
    transfer t = make_transfer(p, 4 * MIB);
    size_t count = t.bytes < 16 * KIB ? t.bytes / sizeof(float) : 4 * KIB;
    void *input = probe_buffer(p, count), *output = probe_buffer(p, count * sizeof(float));
    float *results = probe_memory(p, count * sizeof(float));

    for (int round = 0; round <= ROUNDS; round++) {
        renew_source(&t, round);
        /* The large write holds back the one that the kernel needs. */
        void *large = probe_submit_write(p, t.queue, t.buffer, 0, t.source, t.bytes);
        void *needed = probe_write(p, t.queue, input, t.source, count);
        if (round == 0)
            probe_wait(p, needed); /* so that a broken kernel is not taken for a broken wait */
        probe_finish(p, probe_run_plan(p, t.other_queue, plan, input, output,
                                       (uint32_t)(count / ROW_BYTES), ROW_BYTES, needed));
        probe_finish(p, needed);
        probe_finish(p, large);
        size_t stale = count_stale(p, &t, output, results, count);
        if (stale && round == 0)
            GIVE_UP(p, "Set device_transforms to off.",
                    "A kernel that converts uint8 to float32 gave %zu wrong values of %zu.", stale,
                    count);
        if (stale)
            GIVE_UP(p, "Set device_transforms to off, and wait for each batch's event on the host.",
                    "A kernel does not wait for a write on another queue: it saw old data in %zu "
                    "of %zu values.",
                    stale, count);
    }
    conclude(p, PASS, NULL, "A kernel waits for a write on another queue.");
}
