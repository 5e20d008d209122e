#include "loader/tuning.h"

#include "base/util.h"

#include <sched.h>

enum {
    RUN_BYTES = 1 << 20, /* enough to make the lock's cost vanish */
    MOST_CHEAP_ROWS = 4096,
    MOST_COSTLY_ROWS = 8,

    HINT_BYTES = 32 << 20,
    MOST_HINT_ROWS = 4096,

    /* The sizes below count parts of the workers' last-level cache, which has this many. */
    CACHE_PARTS = 32,

    /* Small batches get a longer ring, which needs fewer wakes. Staging is read again at once, so
     * there the ring is kept short enough to stay in cache. */
    ZERO_COPY_RING_PARTS = 14,
    STAGED_RING_PARTS = 6,
    LEAST_PREFETCH = 3,
    MOST_PREFETCH = 31,

    /* A consumer counts as starved if it had to wait for one of its last batches. */
    STARVED_BATCHES = 8,
    ZERO_COPY_STARVED_PARTS = 10,
    STAGED_STARVED_PARTS = 15,

    /* The rest of the cache is left to the rows that are read, and to the consumer. */
    BATCH_PARTS = 24,
    LEAST_STREAMED_PARTS = 2,
    /* Streaming halves the traffic to memory, which more workers than this may use up. */
    FEW_WORKERS = 4,

    SHORTEST_NAP_NS = 50000,
    LONGEST_NAP_NS = 1000000
};

/* Its writes are copies through the same caches. */
static bool copies_on_cpu(const pf_layout *layout) {
    return !layout->zero_copy && layout->device_type == PINFEED_DEVICE_CPU;
}

/* The device is this CPU, and can find a batch in the cache. */
static bool stays_cached(const pf_layout *layout, uint64_t part) {
    return copies_on_cpu(layout) || (layout->device_type <= PINFEED_DEVICE_CPU &&
                                     layout->staging_bytes <= BATCH_PARTS * part / 2);
}

static uint32_t choose_run_rows(const pf_layout *layout, const pinfeed_source *source,
                                uint32_t workers) {
    if (source->length == PINFEED_LENGTH_UNKNOWN)
        return layout->rows;
    uint64_t runs = PF_MAX(pf_divide_up(layout->staging_bytes, RUN_BYTES),
                           pf_divide_up(layout->rows, MOST_CHEAP_ROWS));
    /* Nothing is known of what such a sample costs, so every worker gets a share of each batch. */
    if (source->traits.costly_samples) {
        runs = PF_MAX(runs, 2 * (uint64_t)workers);
        runs = PF_MAX(runs, pf_divide_up(layout->rows, MOST_COSTLY_ROWS));
    }
    return (uint32_t)pf_divide_up(layout->rows, runs);
}

static uint32_t choose_hint_rows(const pf_tuning *tuning, const pf_layout *layout,
                                 const pinfeed_source *source) {
    uint64_t row_bytes = PF_MAX(source->traits.encoded_bytes, 1);
    for (size_t i = 0; !source->traits.encoded_bytes && i < source->field_count; i++)
        row_bytes += layout->fields[i].plan->input_row_bytes;
    uint64_t under_way = (uint64_t)tuning->run_rows * (tuning->workers + 1);
    return (uint32_t)PF_MIN(under_way + pf_clamp(HINT_BYTES / row_bytes, 1, MOST_HINT_ROWS),
                            INT32_MAX);
}

/* The batches that give each worker a run. */
static uint32_t batches_for_workers(const pf_tuning *tuning, const pf_layout *layout) {
    return (uint32_t)pf_divide_up(tuning->workers, pf_divide_up(layout->rows, tuning->run_rows));
}

static uint32_t choose_slots(const pf_tuning *tuning, const pf_layout *layout, uint64_t part,
                             uint32_t prefetch) {
    if (layout->output_count)
        return layout->output_count;
    if (prefetch)
        return prefetch + 1;
    if (!tuning->workers)
        return LEAST_PREFETCH + 1;
    /* Another device does not read from the cache, and needs its ring to ride out delays. */
    if (layout->device_type > PINFEED_DEVICE_CPU)
        part = PF_MIB;
    uint64_t bytes = part * (layout->zero_copy ? ZERO_COPY_RING_PARTS : STAGED_RING_PARTS);
    prefetch = (uint32_t)pf_clamp(bytes / layout->slot_bytes, LEAST_PREFETCH, MOST_PREFETCH);
    return PF_MAX(prefetch, batches_for_workers(tuning, layout) + 2) + 1;
}

