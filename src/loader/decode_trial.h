/* Whether to decode on the device, as measured on the running job.
 *
 * The device's time is taken from the model, so only the consumer's own rate can tell. While the
 * consumer is starved, a trial times three stretches of batches: decoded on the host, on the
 * device, and on the host again. The device is kept if it beat both, until the next trial. */
#ifndef PF_LOADER_DECODE_TRIAL_H
#define PF_LOADER_DECODE_TRIAL_H

#include <stdbool.h>
#include <stdint.h>

/* It starts zeroed. Only the first member is for the caller to read. */
typedef struct pf_decode_trial {
    bool on_device; /* for the batches that begin now */
    uint32_t stretch;
    uint64_t batches; /* of this stretch; the rest count from when it has settled */
    uint64_t began, waited_ns;
    uint64_t batch_ns[3];
} pf_decode_trial;

/* The consumer has taken a batch, after waiting since `asked_at`. */
void pf_decode_trial_note(pf_decode_trial *trial, bool was_on_device, uint32_t ring_batches,
                          uint64_t asked_at, uint64_t now);

#endif
