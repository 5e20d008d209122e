/* Owns the segments, the idle scratch, and the two members of each chunk that point into them. An
 * entry is reused only while nobody holds its segment. */
#include "container/chunked/cache.h"

#include "base/thread.h"
#include "base/util.h"

#include <stdlib.h>

#define HUGE_PAGE (2 * PF_MIB)
/* Threads may share this much scratch even if other caches have spent the budget. */
#define FREE_SCRATCH (8 * PF_MIB)

struct pf_chunk_cache_segment {
    _Alignas(64) atomic_size_t holds;
    _Alignas(64) pf_chunk_cache_segment *next; /* a ring, in order of age */
    size_t size, used;
    _Alignas(64) uint8_t bytes[];
};

struct pf_chunk_cache {
    uint64_t wanted_bytes; /* for every chunk as it is */
    size_t largest_entry;
    pf_notifier *notifier; /* notified when a claim or a loan ends */
    _Atomic uint32_t process;
    pf_scratch_needs needs;
    _Atomic uint64_t held_bytes; /* by segments and for scratch */
    atomic_bool tight;
    pthread_mutex_t lock; /* guards the rest, and each segment's `used` */
    pf_chunk_cache_segment *newest;
    uint64_t scratch_bytes; /* taken from the budget */
    uint64_t scratch_count, loans, most_loans;
    pf_chunk_scratch *idle;
};

/* Stands in a chunk's `entry` while a thread decodes it. */
static pf_chunk_cache_entry claimed;

pinfeed_status pf_chunk_cache_create(pf_chunk_cache **out, pinfeed_error *error) {
    *out = malloc(sizeof **out);
    if (!*out)
        return PF_NO_MEMORY(error);
    **out = (pf_chunk_cache){.lock = PTHREAD_MUTEX_INITIALIZER, .notifier = pf_notifier_borrow()};
    return PINFEED_OK;
}

static void free_contents(pf_chunk_cache *cache) {
    for (pf_chunk_scratch *next; cache->idle; cache->idle = next) {
        next = cache->idle->next;
        pf_chunk_scratch_destroy(cache->idle);
    }
    if (!cache->newest)
        return;
    pf_chunk_cache_segment *segment = cache->newest->next;
    cache->newest->next = NULL;
    while (segment) {
        pf_chunk_cache_segment *next = segment->next;
        free(segment);
        segment = next;
    }
}

void pf_chunk_cache_destroy(pf_chunk_cache *cache) {
    if (!cache)
        return;
    if (pf_chunk_cache_is_usable(cache))
        free_contents(cache);
    free(cache->needs.lanes.data);
    free(cache);
}

static size_t entry_size(size_t bytes) {
    return sizeof(pf_chunk_cache_entry) + pf_round_up(bytes, _Alignof(pf_chunk_cache_entry));
}

pinfeed_status pf_chunk_cache_expect(pf_chunk_cache *cache, const pf_chunked_array *array,
                                     size_t lane, pinfeed_error *error) {
    if (!array->encoded_chunks)
        return PINFEED_OK;
    size_t size = entry_size(array->chunk_bytes + PF_BYTE_SLACK);
    cache->wanted_bytes += array->encoded_chunks * size;
    cache->largest_entry = PF_MAX(cache->largest_entry, size);
    return pf_scratch_needs_add(&cache->needs, array, lane) ? PINFEED_OK : PF_NO_MEMORY(error);
}

uint64_t pf_chunk_cache_held_bytes(pf_chunk_cache *cache) {
    return atomic_load(&cache->held_bytes);
}

bool pf_chunk_cache_is_usable(pf_chunk_cache *cache) {
    uint32_t process = pf_process_generation(), user = atomic_load(&cache->process);
    if (!user && atomic_compare_exchange_strong(&cache->process, &user, process))
        return true;
    return user == process;
}

/* The order matters: a reader holds a segment and then checks the entry, while eviction clears
 * the entries and then checks the holds. So one of them sees the other. */
static bool try_hold(pf_chunk *chunk, pf_chunk_cache_hold *hold) {
    pf_chunk_cache_segment *segment = atomic_load(&chunk->segment);
    atomic_fetch_add(&segment->holds, 1);
    pf_chunk_cache_entry *entry = atomic_load(&chunk->entry);
    if ((uintptr_t)entry - (uintptr_t)segment < segment->size) {
        *hold = (pf_chunk_cache_hold){entry, segment};
        return true;
    }
    atomic_fetch_sub(&segment->holds, 1);
    return false;
}

static void wait_for_others(pf_chunk_cache *cache, uint32_t seen, pf_read_context *context) {
    uint64_t start = pf_now();
    pf_notifier_wait(cache->notifier, seen, start + 50 * PF_MILLISECOND);
    context->blocked_ns += pf_now() - start;
}

