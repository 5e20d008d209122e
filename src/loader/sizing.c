#include "loader/sizing.h"

#include "base/error.h"
#include "base/util.h"

#include <stdio.h>

enum {
    RUN_BYTES = 1 << 20, /* enough to make the lock's cost vanish */
    MOST_COPIED_ROWS = 4096,
    MOST_DECODED_ROWS = 8,
    /* Small batches get a longer ring, which needs fewer wakes. Staging is read again at once, so
     * there the ring is kept short enough to stay in cache. */
    ZERO_COPY_RING_BYTES = 14 << 20,
    STAGED_RING_BYTES = 6 << 20,
    ZERO_COPY_CACHED_BYTES = 10 << 20,
    STAGED_CACHED_BYTES = 15 << 20,
    LEAST_PREFETCH = 3,
    MOST_PREFETCH = 31,
    AHEAD_BYTES = 32 << 20,
    MOST_AHEAD_ROWS = 4096
};

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
    return PF_MAX(least, PF_MIN(value, most));
}

static uint32_t choose_run_rows(const pinfeed_loader *loader) {
    const pinfeed_source *source = loader->source;
    uint64_t rows = loader->layout.rows;
    if (pf_loader_is_stream(loader))
        return (uint32_t)rows;
    uint64_t runs = PF_MAX(pf_divide_up(loader->layout.staging_bytes, RUN_BYTES),
                           pf_divide_up(rows, MOST_COPIED_ROWS));
    /* Nothing is known of what such a sample costs, so every worker gets a share of each batch. */
    if (source->traits.costly_samples) {
        runs = PF_MAX(runs, 2 * (uint64_t)loader->info.workers);
        runs = PF_MAX(runs, pf_divide_up(rows, MOST_DECODED_ROWS));
    }
    return (uint32_t)pf_divide_up(rows, runs);
}

static uint32_t choose_ahead_rows(const pinfeed_loader *loader) {
    uint64_t row_bytes = PF_MAX(loader->source->traits.encoded_bytes, 1);
    for (size_t i = 0; !loader->source->traits.encoded_bytes && i < loader->source->field_count;
         i++)
        row_bytes += loader->layout.columns[i].plan->input_row_bytes;
    uint64_t in_flight = (uint64_t)loader->run_rows * (loader->info.workers + 1);
    return (uint32_t)PF_MIN(in_flight + clamp(AHEAD_BYTES / row_bytes, 1, MOST_AHEAD_ROWS),
                            INT32_MAX);
}

static uint64_t wanted_slots(const pinfeed_loader *loader) {
    if (loader->layout.output_count)
        return loader->layout.output_count;
    if (loader->options.prefetch)
        return loader->options.prefetch + 1;
    if (!loader->info.workers)
        return LEAST_PREFETCH + 1;
    uint64_t runs = pf_divide_up(loader->layout.rows, loader->run_rows);
    uint64_t to_occupy_workers = pf_divide_up(loader->info.workers, runs) + 2;
    uint64_t ring_bytes = loader->layout.zero_copy ? ZERO_COPY_RING_BYTES : STAGED_RING_BYTES;
    uint64_t prefetch =
        clamp(ring_bytes / loader->layout.slot_bytes, LEAST_PREFETCH, MOST_PREFETCH);
    return PF_MAX(prefetch, to_occupy_workers) + 1;
}

/* When moving bytes holds a CPU device back, a long queue only pushes batches out of the
 * cache before they are used. The whole ring is used again once the consumer stops waiting. */
static uint32_t choose_starved_depth(const pinfeed_loader *loader) {
    const pf_layout *layout = &loader->layout;
    if (!layout->stays_cached || loader->options.prefetch || loader->source->traits.costly_samples)
        return UINT32_MAX;
    uint64_t runs = pf_divide_up(layout->rows, loader->run_rows);
    uint64_t bytes = layout->zero_copy ? ZERO_COPY_CACHED_BYTES : STAGED_CACHED_BYTES;
    return (uint32_t)PF_MAX(bytes / layout->slot_bytes,
                            pf_divide_up(loader->info.workers, runs) + 1);
}

pinfeed_status pf_size_ring(pinfeed_loader *loader, pinfeed_error *error) {
    const pf_layout *layout = &loader->layout;
    pinfeed_loader_info *info = &loader->info;
    loader->run_rows = choose_run_rows(loader);
    loader->ahead_rows = choose_ahead_rows(loader);
    loader->starved_depth = choose_starved_depth(loader);
    loader->keeps_writers =
        layout->stays_cached && info->workers > 1 && !loader->source->traits.side_effects;

    uint64_t budget = loader->options.memory_budget
                          ? loader->options.memory_budget
                          : pf_default_budget() / loader->ranks.local_size;
    uint64_t held = pf_source_held_bytes(loader->source);
    uint64_t room = budget - PF_MIN(budget, held);
    /* A cache that an earlier loader filled must not lock out the next one. */
    if (!loader->options.memory_budget)
        room = PF_MAX(room, budget / 2);
    uint64_t wanted = wanted_slots(loader);
    uint64_t slots = PF_MIN(wanted, room / layout->slot_bytes);
    if (slots < PF_MAX(layout->output_count, 1)) {
        pf_error_set(error, PINFEED_ERROR_MEMORY,
                     "%s of %u rows needs %s, but the memory budget is %s",
                     layout->output_count ? "the ring of batches" : "a batch", layout->rows,
                     pf_size_text(layout->slot_bytes * PF_MAX(layout->output_count, 1)).text,
                     pf_size_text(budget).text);
        if (held)
            pf_error_append(error, ", of which the data holds %s", pf_size_text(held).text);
        pf_error_append(error, "; use a smaller batch size or a larger memory budget");
        return PINFEED_ERROR_MEMORY;
    }
    /* Unless told otherwise, leave half of a tight budget to the source's caches. */
    if ((loader->source->ops->held_bytes || loader->source->files.size) &&
        !loader->options.prefetch && !layout->output_count && slots > 2)
        slots = clamp(room / 2 / layout->slot_bytes, 2, slots);
    /* Unless told otherwise, leave most of the device to the model. */
    uint64_t device_room =
        pinfeed_device_get_info(layout->device)->memory_bytes / (loader->options.prefetch ? 1 : 4);
    if (device_room && layout->device_bytes && !layout->output_count)
        slots = clamp(device_room / layout->device_bytes, 1, slots);
    if (slots < wanted && (loader->options.prefetch || slots < 2)) {
        char message[160];
        snprintf(message, sizeof message,
                 "prefetching %u batches, not %u: no more fit the memory budget and the device",
                 (unsigned)slots - 1, (unsigned)wanted - 1);
        pf_loader_notify(loader, PINFEED_NOTICE_INFO, message);
    }

    info->memory_budget = budget;
    info->ring_batches = (uint32_t)slots;
    info->ring_bytes = slots * layout->slot_bytes;
    info->pinned_bytes = layout->pinned ? slots * layout->staging_bytes : 0;
    loader->cache_budget.left = budget - PF_MIN(budget, held + info->ring_bytes);
    return PINFEED_OK;
}
