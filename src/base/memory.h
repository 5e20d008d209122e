/* Large allocations, and the memory budget. Small ones use malloc(). */
#ifndef PF_BASE_MEMORY_H
#define PF_BASE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Aligned to a cache line, and on huge pages when it is large. End it with free(). */
void *pf_alloc_aligned(size_t bytes);

/* A copy of `count` elements, to end with free(). NULL only when out of memory. */
void *pf_duplicate(const void *elements, size_t count, size_t element_size);

/* A quarter of the available memory, the cgroup's limit included. */
uint64_t pf_default_budget(void);
/* `given`, or for 0 one local rank's share of the default. */
static inline uint64_t pf_rank_budget(uint64_t given, uint32_t local_ranks) {
    return given ? given : pf_default_budget() / local_ranks;
}

/* Adds one to a count, unless that has reached the limit. */
static inline bool pf_take_one(atomic_size_t *count, size_t limit) {
    if (atomic_fetch_add(count, 1) < limit)
        return true;
    atomic_fetch_sub(count, 1);
    return false;
}

/* Bytes that caches may still take. Safe on any thread. */
typedef struct pf_budget {
    _Atomic uint64_t left;
    uint32_t workers; /* that read under it; 0 outside a loader */
    /* Of every part of the loader's source, so that their indexes can share the bytes out. */
    uint64_t images;
    _Atomic int64_t images_to_index;
    /* The neighbouring samples that its shuffle keeps close in time; 0 if it does not shuffle. */
    uint64_t block_size;
} pf_budget;

bool pf_budget_take(pf_budget *budget, uint64_t bytes);
void pf_budget_give_back(pf_budget *budget, uint64_t bytes);

#endif
