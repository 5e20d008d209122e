/* Bringing the next row into the processor's cache. Its own prefetcher starts on a shuffled row
 * only when much of it is over, and stops at each page's end. */
#ifndef PF_BASE_FETCH_H
#define PF_BASE_FETCH_H

#include <stddef.h>
#include <stdint.h>

enum { PF_CACHE_LINE = 64 };

/* Bytes that will be read soon. They are only prefetched, so they need not be valid. */
typedef struct pf_upcoming {
    uintptr_t start;
    size_t bytes;
} pf_upcoming;

static inline void pf_fetch(uintptr_t address) {
    __builtin_prefetch((const void *)address); /* NOLINT(performance-no-int-to-ptr) */
}

/* A store that misses holds up those behind it, and the processor's own prefetcher does little for
 * stores. So a loop that fills memory asks for each line some way ahead, which need not be valid.
 */
enum { PF_OUTPUT_LEAD = 2048 };

static inline void pf_fetch_output(const void *address, size_t ahead) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)address + ahead), 1);
}

/* A burst stalls, so work that is long enough fetches one of `parts` at each of its steps. */
static inline void pf_fetch_part(pf_upcoming upcoming, size_t part, size_t parts) {
    size_t share = upcoming.bytes / parts;
    for (size_t at = 0; at < share; at += PF_CACHE_LINE)
        pf_fetch(upcoming.start + part * share + at);
}

#endif
