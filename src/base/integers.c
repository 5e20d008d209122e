#include "base/integers.h"

#include "base/cpu.h"
#include "base/dtype.h"
#include "base/fetch.h"
#include "base/util.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

bool pf_integers_fit(pinfeed_dtype to, pinfeed_dtype from) {
    return to == from || (pinfeed_dtype_size(to) > pinfeed_dtype_size(from) &&
                          (pf_dtype_is_signed(to) || !pf_dtype_is_signed(from)));
}

bool pf_integer_fits(pinfeed_dtype dtype, int64_t value) {
    size_t bits = 8 * pinfeed_dtype_size(dtype) - pf_dtype_is_signed(dtype);
    return bits >= 63 || value >> bits == 0;
}

/* Shifted by `bias`, a value that fits has none of the bits of `excess`. The first loop has no
 * exit, so that it vectorises. */
PF_INLINE size_t find_excess(const char *values, size_t size, size_t count, uint64_t bias,
                             uint64_t excess) {
    uint64_t bits = 0, all = 0;
    for (size_t at = 0; at < count; at++) {
        memcpy(&bits, values + at * size, size);
        all |= bits + bias;
    }
    for (size_t at = 0; all & excess; at++) {
        memcpy(&bits, values + at * size, size);
        if ((bits + bias) & excess)
            return at;
    }
    return count;
}

size_t pf_find_misfit(pinfeed_dtype to, const void *values, pinfeed_dtype from, size_t count) {
    uint64_t most = to == PINFEED_INT32 ? INT32_MAX : INT64_MAX;
    if (pf_integers_fit(to, from))
        return count;
    if (from == PINFEED_INT64)
        return find_excess(values, 8, count, most + 1, ~(uint64_t)UINT32_MAX);
    return from == PINFEED_UINT32 ? find_excess(values, 4, count, 0, ~most)
                                  : find_excess(values, 8, count, 0, ~most);
}

#define CAST_EACH(type, expression)                                                                \
    for (size_t i = 0; i < count; i++) {                                                           \
        type x;                                                                                    \
        memcpy(&x, from + i * sizeof x, sizeof x);                                                 \
        if (is_long)                                                                               \
            ((int64_t *)to)[i] = (int64_t)(expression);                                            \
        else                                                                                       \
            ((int32_t *)to)[i] = (int32_t)(expression);                                            \
    }                                                                                              \
    break

static void cast_plainly(void *restrict to, bool is_long, const char *restrict from,
                         pinfeed_dtype input, size_t count) {
    switch (input) {
    case PINFEED_BOOL: CAST_EACH(uint8_t, x != 0);
    case PINFEED_INT8: CAST_EACH(int8_t, x);
    case PINFEED_UINT8: CAST_EACH(uint8_t, x);
    case PINFEED_INT16: CAST_EACH(int16_t, x);
    case PINFEED_UINT16: CAST_EACH(uint16_t, x);
    case PINFEED_INT32: CAST_EACH(int32_t, x);
    case PINFEED_UINT32: CAST_EACH(uint32_t, x);
    default: CAST_EACH(int64_t, x);
    }
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

AVX2 PF_INLINE __m256i widen(const char *from, pinfeed_dtype input, bool is_long) {
    if (input == PINFEED_UINT16 && is_long)
        return _mm256_cvtepu16_epi64(_mm_loadl_epi64((const void *)from));
    __m128i stored = _mm_loadu_si128((const void *)from);
    return input == PINFEED_UINT16  ? _mm256_cvtepu16_epi32(stored)
           : input == PINFEED_INT32 ? _mm256_cvtepi32_epi64(stored)
                                    : _mm256_cvtepu32_epi64(stored);
}

/* Each step fills a cache line. */
AVX2 PF_INLINE void widen_lines(__m256i *to, bool is_long, const char *from, pinfeed_dtype input,
                                size_t lines, uintptr_t next, bool streaming) {
    size_t half = (size_t)(is_long ? 4 : 8) * (input == PINFEED_UINT16 ? 2 : 4);
    for (size_t at = 0; lines--; at += 2 * half, to += 2) {
        __m256i low = widen(from + at, input, is_long);
        __m256i high = widen(from + at + half, input, is_long);
        if (next && at % PF_CACHE_LINE == 0)
            pf_fetch(next + at);
        if (streaming) {
            _mm256_stream_si256(to, low);
            _mm256_stream_si256(to + 1, high);
        } else {
            _mm256_store_si256(to, low);
            _mm256_store_si256(to + 1, high);
        }
    }
}

/* For the types that tokens are stored in. False for any other. */
AVX2 static bool widen_tokens(void *to, bool is_long, const char *from, pinfeed_dtype input,
                              size_t lines, uintptr_t next, bool streaming) {
    if (input == PINFEED_UINT16 && is_long)
        widen_lines(to, true, from, PINFEED_UINT16, lines, next, streaming);
    else if (input == PINFEED_UINT16)
        widen_lines(to, false, from, PINFEED_UINT16, lines, next, streaming);
    else if (input == PINFEED_INT32 && is_long)
        widen_lines(to, true, from, PINFEED_INT32, lines, next, streaming);
    else if (input == PINFEED_UINT32 && is_long)
        widen_lines(to, true, from, PINFEED_UINT32, lines, next, streaming);
    else
        return false;
    return true;
}
#endif

void pf_cast_integers(void *to, pinfeed_dtype output, const void *from, pinfeed_dtype input,
                      size_t count, uintptr_t next, bool streaming) {
    bool is_long = output == PINFEED_INT64;
    size_t in = pinfeed_dtype_size(input), out = is_long ? 8 : 4, done = 0;
#ifdef __x86_64__
    size_t head = PF_MIN(-(uintptr_t)to % PF_CACHE_LINE / out, count);
    size_t lines = (count - head) * out / PF_CACHE_LINE;
    if (lines && pf_cpu_has_avx2() &&
        widen_tokens((char *)to + head * out, is_long, (const char *)from + head * in, input, lines,
                     next, streaming)) {
        cast_plainly(to, is_long, from, input, head);
        done = head + lines * PF_CACHE_LINE / out;
    }
#else
    (void)streaming;
#endif
    if (next && !done)
        pf_fetch_part((pf_upcoming){next, count * in}, 0, 1);
    cast_plainly((char *)to + done * out, is_long, (const char *)from + done * in, input,
                 count - done);
}
