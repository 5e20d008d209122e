/* A backend whose devices, failures and completions the test decides. */
#ifndef TESTS_DEVICE_MOCK_BACKEND_H
#define TESTS_DEVICE_MOCK_BACKEND_H

#include <pinfeed/backend.h>

#include <stdatomic.h>

typedef struct mock_settings {
    pinfeed_backend_device devices[8];
    uint32_t device_count;
    int fail_call;      /* the call with this number, from 1, fails */
    bool holds_writes;  /* a non-blocking write waits for mock_finish_write() */
    bool misses_wakers; /* it never calls back */

    atomic_int calls;   /* that can fail */
    atomic_int entries; /* into any function */
    atomic_int objects;
    atomic_int queues;
    atomic_int opened;
} mock_settings;

extern mock_settings mock;
extern const pinfeed_backend mock_backend;

/* Back to one healthy CPU device. */
void mock_reset(void);
/* Ends the write that is held. */
void mock_finish_write(pinfeed_status status);

#endif
