#include "loader/sizing.h"

#include "base/error.h"
#include "base/util.h"
#include "source/combine.h"

static bool tally_indexes(const pinfeed_source *part, const void *tally) {
    if (part->ops->tally_indexes)
        part->ops->tally_indexes(part, (pf_index_tally *)tally);
    return false;
}

pinfeed_status pf_size_ring(const pf_layout *layout, pinfeed_source *source, const pf_order *order,
                            const pinfeed_loader_options *options, uint32_t local_ranks,
                            uint32_t wanted, pf_sizes *sizes, pinfeed_error *error) {
    uint64_t budget = pf_rank_budget(options->memory_budget, local_ranks);
    uint64_t weights = pf_weights_held_bytes(order->weights);
    uint64_t held = pf_source_held_bytes(source) + weights;
    uint64_t room = budget - PF_MIN(budget, held + layout->work_bytes);
    /* A cache that an earlier loader filled must not lock out the next one. */
    if (!options->memory_budget)
        room = PF_MAX(room, budget / 2);
    uint64_t slots = PF_MIN(wanted, room / layout->slot_bytes);
    if (slots < PF_MAX(layout->output_count, 1)) {
        pf_error_set(
            error, PINFEED_ERROR_MEMORY, "%s of %u rows needs %s, but the memory budget is %s",
            layout->output_count ? "the ring of batches" : "a batch", layout->rows,
            pf_size_text(layout->slot_bytes * PF_MAX(layout->output_count, 1) + layout->work_bytes)
                .text,
            pf_size_text(budget).text);
        if (held)
            pf_error_append(error, ", of which the data %s %s",
                            weights ? "and its weights hold" : "holds", pf_size_text(held).text);
        pf_error_append(error, "; use a smaller `batch_size` or a larger `memory_budget`");
        return PINFEED_ERROR_MEMORY;
    }
    /* Unless told otherwise, leave half of a tight budget to the source's caches. */
    if ((source->ops->held_bytes || source->files.size) && !options->prefetch &&
        !layout->output_count && slots > 2)
        slots = pf_clamp(room / 2 / layout->slot_bytes, 2, slots);
    /* Unless told otherwise, leave most of the device to the model. */
    uint64_t device_room =
        pinfeed_device_get_info(layout->device)->memory_bytes / (options->prefetch ? 1 : 4);
    if (device_room && layout->device_bytes && !layout->output_count)
        slots = pf_clamp(device_room / layout->device_bytes, 1, slots);
    /* Nobody asked for indexes, so those that an earlier loader made never cost this one its ring.
     */
    pf_index_tally indexes = {0};
    pf_source_has_part(source, tally_indexes, &indexes);
    uint64_t taken = held + indexes.bytes + layout->work_bytes + slots * layout->slot_bytes;
    *sizes = (pf_sizes){budget, (uint32_t)slots, budget - PF_MIN(budget, taken), indexes};
    return PINFEED_OK;
}