pinfeed_status pf_chunk_cache_find(pf_chunk_cache *cache, pf_chunk *chunk, pf_read_context *context,
                                   pf_chunk_cache_hold *hold, pinfeed_error *error) {
    *hold = (pf_chunk_cache_hold){0};
    for (;;) {
        pf_chunk_cache_entry *entry = atomic_load(&chunk->entry);
        if (entry != &claimed) {
            if (entry ? try_hold(chunk, hold)
                      : atomic_compare_exchange_strong(&chunk->entry, &entry, &claimed))
                return PINFEED_OK;
            continue;
        }
        PF_TRY(pf_check_stop(context, error));
        uint32_t seen = pf_notifier_count(cache->notifier);
        if (atomic_load(&chunk->entry) == &claimed)
            wait_for_others(cache, seen, context);
    }
}

static uint64_t whole_room(pf_chunk_cache *cache, pf_budget *budget) {
    return atomic_load(&budget->left) + atomic_load(&cache->held_bytes);
}

/* Segments are not filled to the last byte. */
static uint64_t room_for_all(const pf_chunk_cache *cache) {
    return cache->wanted_bytes + cache->wanted_bytes / 8;
}

bool pf_chunk_cache_is_tight(pf_chunk_cache *cache, pf_budget *budget) {
    return atomic_load(&cache->tight) ||
           room_for_all(cache) + pf_scratch_bytes(&cache->needs, false) > whole_room(cache, budget);
}

/* A huge page where the budget is ample. Otherwise small enough that evicting one loses little. */
static size_t segment_size(const pf_chunk_cache *cache, uint64_t budget_left, size_t needed) {
    uint64_t held = atomic_load(&cache->held_bytes);
    uint64_t share = PF_MIN((held + budget_left) / 16, cache->wanted_bytes);
    if (share >= HUGE_PAGE && cache->largest_entry <= HUGE_PAGE / 8 && budget_left >= HUGE_PAGE)
        return HUGE_PAGE;
    share = PF_MIN(PF_MIN(share, budget_left), HUGE_PAGE);
    size_t unit = PF_MAX(cache->largest_entry, needed);
    if (sizeof(pf_chunk_cache_segment) + unit > budget_left && !cache->newest)
        unit = needed;
    return sizeof(pf_chunk_cache_segment) + PF_MAX(share / unit, 1) * unit;
}

static bool has_room(const pf_chunk_cache_segment *segment, size_t used, size_t needed) {
    return sizeof *segment + used + needed <= segment->size;
}

static bool try_evict(pf_chunk_cache_segment *segment) {
    if (atomic_load(&segment->holds))
        return false;
    for (size_t at = 0; at < segment->used;) {
        pf_chunk_cache_entry *entry = (pf_chunk_cache_entry *)(segment->bytes + at),
                             *expected = entry;
        atomic_compare_exchange_strong(&entry->owner->entry, &expected, NULL);
        at += entry->size;
    }
    if (atomic_load(&segment->holds))
        return false;
    segment->used = 0;
    return true;
}

/* Afterwards the newest segment has room, if any can. */
static pinfeed_status make_room(pf_chunk_cache *cache, size_t needed, pf_budget *budget,
                                pinfeed_error *error) {
    pf_chunk_cache_segment *newest = cache->newest;
    size_t size = segment_size(cache, atomic_load(&budget->left), needed);
    if (pf_budget_take(budget, size)) {
        pf_chunk_cache_segment *segment = pf_alloc_aligned(size);
        if (!segment) {
            pf_budget_give_back(budget, size);
            return PF_NO_MEMORY(error);
        }
        atomic_init(&segment->holds, 0);
        segment->next = newest ? newest->next : segment;
        segment->size = size;
        segment->used = 0;
        if (newest)
            newest->next = segment;
        cache->newest = segment;
        atomic_fetch_add(&cache->held_bytes, size);
        return PINFEED_OK;
    }
    atomic_store(&cache->tight, true);
    for (pf_chunk_cache_segment *segment = newest; segment;) {
        segment = segment->next;
        if (has_room(segment, 0, needed) && try_evict(segment)) {
            cache->newest = segment;
            break;
        }
        if (segment == newest)
            break;
    }
    return PINFEED_OK;
}

pinfeed_status pf_chunk_cache_allocate(pf_chunk_cache *cache, pf_chunk *chunk, size_t bytes,
                                       pf_budget *budget, pf_chunk_cache_hold *hold,
                                       pinfeed_error *error) {
    size_t needed = entry_size(bytes);
    pinfeed_status status = PINFEED_OK;
    *hold = (pf_chunk_cache_hold){0};
    pthread_mutex_lock(&cache->lock);
    if (!cache->newest || !has_room(cache->newest, cache->newest->used, needed))
        status = make_room(cache, needed, budget, error);
    pf_chunk_cache_segment *segment = cache->newest;
    if (segment && has_room(segment, segment->used, needed)) {
        *hold = (pf_chunk_cache_hold){(pf_chunk_cache_entry *)(segment->bytes + segment->used),
                                      segment};
        *hold->entry = (pf_chunk_cache_entry){.owner = chunk, .size = needed};
        segment->used += needed;
        atomic_fetch_add(&segment->holds, 1);
    }
    pthread_mutex_unlock(&cache->lock);
    return status;
}

