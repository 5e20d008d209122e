#include "loader/mixing.h"

#include "base/dtype.h"

#include <inttypes.h>

static int64_t class_of(const pf_slot *slot, uint32_t row) {
    const pf_layout *layout = slot->layout;
    return pf_load_integer(pf_slot_staging(slot, layout->hard_labels),
                           layout->fields[layout->hard_labels].largest.dtype, row);
}

static bool has_classes(const pf_layout *layout) {
    return layout->tail->batches.count && layout->fields[layout->hard_labels].largest.ndim == 1;
}

/* Class numbers in a column of their own would pass for the shares of one class. */
static pinfeed_status check_shares(const pf_slot *slot, const pf_sample *sample,
                                   pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    const pinfeed_tensor *hard = &layout->fields[layout->hard_labels].largest;
    if (hard->ndim != 2 || hard->shape[1] != 1 || !pf_dtype_is_integer(hard->dtype) ||
        (uint64_t)class_of(slot, sample->row) <= 1)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "sample %" PRId64 " has the label [%" PRId64 "], but mixing takes a row for "
                   "shares; store class numbers in the shape N, and not N x 1",
                   sample->index, class_of(slot, sample->row));
}

pinfeed_status pf_patch_rows(pf_slot *slot, const pf_sample *samples, uint32_t count,
                             pinfeed_error *error) {
    const pf_layout *layout = slot->layout;
    int64_t classes =
        has_classes(layout) ? layout->fields[layout->soft_labels].largest.shape[1] : 0;
    for (const pf_sample *sample = samples; sample < samples + count; sample++) {
        slot->keys[sample->row] = sample->random_key;
        if (slot->blank[sample->row])
            continue;
        if (layout->tail->batches.count)
            PF_TRY(check_shares(slot, sample, error));
        if (classes && (uint64_t)class_of(slot, sample->row) >= (uint64_t)classes)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "sample %" PRId64 " has the label %" PRId64 ", but mixing has %" PRId64
                           " classes; raise the op's num_classes",
                           sample->index, class_of(slot, sample->row), classes);
        for (size_t i = 0; i < layout->field_count; i++)
            if (pf_is_patched(&layout->fields[i].patching) && !layout->fields[i].on_device) {
                pf_patched field = pf_slot_patched(slot, i, pf_slot_staging(slot, i));
                pf_erase_row(&field, sample->row);
            }
    }
    return PINFEED_OK;
}

static void write_labels(const pf_slot *slot, const pf_patched *field) {
    const pf_layout *layout = slot->layout;
    const pinfeed_tensor *hard = &layout->fields[layout->hard_labels].largest;
    uint64_t classes = (uint64_t)layout->fields[layout->soft_labels].largest.shape[1];
    float *soft = (float *)pf_slot_staging(slot, layout->soft_labels);
    memset(soft, 0, slot->step.rows * classes * sizeof *soft);
    for (uint32_t row = 0; row < slot->step.rows; row++) {
        if (slot->blank[row])
            continue;
        if (hard->ndim == 1)
            soft[row * classes + (uint64_t)class_of(slot, row)] = 1;
        for (size_t at = row * classes; hard->ndim > 1 && at < (row + 1) * classes; at++)
            soft[at] =
                (float)pf_load_real(pf_slot_staging(slot, layout->hard_labels), hard->dtype, at);
    }
    pf_mix_labels(field, soft, classes);
}

/* Rows depend on each other, so a job takes a band of the image in place of its rows. */
void pf_patch_batch(pf_slot *slot, uint32_t first_row, uint32_t count) {
    const pf_layout *layout = slot->layout;
    for (size_t i = 0; layout->tail->batches.count && i < layout->field_count; i++) {
        if (!pf_is_patched(&layout->fields[i].patching))
            continue;
        pf_patched field = pf_slot_patched(slot, i, pf_slot_staging(slot, i));
        uint64_t height = (uint64_t)field.patching->form.size.height, rows = slot->step.rows;
        if (!layout->fields[i].on_device)
            pf_mix_lines(&field, first_row * height / rows, (first_row + count) * height / rows);
        if (first_row == 0)
            write_labels(slot, &field);
    }
}
