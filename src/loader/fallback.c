#include "loader/fallback.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

static void run_rows(const pf_slot *slot, size_t index, const uint8_t *input, void *scratch) {
    const pf_plan *plan = slot->layout->fields[index].plan;
    const pinfeed_plan *about = &plan->description;
    const pf_slot_field *field = &slot->fields[index];
    size_t row_bytes = field->tensor.bytes / slot->step.rows;
    pf_row_output output = {.height = field->height, .width = field->width, .scratch = scratch};
    for (uint32_t row = 0; row < slot->step.rows; row++) {
        output.bytes = field->fallback + row * row_bytes;
        if (about->kind == PINFEED_FIELD_DENSE) {
            pf_plan_run_row(plan, input + row * plan->input_row_bytes, about->height, about->width,
                            &output);
            continue;
        }
        pinfeed_row_extent extent = ((const pinfeed_row_extent *)input)[row];
        const void *stored = input + extent.offset;
        if (about->kind == PINFEED_FIELD_RAGGED)
            pf_plan_run_row(plan, stored, extent.height, extent.width, &output);
        else
            pf_plan_run_sparse(plan, stored, (const uint32_t *)stored + extent.width, extent.width,
                               &output);
    }
}

pinfeed_status pf_fall_back(pf_slot *slot, size_t index, void *queue, pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    const pf_field_layout *place = &layout->fields[index];
    const pf_slot_part *part = &slot->parts[place->part];
    pf_slot_field *field = &slot->fields[index];
    if (!field->fallback)
        field->fallback = pf_alloc_aligned(place->largest.bytes);
    void *scratch = pf_alloc_aligned(place->plan->scratch_bytes);
    uint8_t *copy = part->address ? NULL : pf_alloc_aligned(place->staged_bytes);
    pinfeed_status status = PINFEED_OK;
    if (!field->fallback || !scratch || (!part->address && !copy))
        status = PF_NO_MEMORY(error);
    else if (copy)
        status = layout->backend->read(layout->handle, queue, part->buffer, place->offset, copy,
                                       place->staged_bytes, error);
    if (status == PINFEED_OK)
        run_rows(slot, index, copy ? copy : pf_slot_staging(slot, index), scratch);
    free(copy);
    free(scratch);
    return status;
}
