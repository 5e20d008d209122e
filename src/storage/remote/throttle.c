#include "storage/remote/throttle.h"

#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"

enum { SUCCESSES_FOR_A_PLACE = 16 };

static pf_notifier place_freed;

static bool try_to_enter(pf_throttle *self) {
    pf_lock_library(PF_LOCK_REMOTE);
    if (self->generation != pf_process_generation())
        self->running = 0;
    self->generation = pf_process_generation();
    bool has_place = !self->most || self->running < self->most;
    self->running += has_place;
    pf_unlock_library(PF_LOCK_REMOTE);
    return has_place;
}

pinfeed_status pf_throttle_enter(pf_throttle *throttle, pinfeed_error *error) {
    for (uint32_t seen; seen = pf_notifier_count(&place_freed), !try_to_enter(throttle);) {
        PF_TRY(pf_wait_check(error));
        pf_notifier_wait(&place_freed, seen, pf_now() + 50 * PF_MILLISECOND);
    }
    return PINFEED_OK;
}

void pf_throttle_leave(pf_throttle *throttle, pf_crowding sign) {
    pf_lock_library(PF_LOCK_REMOTE);
    uint64_t others = --throttle->running;
    if (sign == PF_SERVED && ++throttle->successes % SUCCESSES_FOR_A_PLACE == 0 && throttle->most)
        throttle->most++;
    /* A request that was alone was not refused for its company. */
    if (sign == PF_CROWDED && others && (!throttle->most || others < throttle->most))
        throttle->most = others;
    bool is_awaited = others < throttle->most;
    pf_unlock_library(PF_LOCK_REMOTE);
    if (is_awaited)
        pf_notify(&place_freed);
}
