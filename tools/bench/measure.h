/* What the benchmark's C programs share. They end at the first failure. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void need(int condition, const char *what) {
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static inline double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline double now(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

typedef struct runner {
    pthread_t thread;
    size_t number;
    size_t count; /* of runners */
    double deadline;
    unsigned short random[3]; /* for erand48() */
    uint64_t samples;         /* its result */
} runner;

static inline size_t usable_cpus(void) {
    cpu_set_t cpus;
    need(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "sched_getaffinity");
    return (size_t)CPU_COUNT(&cpus);
}

/* Runs `work`, which takes a runner, on every CPU. Returns the samples per second. */
static inline double rate_on_every_cpu(void *(*work)(void *), double seconds) {
    static runner runners[CPU_SETSIZE];
    size_t count = usable_cpus();
    double start = now(), samples = 0;
    for (size_t i = 0; i < count; i++) {
        runners[i] =
            (runner){.number = i, .count = count, .deadline = start + seconds, .random = {1, 2, i}};
        need(pthread_create(&runners[i].thread, NULL, work, &runners[i]) == 0, "pthread_create");
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(runners[i].thread, NULL);
        samples += (double)runners[i].samples;
    }
    return samples / (now() - start);
}

#endif
