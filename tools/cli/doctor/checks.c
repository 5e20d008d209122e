#include "checks.h"

#include "check_functions.h"

#include <string.h>

const check checks[] = {
    {"device", check_device, NULL},
    {"round-trip", check_round_trip, "device"},
    {"pinned-memory", check_pinned_memory, "round-trip"},
    {"mapping", check_mapping, "round-trip"},
    {"event-order", check_event_order, "round-trip"},
    {"large-batches", check_large_batches, "event-order"},
    {"event-callback", check_event_callback, "event-order"},
    {"consumer-event", check_consumer_event, "event-order"},
    {"kernel-dense", check_dense_kernels, "event-order"},
    {"kernel-ragged", check_ragged_kernels, "event-order"},
    {"kernel-sparse", check_sparse_kernels, "event-order"},
    {"kernel-ops", check_op_kernels, "event-order"},
    {"kernel-jpeg", check_jpeg_kernels, "event-order"},
    {"cross-queue-wait", check_cross_queue_wait, "event-order"},
    {"reuse-under-load", check_reuse_under_load, "event-order"},
    {"teardown", check_teardown, "event-order"},
    {"non-blocking-write", check_non_blocking_write, "event-order"},
    {"copy-overlaps-kernel", check_overlap, "event-order"},
    {"idle-wait", check_idle_wait, "event-order"},
    {"pinned-speed", check_pinned_speed, "event-order"},
    {"zero-copy-speed", check_zero_copy_speed, "reuse-under-load"},
    {"bandwidth", check_bandwidth, "event-order"},
    {"placement", check_placement, "device"},
};

const check *check_find(const char *name, size_t length) {
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (strlen(checks[i].name) == length && memcmp(checks[i].name, name, length) == 0)
            return &checks[i];
    return NULL;
}
