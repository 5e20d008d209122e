/* Threads, clocks and waking. */
#ifndef PF_BASE_THREAD_H
#define PF_BASE_THREAD_H

#include <pinfeed/backend.h>

#include <pthread.h>
#include <stdatomic.h>

#define PF_MILLISECOND ((uint64_t)1000000)
#define PF_SECOND ((uint64_t)1000000000)
#define PF_NEVER UINT64_MAX

/* Nanoseconds on the monotonic clock. */
uint64_t pf_now(void);
/* The time after a timeout; PF_NEVER for a negative one. */
uint64_t pf_deadline(int64_t timeout_ms);

/* Starts a named thread that leaves the program's asynchronous signals to the program. */
pinfeed_status pf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument, pinfeed_error *error);

/* Changes in the child of each fork(), and costs no system call. Never zero. */
uint32_t pf_process_generation(void);

/* A bell wakes threads with no lock, so a driver's callback or a signal handler may ring it.
 * Listen, check the condition, then wait: a ring in between is not lost.
 *
 * Bells are static, since a driver may call back after its loader is gone. They are lent in turn
 * and never returned; two owners of one bell only wake each other needlessly. */
typedef struct pf_bell {
    _Alignas(64) pinfeed_waker waker; /* rings it */
    _Atomic uint32_t rings;
    _Atomic uint32_t sleepers;
} pf_bell;

pf_bell *pf_bell_borrow(void);
void pf_bell_ring(pf_bell *bell);
uint32_t pf_bell_listen(pf_bell *bell);
/* Returns once the bell has rung since `heard`, at the deadline, or early for no reason. */
void pf_bell_wait(pf_bell *bell, uint32_t heard, uint64_t deadline);

#endif
