/* Checks of behaviour that costs time, not correctness: they warn and never fail. Other work on the
 * machine can only slow a measurement down, so each takes the best of several. */
#include "check_functions.h"

#include <math.h>
#include <string.h>

enum { TRIES = 8 };
#define LARGEST_WRITE (16 * MIB)

typedef struct bus {
    size_t bytes;
    void *queue, *buffer, *source;
} bus;

static bus make_bus(probe *p, bool timed) {
    size_t bytes = probe_large_size(p, LARGEST_WRITE);
    bus b = {bytes, probe_queue(p, timed), probe_buffer(p, bytes), probe_pinned(p, bytes)};
    /* The first touch of either side is not the bus's cost. */
    memset(b.source, 1, bytes);
    probe_finish(p, probe_write(p, b.queue, b.buffer, b.source, bytes));
    return b;
}

static bool is_host(const probe *p) {
    return strcmp(p->info->backend, "host") == 0;
}

void check_non_blocking_write(probe *p) {
    if (is_host(p)) {
        conclude(p, SKIP, NULL, "Host memory needs no transfer.");
        return;
    }
    bus b = make_bus(p, false);
    double call = 0, whole = 0;
    for (int i = 0; i < 4 * TRIES; i++) {
        double start = now();
        void *event = probe_write(p, b.queue, b.buffer, b.source, b.bytes);
        call = now() - start;
        bool pending = !probe_is_complete(p, event);
        probe_finish(p, event);
        whole = now() - start;
        if (pending && call < whole / 2) {
            conclude(p, PASS, NULL, "A write of %s returns after %.0f us of its %.0f us.",
                     size_text(b.bytes).text, call * 1e6, whole * 1e6);
            return;
        }
    }
    conclude(p, WARN, "Keep --workers above 0, so that only pinfeed's own thread waits.",
             "A non-blocking write blocks: one of %s returns after %.0f us of its %.0f us, so "
             "transfers cannot be queued ahead.",
             size_text(b.bytes).text, call * 1e6, whole * 1e6);
}

enum { ROW_BYTES = 1024, KERNELS = 6 };

typedef struct workload {
    void *queue, *plan, *input, *output;
    uint32_t rows;
} workload;

static void *run_workload(probe *p, const workload *w) {
    return probe_run_plan(p, w->queue, w->plan, w->input, w->output, w->rows, ROW_BYTES, NULL);
}

/* Its kernel is as large as fits, or takes a few milliseconds. */
static workload make_workload(probe *p, const bus *b, void *plan) {
    size_t bytes = probe_fit(p, b->bytes) / sizeof(float);
    workload w = {probe_queue(p, true), plan, probe_buffer(p, bytes),
                  probe_buffer(p, bytes * sizeof(float)), 1};
    probe_finish(p, probe_write(p, w.queue, w.input, b->source, bytes));
    probe_finish(p, run_workload(p, &w));
    for (; (size_t)w.rows * 4 * ROW_BYTES <= bytes; w.rows *= 4) {
        double start = now();
        probe_finish(p, run_workload(p, &w));
        if (now() - start > 0.01)
            break;
    }
    return w;
}

static bool get_times(probe *p, void *event, pinfeed_event_times *times) {
    BACKEND_STEP(p, event_times);
    return event && p->backend->event_times && p->backend->event_times(p->handle, event, times);
}

/* By the device's clock where it has one. Otherwise a copy must overtake earlier kernels. */
static bool copy_overlaps(probe *p, const bus *b, const workload *w, size_t bytes) {
    void *kernels[KERNELS];
    for (size_t i = 0; i < KERNELS; i++)
        kernels[i] = run_workload(p, w);
    void *write = probe_write(p, b->queue, b->buffer, b->source, bytes);
    probe_wait(p, write);
    bool overtook = !probe_is_complete(p, kernels[KERNELS - 1]), intersects = false;

    pinfeed_event_times copy, kernel;
    bool timed = get_times(p, write, &copy);
    probe_release(p, write);
    for (size_t i = 0; i < KERNELS; i++) {
        probe_wait(p, kernels[i]);
        timed = timed && get_times(p, kernels[i], &kernel);
        intersects |= timed && copy.started < kernel.ended && kernel.started < copy.ended;
        probe_release(p, kernels[i]);
    }
    return timed ? intersects : overtook;
}

void check_overlap(probe *p) {
    void *plan = probe_plan(p, ROW_BYTES);
    if (!plan) {
        conclude(p, SKIP, NULL, "The backend runs no kernel for a copy to overlap.");
        return;
    }
    bus b = make_bus(p, true);
    workload w = make_workload(p, &b, plan);
    for (int i = 0; i < TRIES; i++) {
        if (copy_overlaps(p, &b, &w, i % 2 ? b.bytes / 16 : b.bytes)) {
            conclude(p, PASS, NULL,
                     "A copy runs alongside a kernel, so transfers hide behind training.");
            return;
        }
    }
    if (p->info->auto_transfer == PINFEED_TRANSFER_ZERO_COPY)
        conclude(p, PASS, NULL,
                 "Copies and kernels take turns, but zero-copy transfer copies nothing.");
    else
        conclude(p, WARN, "Store the data in its smallest type, and convert it with --dtype.",
                 "A copy never overlaps a kernel, so each transfer adds to the training step.");
}

