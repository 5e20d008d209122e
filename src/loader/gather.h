/* The innermost loop of a shuffled copy. */
#ifndef PF_LOADER_GATHER_H
#define PF_LOADER_GATHER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PF_LINE_BYTES = 64 };

static inline void pf_copy_line(uint8_t *to, const uint8_t *from, bool streaming) {
#ifdef __SSE2__
    if (streaming) {
        for (size_t at = 0; at < PF_LINE_BYTES; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
        return;
    }
#else
    (void)streaming;
#endif
    memcpy(to, from, PF_LINE_BYTES);
}

/* Copies a row of at least a cache line, and fetches as much of `next` meanwhile. The processor's
 * own prefetcher would start on each short row only once it is half over. */
static inline void pf_copy_fetching(uint8_t *to, const uint8_t *from, size_t bytes,
                                    const uint8_t *next, bool streaming) {
    size_t at = -(uintptr_t)to % PF_LINE_BYTES;
    if (at)
        memcpy(to, from, at);
    for (; at + PF_LINE_BYTES <= bytes; at += PF_LINE_BYTES) {
        __builtin_prefetch(next + at);
        pf_copy_line(to + at, from + at, streaming);
    }
    if (at < bytes)
        memcpy(to + at, from + at, bytes - at);
}

#endif
