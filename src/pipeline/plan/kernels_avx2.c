/* The kernels for AVX2 with F16C.
 *
 * Each step of a loop fills a whole cache line, because a streaming store that leaves part of a
 * line unwritten is slower than an ordinary one. */
#include "base/cpu.h"
#include "pipeline/plan/loops.h"
#include "pipeline/plan/scatter.h"

#include <immintrin.h>

static bool starts_line(const void *address) {
    return (uintptr_t)address % PF_CACHE_LINE == 0;
}

SPECIALISED size_t size_of(pinfeed_dtype output) {
    return output == PINFEED_FLOAT32 ? 4 : 2;
}

SPECIALISED void put(void *to, __m256i bits, bool streaming) {
    if (streaming)
        _mm256_stream_si256(to, bits);
    else
        _mm256_storeu_si256(to, bits);
}

SPECIALISED void copy_as(void *to, const void *from, size_t bytes, uintptr_t next, bool streaming) {
    char *out = to;
    const char *in = from;
    size_t at = -(uintptr_t)to % PF_CACHE_LINE;
    if (at + PF_CACHE_LINE > bytes) {
        memcpy(to, from, bytes);
        return;
    }
    if (at)
        memcpy(to, from, at);
    for (; at + PF_CACHE_LINE <= bytes; at += PF_CACHE_LINE) {
        __m256i low = _mm256_loadu_si256((const void *)(in + at));
        __m256i high = _mm256_loadu_si256((const void *)(in + at + 32));
        if (next)
            pf_fetch(next + at);
        if (!streaming)
            pf_fetch_output(out + at, PF_OUTPUT_LEAD);
        put(out + at, low, streaming);
        put(out + at + 32, high, streaming);
    }
    if (at < bytes)
        memcpy(out + at, in + at, bytes - at);
}

static void copy(void *to, const void *from, size_t bytes, uintptr_t next, bool streaming) {
    if (streaming)
        copy_as(to, from, bytes, next, true);
    else
        copy_as(to, from, bytes, next, false);
}

static void swap(void *to, const void *from, size_t pixels, size_t channels, size_t size) {
    size_t at = 0, pixel_bytes = channels * size;
    if (size == 1 && channels == 3) {
        /* Five pixels a step; the next step overwrites the sixteenth byte. */
        __m128i order = _mm_setr_epi8(2, 1, 0, 5, 4, 3, 8, 7, 6, 11, 10, 9, 14, 13, 12, 15);
        for (; at + 6 <= pixels; at += 5) {
            __m128i bytes = _mm_loadu_si128((const void *)((const char *)from + 3 * at));
            _mm_storeu_si128((void *)((char *)to + 3 * at), _mm_shuffle_epi8(bytes, order));
        }
    }
    loop_swap((char *)to + at * pixel_bytes, (const char *)from + at * pixel_bytes, pixels - at,
              channels, size);
}

/* Bytes, with a finite mean and scale, never give a NaN. */
SPECIALISED __m256i round_bfloat16(__m256 values, pinfeed_dtype input) {
    __m256i bits = _mm256_castps_si256(values);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    __m256i rounded = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), odd);
    if (input == PINFEED_UINT8)
        return _mm256_srli_epi32(rounded, 16);
    __m256i quiet = _mm256_or_si256(bits, _mm256_set1_epi32(0x400000));
    __m256i is_nan = _mm256_castps_si256(_mm256_cmp_ps(values, values, _CMP_UNORD_Q));
    return _mm256_srli_epi32(_mm256_blendv_epi8(rounded, quiet, is_nan), 16);
}

SPECIALISED void store_sixteen(void *to, size_t at, __m256 low, __m256 high, bool streaming,
                               pinfeed_dtype input, pinfeed_dtype output) {
    char *out = (char *)to + at * size_of(output);
    if (output == PINFEED_FLOAT32) {
        put(out, _mm256_castps_si256(low), streaming);
        put(out + 32, _mm256_castps_si256(high), streaming);
    } else if (output == PINFEED_FLOAT16) {
        __m128i first = _mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT);
        __m128i second = _mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT);
        put(out, _mm256_set_m128i(second, first), streaming);
    } else {
        __m256i packed =
            _mm256_packus_epi32(round_bfloat16(low, input), round_bfloat16(high, input));
        put(out, _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)), streaming);
    }
}

