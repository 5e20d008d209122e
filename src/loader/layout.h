/* What a batch holds, and where each field lies in a slot's memory.
 *
 * Only layout.c writes a layout, and never while a slot exists, so any thread may read it. */
#ifndef PF_LOADER_LAYOUT_H
#define PF_LOADER_LAYOUT_H

#include "loader/device_ops.h"
#include "loader/patching.h"

#include <pinfeed/loader.h>

#define PF_NO_FIELD SIZE_MAX

/* One field of a batch. The source's fields come first, in its order; the rest have no plan. */
typedef struct pf_field_layout {
    pinfeed_tensor largest; /* owns its name */
    pf_plan *plan;
    pf_patching patching;
    size_t size_field;        /* where each row's own height and width, or its length, go */
    pinfeed_buffer **outputs; /* the caller's, one for each slot; or NULL */
    bool is_text;             /* its rows stay in the heap, unpadded, and it has no part */

    /* Set once the device is known. */
    bool on_device; /* the backend runs the plan, into a buffer of the field's own */
    void *prepared;
    pf_device_ops *ops; /* the backend runs ops before that, so staging holds records; or NULL */
    size_t part;
    size_t offset;
    size_t staged_bytes;
    size_t heap_bytes; /* of ragged rows that wait on the host for the batch's largest size */
} pf_field_layout;

/* One buffer with its staging, which one command uploads. */
typedef struct pf_part {
    size_t bytes;
    size_t last_field;
    pinfeed_buffer **outputs; /* borrowed from its only field */
} pf_part;

typedef struct pf_layout {
    uint32_t rows; /* the most in a batch */
    pf_field_layout *fields;
    size_t field_count;
    size_t index_field;
    const pf_tail *tail; /* the source's, for as long as rows are read; or NULL */
    size_t hard_labels;  /* if it mixes: the source's labels, and the field that it adds */
    size_t soft_labels;
    bool may_blank_rows;
    uint32_t output_count; /* of the caller's buffers for each field; 0 if there are none */

    /* Set once the device is known. */
    pinfeed_device *device;
    const pinfeed_backend *backend;
    void *handle;
    pinfeed_device_type device_type;
    pf_part *parts;
    size_t part_count;
    bool zero_copy;
    bool maps; /* zero-copy, with an unmap and a map for each batch */
    bool pinned;
    bool blocking;
    bool has_device_plans;
    bool has_device_ops;
    pinfeed_decode decode; /* AUTO: the device can, where that proves faster */
    /* Why the device declined a field's ops, or its decoding, if it did. */
    pinfeed_error ops_refusal, decode_refusal;
    bool has_heaps;
    void *zero_row;         /* written over what a plan on the device made of a blank row */
    uint64_t staging_bytes; /* these are for one slot */
    uint64_t device_bytes;
    uint64_t slot_bytes;
    uint64_t work_bytes; /* on the device, for the ops of all slots */
} pf_layout;

/* `needed_rows` is the most that the order can fill. */
pinfeed_status pf_layout_create(const pinfeed_source *source, const pinfeed_loader_options *options,
                                uint32_t needed_rows, pf_layout **out, pinfeed_error *error);
void pf_layout_destroy(pf_layout *layout);

/* Chooses the transfer mode and where ops and plans run, and retains the device. */
pinfeed_status pf_layout_attach(pf_layout *layout, const pinfeed_source *source,
                                pinfeed_device *device, const pinfeed_loader_options *options,
                                uint64_t budget, pinfeed_error *error);
/* Undoes that, as far as it got. */
void pf_layout_detach(pf_layout *layout);

/* Whether batches need any command before the device can use them. */
static inline bool pf_layout_submits(const pf_layout *layout) {
    return !layout->zero_copy || layout->maps || layout->has_device_plans;
}

/* Whether workers go over a batch again, once all of its rows are read. */
static inline bool pf_layout_has_second_pass(const pf_layout *layout) {
    return layout->has_heaps || (layout->tail && layout->tail->batches.count);
}

/* Ragged and CSR rows follow a table of extents, each at a multiple of this. */
enum { PF_ROW_ALIGNMENT = 16 };

static inline size_t pf_extent_table_bytes(uint32_t rows) {
    return (size_t)rows * sizeof(pinfeed_row_extent);
}

#endif
