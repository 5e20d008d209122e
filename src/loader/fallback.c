#include "loader/fallback.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

static void run_row(const pf_plan *plan, const uint8_t *input, uint32_t row,
                    const pf_row_output *output) {
    const pinfeed_plan *about = &plan->description;
    if (about->kind == PINFEED_FIELD_DENSE) {
        pf_plan_run_row(plan, input + row * plan->input_row_bytes, about->height, about->width,
                        output);
        return;
    }
    pinfeed_row_extent extent = ((const pinfeed_row_extent *)input)[row];
    const void *stored = input + extent.offset;
    if (about->kind == PINFEED_FIELD_RAGGED)
        pf_plan_run_row(plan, stored, extent.height, extent.width, output);
    else
        pf_plan_run_sparse(plan, stored, (const uint32_t *)stored + extent.width, extent.width,
                           output);
}

pinfeed_status pf_fall_back(const pf_plan *plan, const pinfeed_plan_run *run, size_t row_bytes,
                            pinfeed_error *error) {
    pf_row_output output = {.height = run->output_height,
                            .width = run->output_width,
                            .scratch = pf_alloc_aligned(plan->scratch_bytes)};
    if (!output.scratch)
        return PF_NO_MEMORY(error);
    for (uint32_t row = 0; row < run->rows; row++) {
        output.bytes = (uint8_t *)run->output + row * row_bytes;
        run_row(plan, run->input, row, &output);
    }
    free(output.scratch);
    return PINFEED_OK;
}