void pf_chunk_cache_publish(pf_chunk_cache *cache, pf_chunk *chunk, pf_chunk_cache_hold hold) {
    if (hold.entry)
        atomic_store(&chunk->segment, hold.segment);
    atomic_store(&chunk->entry, hold.entry);
    pf_notify(cache->notifier);
}

void pf_chunk_cache_drop(pf_chunk_cache_hold *hold) {
    if (hold->segment)
        atomic_fetch_sub(&hold->segment->holds, 1);
    *hold = (pf_chunk_cache_hold){0};
}

/* Sets scratch aside for every worker before segments can take the budget: from what they leave if
 * all chunks fit, and else from half of it. Gives the size of one, if the budget lacks even that.
 */
static uint64_t provide_scratch(pf_chunk_cache *cache, pf_budget *budget) {
    uint64_t room = whole_room(cache, budget), workers = PF_MAX(budget->workers, 1);
    uint64_t each = pf_scratch_bytes(&cache->needs, true), share = room / 2;
    /* Other caches may make this one tight later, so allow for that where it costs little. */
    if (each > room / 16 / workers && !pf_chunk_cache_is_tight(cache, budget)) {
        each = pf_scratch_bytes(&cache->needs, false);
        share = room - PF_MIN(room, room_for_all(cache));
    }
    uint64_t wanted = each ? pf_clamp(share / each, 1, workers) * each : 0;
    uint64_t more = PF_MIN(wanted - PF_MIN(wanted, cache->scratch_bytes), budget->left);
    if (more && pf_budget_take(budget, more)) {
        cache->scratch_bytes += more;
        atomic_fetch_add(&cache->held_bytes, more);
    }
    uint64_t provided = PF_MAX(cache->scratch_bytes, FREE_SCRATCH);
    cache->most_loans = each ? PF_MAX(provided / each, 1) : UINT64_MAX;
    return each > provided ? each : 0;
}

/* TIMEOUT if every scratch that is allowed is on loan. It needs the lock. */
static pinfeed_status try_borrow(pf_chunk_cache *cache, size_t lane_count, pf_read_context *context,
                                 pf_chunk_scratch **out, pinfeed_error *error) {
    uint64_t lacking = provide_scratch(cache, context->budget);
    if (lacking && context->budget->workers)
        PF_TRY(pf_warn(context->warnings, error,
                       "inflating chunks of %s takes up to %s, which the memory budget has no room "
                       "for, so it is exceeded; raise `memory_budget`, or write smaller chunks",
                       pf_size_text(cache->largest_entry).text, pf_size_text(lacking).text));
    if (cache->loans >= cache->most_loans)
        return PINFEED_TIMEOUT;
    *out = cache->idle ? cache->idle : pf_chunk_scratch_create(lane_count);
    if (!*out)
        return PF_NO_MEMORY(error);
    cache->scratch_count += !cache->idle;
    cache->idle = (*out)->next;
    cache->loans++;
    return PINFEED_OK;
}

pinfeed_status pf_chunk_cache_borrow(pf_chunk_cache *cache, size_t lane_count,
                                     pf_read_context *context, pf_chunk_scratch **out,
                                     pinfeed_error *error) {
    for (;;) {
        uint32_t seen = pf_notifier_count(cache->notifier);
        pthread_mutex_lock(&cache->lock);
        pinfeed_status status = try_borrow(cache, lane_count, context, out, error);
        pthread_mutex_unlock(&cache->lock);
        if (status != PINFEED_TIMEOUT)
            return status;
        PF_TRY(pf_check_stop(context, error));
        wait_for_others(cache, seen, context);
    }
}

void pf_chunk_cache_give_back(pf_chunk_cache *cache, pf_chunk_scratch *scratch) {
    pthread_mutex_lock(&cache->lock);
    /* Fewer are allowed once the cache has turned tight. */
    bool is_surplus = cache->scratch_count > cache->most_loans;
    cache->scratch_count -= is_surplus;
    cache->loans--;
    if (!is_surplus) {
        scratch->next = cache->idle;
        cache->idle = scratch;
    }
    pthread_mutex_unlock(&cache->lock);
    if (is_surplus)
        pf_chunk_scratch_destroy(scratch);
    pf_notify(cache->notifier);
}
