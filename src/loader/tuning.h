/* The policy: every choice that changes only how fast a loader runs, never a batch.
 *
 * Most of it serves devices that are this CPU, where a batch should stay in the cache between the
 * worker that writes it and the consumer that reads it. docs/architecture.md gives the reasons. */
#ifndef PF_LOADER_TUNING_H
#define PF_LOADER_TUNING_H

#include "loader/slot.h"

enum { PF_MOST_LANES = 2 };

typedef struct pf_tuning {
    uint32_t workers;      /* 0: the consumer does their work, and the pin thread's */
    uint32_t run_rows;     /* that a worker fills at a time */
    uint32_t hint_rows;    /* how far ahead of a run the source is told what will be read */
    uint32_t wanted_slots; /* if they fit the budget */
    uint32_t lanes;        /* sets of queues, which batches take in turn */

    /* For the rules below. */
    uint32_t starved_depth; /* the most batches to queue while the consumer is starved */
    uint32_t cached_slots;  /* the most in use that are written through the cache */
    bool keeps_writers;     /* see runs.h */
} pf_tuning;

/* What the workers run on. */
typedef struct pf_cores {
    uint32_t workers;
    uint64_t cache_bytes; /* their share of the last-level caches */
    uint32_t local_ranks; /* each with as many workers */
    bool stream_slowly;   /* see pf_cpu_streams_slowly() */
} pf_cores;

/* For an attached layout. `prefetch` is the caller's, or 0. */
pf_tuning pf_tuning_choose(const pf_layout *layout, const pinfeed_source *source,
                           const pf_cores *cores, uint32_t prefetch);

/* How the consumer has fared of late. It starts zeroed, which counts as starved. */
typedef struct pf_pace {
    uint64_t taken;     /* batches, since it last began to wait */
    uint64_t waited_at; /* when that was */
    uint64_t waited_ns; /* and for how long */
} pf_pace;

/* Notes that the consumer begins to wait. Returns how long it should sleep without being woken, or
 * 0. `spare_slots` are those that it does not hold. */
uint64_t pf_tuning_nap(const pf_tuning *tuning, pf_pace *pace, uint32_t spare_slots, uint64_t now);

/* Whether another batch may begin. */
bool pf_tuning_has_room(const pf_tuning *tuning, const pf_pace *pace, uint32_t queued);

/* Whether workers may be waiting for that room, though slots are free. */
static inline bool pf_tuning_limits_queue(const pf_tuning *tuning, uint32_t slots) {
    return tuning->starved_depth < slots;
}

/* The calling thread's CPU if its earlier rows are worth going back to; else PF_ANY_CPU. */
int pf_tuning_cpu(const pf_tuning *tuning);

/* The link to the free slot that `cpu` should fill. The list has the most recently used first, and
 * those with a fence last. */
pf_slot **pf_tuning_choose_slot(const pf_tuning *tuning, pf_slot **free_slots, int cpu);

/* Whether a batch is written with stores that go around the cache; and then, whether a row is. */
static inline bool pf_tuning_streams(const pf_tuning *tuning, uint32_t slots_in_use) {
    return slots_in_use > tuning->cached_slots;
}

static inline bool pf_tuning_streams_row(const pf_slot *slot, size_t row_bytes) {
    return slot->streams && row_bytes >= 1024;
}

#endif
