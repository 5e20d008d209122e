#include "device/activity.h"

#include <pinfeed/device.h>

#include <stdatomic.h>

/* The low half counts the calls under way, and the high half each beginning and end. */
#define STEP ((uint64_t)1 << 32)
static _Atomic uint64_t calls;
static _Atomic uint32_t starts_under_way;
static _Thread_local const char *current;

pf_driver_visit pf_driver_enter(const char *backend, bool starts) {
    pf_driver_visit visit = {current, starts};
    current = backend;
    if (starts)
        starts_under_way++;
    calls += STEP + 1;
    return visit;
}

void pf_driver_leave(const pf_driver_visit *visit) {
    calls += STEP - 1;
    if (visit->starts)
        starts_under_way--;
    current = visit->outer;
}

uint64_t pinfeed_driver_activity(bool *starting) {
    uint64_t seen = calls;
    if (starting)
        *starting = starts_under_way > 0;
    return seen % STEP ? seen : 0;
}

const char *pinfeed_driver_on_thread(void) {
    return current;
}
