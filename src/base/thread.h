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

/* From now on, the calling thread's waits end while *flag is set. NULL undoes that. */
void pf_end_waits_on(const atomic_bool *flag);
bool pf_waits_must_end(void);

/* Changes in the child of each fork(), and costs no system call. Never zero. */
uint32_t pf_process_generation(void);

/* One lock for each library that has global state. A fork() waits until all are free. */
typedef enum pf_library_lock {
    PF_LOCK_SNDFILE,
    PF_LOCK_SOXR,
    PF_LOCK_REMOTE, /* loading libcurl, and the tables of storage/remote; never held in a wait */
    PF_LIBRARY_LOCKS
} pf_library_lock;
void pf_lock_library(pf_library_lock lock);
void pf_unlock_library(pf_library_lock lock);

/* A notifier wakes threads with no lock, so a driver's callback or a signal handler may use it.
 * Take its count, check the condition, then wait: a notification in between is not lost.
 *
 * Notifiers are static, since a driver may call back after its loader is gone. They are lent in
 * turn and never returned; two owners of one only wake each other needlessly. */
typedef struct pf_notifier {
    _Alignas(64) pinfeed_waker waker; /* notifies it */
    _Atomic uint32_t count;
    _Atomic uint32_t sleepers;
    _Atomic uint32_t callbacks; /* calls of the waker, and how many a driver was asked for */
    _Atomic uint32_t callbacks_asked;
} pf_notifier;

pf_notifier *pf_notifier_borrow(void);
void pf_notify(pf_notifier *notifier);
uint32_t pf_notifier_count(pf_notifier *notifier);
/* Returns once the count is no longer `seen`, at the deadline, or early for no reason. */
void pf_notifier_wait(pf_notifier *notifier, uint32_t seen, uint64_t deadline);

#endif
