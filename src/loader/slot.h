/* A slot: one batch's staging and device buffers, and the commands on them.
 *
 * A pinfeed_batch is a slot that the consumer holds. The ring decides which thread may touch it. */
#ifndef PF_LOADER_SLOT_H
#define PF_LOADER_SLOT_H

#include "device/wait.h"
#include "loader/patches.h"
#include "loader/runs.h"
#include "order/order.h"

typedef enum pf_slot_state {
    PF_SLOT_FREE,
    PF_SLOT_READING,
    PF_SLOT_PADDING, /* ragged rows on the host, once the largest is known */
    PF_SLOT_FILLED,
    PF_SLOT_SUBMITTING,
    PF_SLOT_SUBMITTED,
    PF_SLOT_FAILED,
    PF_SLOT_HELD,
    PF_SLOT_DETACHED,
    PF_SLOT_DRAINING /* commands must end, or its memory be mapped, before it is free */
} pf_slot_state;

typedef struct pf_slot_part {
    void *buffer;
    void *pinned;
    uint8_t *address; /* NULL while a shared buffer is unmapped */
} pf_slot_part;

typedef struct pf_slot_field {
    pinfeed_tensor tensor;
    void *output;      /* of a plan on the device */
    uint8_t *fallback; /* what the host made in its place, once the device has refused to run it */
    uint8_t *heap;
    atomic_size_t used; /* bytes of the extent table and the rows behind it */
    uint64_t height;    /* of the output, with padding */
    uint64_t width;
    pf_batch_passes passes;
} pf_slot_field;

typedef struct pf_command {
    void *event;
    bool is_kernel;
} pf_command;

/* A sample that became padding, and why. */
typedef struct pf_skip {
    struct pf_skip *next;
    int64_t index;
    char message[];
} pf_skip;

/* Copies and kernels overlap only across two queues. */
typedef struct pf_queues {
    void *copy;
    void *kernel;
} pf_queues;

typedef struct pinfeed_batch {
    pinfeed_batch_info info;
    struct pf_ring *ring;
    const pf_layout *layout;
    pf_slot_part *parts;
    pf_slot_field *fields;
    int64_t *indices;
    uint64_t *keys; /* each row's random key, if there is a tail */
    bool *padding;
    bool *blank; /* padding that holds no sample: it arrives as zeros, whatever the plan */

    pf_command *commands;
    size_t command_count;
    size_t completed; /* of those, as far as anyone has looked */
    void *watched;    /* the event that will wake the pin thread */
    pf_watch watch;   /* on the last command, for the consumer */
    uint64_t submitted_at;
    uint64_t submit_ns;
    uint64_t taken_at;
    uint64_t uploaded_bytes;
    uint64_t stalled_ns; /* how long someone has waited for the commands */
    void *fence;         /* the consumer's last use of the device buffers */

    struct pinfeed_batch *next; /* in one of the ring's lists */
    pf_slot_state state;
    bool discarded;
    bool offers_packets; /* to the fields whose device can decode */
    bool streams;        /* it will leave the cache before it is read, so stores go around that */
    pf_step step;
    pf_runs runs;
    uint32_t finished_rows;
    uint32_t failed_row; /* the first of the run that `error` is from */
    pf_skip *skips;
    bool fell_back; /* the host ran a plan that the device refused; `error` has the reason */
    pinfeed_error error;
} pf_slot;

/* `number` picks the caller's output buffers. */
pinfeed_status pf_slot_create(struct pf_ring *ring, const pf_layout *layout, uint32_t number,
                              pf_slot **out, pinfeed_error *error);
/* Its own commands have ended. */
void pf_slot_destroy(pf_slot *slot);

/* For a slot that leaves the ring with the fields in `keep`. It swaps the memory that those do not
 * need for a new slot's, so that the ring goes on with pages that are already in place. */
void pf_slot_exchange(pf_slot *leaving, pf_slot *fresh, const bool *keep);
/* Frees that memory. */
void pf_slot_trim(pf_slot *slot, const bool *keep);

void pf_slot_begin(pf_slot *slot, const pf_step *step);
/* Once every row is read: fixes the shapes and counts the samples. */
void pf_slot_settle(pf_slot *slot);

/* NULL for text. */
static inline uint8_t *pf_slot_staging(const pf_slot *slot, size_t field) {
    const pf_field_layout *place = &slot->layout->fields[field];
    return place->is_text ? NULL : slot->parts[place->part].address + place->offset;
}

/* Where a ragged or CSR field's extent table starts. */
static inline uint8_t *pf_slot_extents(const pf_slot *slot, size_t field) {
    return slot->fields[field].heap ? slot->fields[field].heap : pf_slot_staging(slot, field);
}

/* `values` are the field's after its plan, on the host or on the device. */
static inline pf_patched pf_slot_patched(const pf_slot *slot, size_t field, void *values) {
    const pf_patching *patching = &slot->layout->fields[field].patching;
    pf_patched patched = {slot->layout, patching, patching->target, slot->keys, slot->blank};
    patched.target.buffer = values;
    patched.target.rows = slot->step.rows;
    return patched;
}

/* These enqueue and flush. The notifier is woken when the last command ends. After a
 * failure, the commands that did start are still in the slot. */
pinfeed_status pf_slot_submit(pf_slot *slot, const pf_queues *queues, pf_notifier *notifier,
                              pinfeed_error *error);
pinfeed_status pf_slot_map(pf_slot *slot, const pf_queues *queues, pinfeed_error *error);

/* OK once every command has completed, TIMEOUT until then, or the first failure. */
pinfeed_status pf_slot_poll(pf_slot *slot, pinfeed_error *error);
/* The same for the fence, which it releases once that has ended. */
pinfeed_status pf_slot_poll_fence(pf_slot *slot, pinfeed_error *error);
void pf_slot_forget_commands(pf_slot *slot);
/* Waits until the slot may be destroyed. False if the deadline came first. */
bool pf_slot_drain(pf_slot *slot, uint64_t deadline);

#endif