typedef enum normalising { NOT_NORMALISED, ONE_MEAN, VARYING_MEAN } normalising;

SPECIALISED __m256 load_eight(const void *from, size_t at, const pf_store *store, normalising how,
                              pinfeed_dtype input) {
    __m256 values;
    if (input == PINFEED_UINT8)
        values = _mm256_cvtepi32_ps(
            _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)((const char *)from + at))));
    else
        values = _mm256_castsi256_ps(
            _mm256_loadu_si256((const void *)((const char *)from + at * sizeof(float))));
    if (how == NOT_NORMALISED)
        return values;
    bool varying = how == VARYING_MEAN;
    __m256 mean = varying ? _mm256_loadu_ps(store->mean + at) : _mm256_set1_ps(*store->mean);
    __m256 scale = varying ? _mm256_loadu_ps(store->scale + at) : _mm256_set1_ps(*store->scale);
    return _mm256_mul_ps(_mm256_sub_ps(values, mean), scale);
}

SPECIALISED void store_normalised(void *to, const void *from, size_t count, pf_store store,
                                  normalising how, pinfeed_dtype input, pinfeed_dtype output) {
    size_t at = 0;
    if (store.streaming && starts_line(to))
        for (size_t end = count - count % (PF_CACHE_LINE / size_of(output)); at < end; at += 16)
            store_sixteen(to, at, load_eight(from, at, &store, how, input),
                          load_eight(from, at + 8, &store, how, input), true, input, output);
    for (; at + 16 <= count; at += 16) {
        pf_fetch_output(to, at * size_of(output) + PF_OUTPUT_LEAD);
        store_sixteen(to, at, load_eight(from, at, &store, how, input),
                      load_eight(from, at + 8, &store, how, input), false, input, output);
    }
    store_rest(to, from, at, count, &store, input, output);
}

SPECIALISED void store_as(void *to, const void *from, size_t count, const pf_store *store,
                          pinfeed_dtype input, pinfeed_dtype output) {
    if (!store->mean)
        store_normalised(to, from, count, *store, NOT_NORMALISED, input, output);
    else if (store->varying)
        store_normalised(to, from, count, *store, VARYING_MEAN, input, output);
    else
        store_normalised(to, from, count, *store, ONE_MEAN, input, output);
}

static void store_bytes(void *to, const void *from, size_t count, const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_as, to, from, count, store, PINFEED_UINT8);
}

static void store_floats(void *to, const void *from, size_t count, const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_as, to, from, count, store, PINFEED_FLOAT32);
}

/* Sixteen pixels, eight in each half. The low lane of a half has four pixels from its fifth byte
 * on, and the high lane four more. */
typedef struct pixel_group {
    __m256i halves[2];
} pixel_group;

SPECIALISED __m256i load_at_edge(const uint8_t *pixels) {
    return _mm256_set_m128i(_mm_srli_si128(_mm_loadu_si128((const void *)(pixels + 8)), 4),
                            _mm_slli_si128(_mm_loadu_si128((const void *)pixels), 4));
}

/* Away from the run's ends, a load may take four bytes more on either side. */
SPECIALISED pixel_group load_group(const uint8_t *from, size_t at, size_t pixels) {
    const uint8_t *in = from + 3 * at;
    if (__builtin_expect(at == 0 || at + 18 > pixels, 0))
        return (pixel_group){{load_at_edge(in), load_at_edge(in + 24)}};
    return (pixel_group){
        {_mm256_loadu_si256((const void *)(in - 4)), _mm256_loadu_si256((const void *)(in + 20))}};
}

typedef struct plane {
    void *to;
    __m256i order;
    __m256 mean;
    __m256 scale;
} plane;