/* When moving bytes holds a CPU device back, a long queue only pushes batches out of the cache
 * before they are used. The whole ring is used again once the consumer stops waiting. */
static uint32_t choose_starved_depth(const pf_tuning *tuning, const pf_layout *layout,
                                     uint64_t part) {
    uint64_t bytes = part * (layout->zero_copy ? ZERO_COPY_STARVED_PARTS : STAGED_STARVED_PARTS);
    return (uint32_t)PF_MAX(bytes / layout->slot_bytes, batches_for_workers(tuning, layout) + 1);
}

static uint32_t choose_cached_slots(const pf_layout *layout, const pf_cores *cores, uint64_t part) {
    if (cores->stream_slowly && layout->device_type <= PINFEED_DEVICE_CPU &&
        (uint64_t)cores->workers * cores->local_ranks <= FEW_WORKERS)
        return UINT32_MAX;
    if (copies_on_cpu(layout) || layout->staging_bytes < LEAST_STREAMED_PARTS * part)
        return UINT32_MAX;
    return stays_cached(layout, part) ? (uint32_t)(BATCH_PARTS * part / layout->staging_bytes) : 0;
}

pf_tuning pf_tuning_choose(const pf_layout *layout, const pinfeed_source *source,
                           const pf_cores *cores, uint32_t prefetch) {
    uint32_t workers = cores->workers;
    uint64_t part = cores->cache_bytes / CACHE_PARTS;
    pf_tuning tuning = {.workers = workers, .run_rows = choose_run_rows(layout, source, workers)};
    tuning.hint_rows = choose_hint_rows(&tuning, layout, source);
    tuning.wanted_slots = choose_slots(&tuning, layout, part, prefetch);
    /* A CPU device copies a queue's writes on one core, so a second lane lets it use another. Ops
     * on the device share one buffer, so their batches keep to one queue. */
    tuning.lanes = copies_on_cpu(layout) && workers && !layout->blocking && !layout->has_device_ops
                       ? PF_MOST_LANES
                       : 1;
    tuning.starved_depth = stays_cached(layout, part) && !prefetch && !source->traits.costly_samples
                               ? choose_starved_depth(&tuning, layout, part)
                               : UINT32_MAX;
    tuning.cached_slots = choose_cached_slots(layout, cores, part);
    /* The program's own code is called for a batch's runs in order. */
    tuning.keeps_writers =
        stays_cached(layout, part) && workers > 1 && !source->traits.side_effects;
    return tuning;
}

/* Waking a starved consumer for each batch costs the workers a tenth of their time when batches are
 * tens of microseconds apart. It then sleeps while a part of the ring fills, which delays a batch
 * but not the run. A short queue must not fill meanwhile, or the workers would rest. */
uint64_t pf_tuning_nap(const pf_tuning *tuning, pf_pace *pace, uint32_t spare_slots, uint64_t now) {
    uint64_t batches = pace->taken;
    uint64_t elapsed = now - pace->waited_at;
    uint64_t gathered = PF_MIN(spare_slots / 3, tuning->starved_depth / 2);
    bool mostly_waiting = pace->waited_ns > elapsed / 2;
    *pace = (pf_pace){.waited_at = now};
    if (!mostly_waiting || !batches || gathered < 2 || elapsed / batches > LONGEST_NAP_NS / 2)
        return 0;
    uint64_t nap = PF_MIN(elapsed / batches * gathered, LONGEST_NAP_NS);
    return nap >= SHORTEST_NAP_NS ? nap : 0;
}

bool pf_tuning_has_room(const pf_tuning *tuning, const pf_pace *pace, uint32_t queued) {
    /* With no workers, nothing is read before the consumer asks for it. */
    if (!tuning->workers)
        return !queued;
    return queued < tuning->starved_depth || pace->taken >= STARVED_BATCHES;
}

int pf_tuning_cpu(const pf_tuning *tuning) {
    return tuning->keeps_writers ? sched_getcpu() : PF_ANY_CPU;
}

/* A slot of a single run goes back to the CPU that filled it. */
pf_slot **pf_tuning_choose_slot(const pf_tuning *tuning, pf_slot **free_slots, int cpu) {
    if (cpu != PF_ANY_CPU && tuning->run_rows >= (*free_slots)->layout->rows)
        for (pf_slot **link = free_slots; *link && !(*link)->fence; link = &(*link)->next)
            if (pf_runs_written_by(&(*link)->runs, 0, cpu))
                return link;
    return free_slots;
}
