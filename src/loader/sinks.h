/* The sinks through which a source's rows reach a slot. */
#ifndef PF_LOADER_SINKS_H
#define PF_LOADER_SINKS_H

#include "loader/slot.h"

/* One worker's sink for one field. */
typedef struct pf_slot_sink {
    pf_sink sink;
    const pf_plan *plan;
    const atomic_bool *stop; /* once set, the slot will be discarded, and rows may be left out */
    size_t field;
    size_t row_bytes;     /* in staging, unless the rows have extents */
    void *row_scratch;    /* an open row that the host's plan has yet to read; or a cleaned one */
    pf_row_output output; /* with the plan's scratch */
    uint32_t rows_seen;
    uint64_t transform_ns;

    pf_slot *slot;
    uint8_t *staging;
    int64_t misfit; /* the bits of a value that the output type cannot hold, or 0 */
    uint32_t misfit_row;
} pf_slot_sink;

pinfeed_status pf_sink_init(pf_slot_sink *sink, const pf_layout *layout, size_t field,
                            const atomic_bool *stop, pinfeed_error *error);
void pf_sink_clear(pf_slot_sink *sink);

/* Aims the sink at rows [first_row, first_row + count) of a slot. */
void pf_sink_aim(pf_slot_sink *sink, pf_slot *slot, uint32_t first_row, uint32_t count);

/* Fails if a row that it was given since then has a value that its plan would change. */
pinfeed_status pf_sink_check(const pf_slot_sink *sink, pinfeed_error *error);

/* Once aimed: runs the plan on ragged rows that waited on the host for the batch's largest size. */
void pf_sink_pad_rows(pf_slot_sink *sink, uint32_t first_row, uint32_t count);

#endif