SPECIALISED plane plane_of(void *const to[3], int channel, const pf_store *store) {
    /* The high bits make the shuffle zero the upper three bytes of each 32-bit lane. */
    __m256i order = _mm256_or_si256(
        _mm256_add_epi32(_mm256_setr_epi32(4, 7, 10, 13, 0, 3, 6, 9), _mm256_set1_epi32(channel)),
        _mm256_set1_epi32((int)0x80808000));
    return (plane){to[channel], order, _mm256_set1_ps(store->mean[channel]),
                   _mm256_set1_ps(store->scale[channel])};
}

SPECIALISED __m256 take_channel(__m256i half, const plane *p) {
    __m256 values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(half, p->order));
    return _mm256_mul_ps(_mm256_sub_ps(values, p->mean), p->scale);
}

SPECIALISED void store_group(const plane *p, size_t at, pixel_group group, bool streaming,
                             pinfeed_dtype output) {
    store_sixteen(p->to, at, take_channel(group.halves[0], p), take_channel(group.halves[1], p),
                  streaming, PINFEED_UINT8, output);
}

/* Streaming to one plane at a time, a block each, is faster than to three at once. */
SPECIALISED void stream_planes(void *const to[3], const uint8_t *from, size_t pixels,
                               uintptr_t next, const pf_store *store, pinfeed_dtype output) {
    enum { BLOCK = 512 };
    size_t whole = pixels - pixels % 16;
    for (size_t first = 0; first < whole; first += BLOCK) {
        size_t end = first + BLOCK < whole ? first + BLOCK : whole;
        for (int c = 0; c < 3; c++) {
            const plane p = plane_of(to, c, store);
            for (size_t at = first; at < end; at += 16, next += 16) {
                pf_fetch(next);
                store_group(&p, at, load_group(from, at, pixels), true, output);
            }
        }
    }
}

SPECIALISED void write_planes(void *const to[3], const uint8_t *from, size_t pixels, uintptr_t next,
                              const pf_store *store, pinfeed_dtype output) {
    const plane first = plane_of(to, 0, store), second = plane_of(to, 1, store),
                third = plane_of(to, 2, store);
    for (size_t at = 0; at + 16 <= pixels; at += 16) {
        pf_fetch(next + 3 * at);
        size_t ahead = ahead_in_plane(at, pixels, size_of(output));
        pf_fetch_output(first.to, ahead);
        pf_fetch_output(second.to, ahead);
        pf_fetch_output(third.to, ahead);
        pixel_group group = load_group(from, at, pixels);
        store_group(&first, at, group, false, output);
        store_group(&second, at, group, false, output);
        store_group(&third, at, group, false, output);
    }
}

SPECIALISED void store_planes_as(void *const to[3], const uint8_t *from, size_t pixels,
                                 uintptr_t next, const pf_store *store, pinfeed_dtype output) {
    if (store->streaming && starts_line(to[0]) && starts_line(to[1]) && starts_line(to[2]))
        stream_planes(to, from, pixels, next, store, output);
    else
        write_planes(to, from, pixels, next, store, output);
    store_last_pixels(to, from, pixels, store, output);
}

static void store_planes(void *const planes[3], const void *from, size_t pixels, uintptr_t next,
                         const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_planes_as, planes, from, pixels, next, store);
}

static void store_planes_widest(void *const planes[3], const void *from, size_t pixels,
                                uintptr_t next, const pf_store *store) {
    bool gains = !store->streaming && store->dtype == PINFEED_FLOAT32 && pf_cpu_has_avx512();
    (gains ? pf_store_planes_avx512 : store_planes)(planes, from, pixels, next, store);
}

const pf_kernels pf_kernels_avx2 = {COMMON_KERNELS, .copy = copy, .swap = swap,
                                    .store_planes = store_planes};
const pf_kernels pf_kernels_avx512 = {COMMON_KERNELS, .copy = copy, .swap = swap,
                                      .store_planes = store_planes_widest};
