/* Decoded chunks, shared by every worker.
 *
 * Entries are appended to segments. Segments come from the budget while it lasts, and then the
 * oldest one is emptied and used again. A hit takes no lock, and no lock is held while decoding.
 *
 * The cache also lends the scratch for decoding, so that the budget bounds how many threads do it.
 */
#ifndef PF_CONTAINER_CHUNKED_CACHE_H
#define PF_CONTAINER_CHUNKED_CACHE_H

#include "base/read.h"
#include "container/chunked/scratch.h"

typedef struct pf_chunk_cache pf_chunk_cache;
typedef struct pf_chunk_cache_segment pf_chunk_cache_segment;

typedef struct pf_chunk_cache_entry {
    _Alignas(32) pf_chunk *owner;
    size_t size; /* with this head */
    bool packed;
    _Alignas(32) uint8_t bytes[];
} pf_chunk_cache_entry;

/* An entry that cannot be evicted until it is dropped. Both are NULL for no entry. */
typedef struct pf_chunk_cache_hold {
    pf_chunk_cache_entry *entry;
    pf_chunk_cache_segment *segment;
} pf_chunk_cache_hold;

pinfeed_status pf_chunk_cache_create(pf_chunk_cache **out, pinfeed_error *error);
void pf_chunk_cache_destroy(pf_chunk_cache *cache);
/* Announces an array, and the lane through which readers will view it, before any use. */
pinfeed_status pf_chunk_cache_expect(pf_chunk_cache *cache, const pf_chunked_array *array,
                                     size_t lane, pinfeed_error *error);
uint64_t pf_chunk_cache_held_bytes(pf_chunk_cache *cache);

/* False in the child of a fork(), where the parent's workers may have left it half changed. */
bool pf_chunk_cache_is_usable(pf_chunk_cache *cache);
/* Holds the chunk's entry, after waiting for another thread that is decoding it. If there is
 * none, the caller has claimed the chunk, and must call pf_chunk_cache_publish(). */
pinfeed_status pf_chunk_cache_find(pf_chunk_cache *cache, pf_chunk *chunk, pf_read_context *context,
                                   pf_chunk_cache_hold *hold, pinfeed_error *error);
/* Whether the chunks do not all fit as they are. */
bool pf_chunk_cache_is_tight(pf_chunk_cache *cache, pf_budget *budget);
/* Room for a claimed chunk, or no entry if there is none to be had. */
pinfeed_status pf_chunk_cache_allocate(pf_chunk_cache *cache, pf_chunk *chunk, size_t bytes,
                                       pf_budget *budget, pf_chunk_cache_hold *hold,
                                       pinfeed_error *error);
/* Ends a claim, with an entry or without. The caller still holds the entry. */
void pf_chunk_cache_publish(pf_chunk_cache *cache, pf_chunk *chunk, pf_chunk_cache_hold hold);
void pf_chunk_cache_drop(pf_chunk_cache_hold *hold);

/* Waits for a scratch if the budget allows no more, so the caller must have no claim. */
pinfeed_status pf_chunk_cache_borrow(pf_chunk_cache *cache, size_t lane_count,
                                     pf_read_context *context, pf_chunk_scratch **out,
                                     pinfeed_error *error);
void pf_chunk_cache_give_back(pf_chunk_cache *cache, pf_chunk_scratch *scratch);

#endif
