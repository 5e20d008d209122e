#include "loader/decode_trial.h"

#include "base/util.h"

#include <pinfeed/stats.h>

enum {
    HOST_BEFORE,
    DEVICE,
    HOST_AFTER,
    STRETCHES = 100, /* from one trial to the next, so that the slower way costs little */
    LEAST_BATCHES = 12,
    LEAST_NS = 200000000,
    LEAST_GAIN_PERCENT = 5
};

static bool device_has_won(const uint64_t batch_ns[3]) {
    return batch_ns[DEVICE] * (100 + LEAST_GAIN_PERCENT) <
           PF_MIN(batch_ns[HOST_BEFORE], batch_ns[HOST_AFTER]) * 100;
}

static void end_stretch(pf_decode_trial *trial, uint64_t batches, uint64_t elapsed) {
    trial->batches = 0;
    if (trial->stretch == HOST_BEFORE &&
        (double)trial->waited_ns < PINFEED_NEGLIGIBLE_WAIT * (double)elapsed)
        return;
    if (trial->stretch <= HOST_AFTER)
        trial->batch_ns[trial->stretch] = elapsed / batches;
    trial->stretch = (trial->stretch + 1) % STRETCHES;
    trial->on_device = trial->stretch == DEVICE ||
                       (trial->stretch > HOST_AFTER && device_has_won(trial->batch_ns));
}

/* A ring's worth of batches may have been made before the change, or while those were taken. */
void pf_decode_trial_note(pf_decode_trial *trial, bool was_on_device, uint32_t ring_batches,
                          uint64_t asked_at, uint64_t now) {
    if (was_on_device != trial->on_device)
        return;
    if (++trial->batches <= ring_batches) {
        trial->began = now;
        trial->waited_ns = 0;
        return;
    }
    trial->waited_ns += now - asked_at;
    if (trial->batches - ring_batches >= LEAST_BATCHES && now - trial->began >= LEAST_NS)
        end_stretch(trial, trial->batches - ring_batches, now - trial->began);
}