typedef struct cpu_use {
    double share; /* of one core */
    double wait;  /* the mean, in seconds */
} cpu_use;

static cpu_use measure_waits(probe *p, pinfeed_buffer *buffer, const void *source, size_t bytes,
                             clockid_t clock) {
    double waited = 0, used = 0;
    int count = 0;
    for (; count < 4 || (count < 100 && waited < 0.05); count++) {
        pinfeed_event *event;
        LIBRARY(p, pinfeed_buffer_upload, buffer, 0, source, bytes, &event);
        double start = now(), cpu = seconds_on(clock);
        LIBRARY(p, pinfeed_event_wait, event, PINFEED_FOREVER);
        used += seconds_on(clock) - cpu;
        waited += now() - start;
        pinfeed_event_destroy(event);
    }
    return (cpu_use){used / waited, waited / count};
}

/* The share of a core that a spinning thread gets now, which is less on a busy machine. */
static double spinning_share(void) {
    double start = now(), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    while (now() - start < 0.1) {
    }
    return (seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu) / (now() - start);
}

void check_idle_wait(probe *p) {
    /* A device that is made of the host's CPUs copies on the process's threads, which is work and
     * not waiting. There, only the waiting thread counts. */
    bool own_engine = p->info->type == PINFEED_DEVICE_GPU || p->info->pci_address[0];
    clockid_t clock = own_engine ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID;
    size_t largest = probe_large_size(p, LARGEST_WRITE);
    void *source = probe_pinned(p, largest);
    memset(source, 1, largest);
    pinfeed_buffer *buffer;
    LIBRARY(p, pinfeed_buffer_create, p->device, largest, &buffer);
    LIBRARY(p, pinfeed_buffer_upload, buffer, 0, source, largest, NULL);

    /* The smallest write whose wait is long enough that going to sleep is cheap beside it. */
    cpu_use use = {0};
    for (size_t bytes = 4 * KIB; bytes <= largest && use.wait < 4e-4; bytes *= 8)
        use = measure_waits(p, buffer, source, bytes, clock);
    pinfeed_buffer_release(buffer);

    if (use.wait < 4e-4)
        conclude(p, SKIP, NULL, "Writes complete too soon for waiting to cost anything.");
    else if (use.share > 0.1 && use.share > 0.4 * spinning_share())
        conclude(p, WARN,
                 "Set --workers to one less than the CPUs, to leave that core to the driver.",
                 "Waiting for a write burns %.0f%% of a core: the driver spins.", use.share * 100);
    else
        conclude(p, PASS, NULL, "Waiting for a write uses %.0f%% of a core.", use.share * 100);
}

/* The best time for `count` writes in a row. */
static double time_writes(probe *p, const bus *b, const void *source, size_t bytes, int count) {
    double best = INFINITY, begun = now();
    for (int attempt = 0; attempt < 2 || (attempt < 50 && now() - begun < 0.04); attempt++) {
        double start = now();
        for (int i = 1; i < count; i++)
            probe_release(p, probe_submit_write(p, b->queue, b->buffer, 0, source, bytes));
        probe_finish(p, probe_write(p, b->queue, b->buffer, source, bytes));
        best = fmin(best, now() - start);
    }
    return best;
}

void check_pinned_speed(probe *p) {
    if (!p->backend->alloc_pinned) {
        conclude(p, SKIP, NULL, "The backend has no pinned memory.");
        return;
    }
    bus b = make_bus(p, false);
    void *ordinary = memset(probe_memory(p, b.bytes), 1, b.bytes);
    double pinned = 0, pageable = 0;
    for (int round = 0; round < 2 || (round < TRIES && pinned < pageable / 1.5); round++) {
        pinned = fmax(pinned, (double)b.bytes / time_writes(p, &b, b.source, b.bytes, 1));
        pageable = fmax(pageable, (double)b.bytes / time_writes(p, &b, ordinary, b.bytes, 1));
    }
    bool slower = pinned < pageable / 1.5;
    conclude(p, slower ? WARN : PASS, slower ? "Set --no-pin-memory." : NULL,
             "Pinned memory uploads at %s/s and pageable at %s/s: pinning %s.",
             size_text((uint64_t)pinned).text, size_text((uint64_t)pageable).text,
             slower                    ? "slows transfers down"
             : pinned > 1.2 * pageable ? "pays"
                                       : "makes little difference");
}

void check_bandwidth(probe *p) {
    bus b = make_bus(p, false);
    double peak = 0;
    for (size_t bytes = 4 * KIB; bytes <= b.bytes; bytes *= 4) {
        int burst = bytes * 16 <= b.bytes ? 16 : 2;
        timing *row = &p->finding->timings[p->finding->timing_count];
        row->bytes = bytes;
        row->latency = time_writes(p, &b, b.source, bytes, 1);
        row->bytes_per_second = (double)bytes * burst / time_writes(p, &b, b.source, bytes, burst);
        peak = fmax(peak, row->bytes_per_second);
        p->finding->timing_count++;
    }
    const timing *enough = p->finding->timings;
    while (enough->bytes_per_second < peak / 2)
        enough++;
    conclude(p, PASS, NULL, "Queued writes reach %s/s, and half of that from batches of %s.",
             size_text((uint64_t)peak).text, size_text(enough->bytes).text);
}
