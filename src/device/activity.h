/* The record of calls into drivers, which a program's watchdog or crash handler can read. */
#ifndef PF_DEVICE_ACTIVITY_H
#define PF_DEVICE_ACTIVITY_H

#include <stdbool.h>

typedef struct pf_driver_visit {
    const char *outer; /* the thread's backend before, if visits nest */
    bool starts;
} pf_driver_visit;

pf_driver_visit pf_driver_enter(const char *backend, bool starts);
void pf_driver_leave(const pf_driver_visit *visit);

#define PF_DRIVER_VISIT(backend, starts)                                                           \
    __attribute__((cleanup(pf_driver_leave), unused)) pf_driver_visit pf_visit =                   \
        pf_driver_enter(backend, starts)

/* The rest of the block counts as one call. The second is for those that start or compile. */
#define PF_IN_DRIVER(backend) PF_DRIVER_VISIT(backend, false)
#define PF_STARTING_DRIVER(backend) PF_DRIVER_VISIT(backend, true)

#endif
