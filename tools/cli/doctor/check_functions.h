/* The function behind each check. checks.c lists them. */
#ifndef CLI_DOCTOR_CHECK_FUNCTIONS_H
#define CLI_DOCTOR_CHECK_FUNCTIONS_H

#include "probe.h"

/* check_memory.c */
void check_device(probe *p);
void check_placement(probe *p);
void check_round_trip(probe *p);
void check_pinned_memory(probe *p);
void check_mapping(probe *p);
void rewrite_shared_buffer(probe *p, size_t bytes, int rounds); /* the core of that check */
/* check_large.c */
void check_large_batches(probe *p);
/* check_events.c */
void check_event_order(probe *p);
void check_event_callback(probe *p);
void check_consumer_event(probe *p);
void check_cross_queue_wait(probe *p);
/* check_kernels.c */
void check_dense_kernels(probe *p);
void check_ragged_kernels(probe *p);
void check_sparse_kernels(probe *p);
void check_op_kernels(probe *p);
void check_jpeg_kernels(probe *p);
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
