/* The ops of one field that run on the device: its kernels, and the buffer that they work in.
 *
 * Every slot shares that buffer, so batches must go to the device on one queue, one at a time.
 * Large images go through it a group of rows at a time. */
#ifndef PF_LOADER_DEVICE_OPS_H
#define PF_LOADER_DEVICE_OPS_H

#include "pipeline/deferred.h"

#include <pinfeed/backend.h>

typedef struct pf_device_ops pf_device_ops;

/* The passes of a batch's records, a bit for each, and their packets. It starts zeroed, and any
 * thread may add. */
typedef struct pf_batch_passes {
    _Atomic uint64_t present, summarising;
    _Atomic uint64_t part_bits; /* of every count of parts, so no less than the largest */
    _Atomic uint32_t packets;
} pf_batch_passes;

void pf_batch_passes_add(pf_batch_passes *passes, const pf_record *record);

/* Of the buffer that the kernels work in. */
uint64_t pf_device_ops_bytes(const pinfeed_device *device, const pinfeed_plan *plan, uint32_t rows,
                             const pf_deferral *deferral);

/* PINFEED_ERROR_UNSUPPORTED if the device declines, or lacks the room. It borrows the device. */
pinfeed_status pf_device_ops_create(pinfeed_device *device, const pinfeed_plan *plan, uint32_t rows,
                                    const pf_deferral *deferral, pf_device_ops **out,
                                    pinfeed_error *error);
/* Takes NULL. Its commands have ended. */
void pf_device_ops_destroy(pf_device_ops *ops);
const pf_deferral *pf_device_ops_deferral(const pf_device_ops *ops);

/* The most that a batch takes. */
size_t pf_device_ops_commands(const pf_device_ops *ops);

/* Enqueues the passes on the records that are the input of `run`, and makes their result its input.
 * `record` gets each command's event. */
pinfeed_status pf_device_ops_run(pf_device_ops *ops, void *queue, const pf_batch_passes *passes,
                                 pinfeed_plan_run *run, void (*record)(void *user, void *event),
                                 void *user, pinfeed_error *error);
/* The same result, from records in the host's memory. Free *out. */
pinfeed_status pf_device_ops_run_on_host(const pf_device_ops *ops, const uint8_t *records,
                                         uint32_t rows, uint8_t **out, pinfeed_error *error);

#endif
