/* The list of checks, in the order that they run. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include <stddef.h>

typedef struct probe probe;

typedef struct check {
    const char *name;
    void (*run)(probe *p);
    /* An earlier check. If it or one that it needs has failed, this one is skipped: it would only
     * report the same fault under a misleading name. */
    const char *needs;
} check;

enum { CHECK_COUNT = 20 };
extern const check checks[CHECK_COUNT];

/* NULL for an unknown name. */
const check *check_find(const char *name, size_t length);

/* check_memory.c */
void check_device(probe *p);
void check_placement(probe *p);
void check_round_trip(probe *p);
void check_pinned_memory(probe *p);
void check_mapping(probe *p);
/* check_events.c */
void check_event_order(probe *p);
void check_event_callback(probe *p);
void check_consumer_event(probe *p);
void check_cross_queue_wait(probe *p);
/* check_kernels.c */
void check_dense_kernels(probe *p);
void check_ragged_kernels(probe *p);
void check_sparse_kernels(probe *p);
/* check_loading.c */
void check_reuse_under_load(probe *p);
void check_teardown(probe *p);
void check_zero_copy_speed(probe *p);
/* check_speed.c */
void check_non_blocking_write(probe *p);
void check_overlap(probe *p);
void check_idle_wait(probe *p);
void check_pinned_speed(probe *p);
void check_bandwidth(probe *p);

#endif
