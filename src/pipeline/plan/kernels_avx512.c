/* The one kernel that gains from AVX-512: a store for each cache line, in place of two, lets more
 * lines be under way at once. */
#include "pipeline/plan/loops.h"

#include <immintrin.h>

typedef struct plane {
    float *to;
    __m512i order;
    __m512 mean;
    __m512 scale;
} plane;

/* Up to 16 pixels. Each 128-bit lane gets four, from which a shuffle widens a channel. */
SPECIALISED void store_pixels(const plane planes[3], const uint8_t *from, size_t at, size_t count,
                              size_t ahead) {
    const __m512i spread = _mm512_setr_epi32(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0);
    __m512i stored = count == 16 ? _mm512_maskz_loadu_epi32(0xfff, from + 3 * at)
                                 : _mm512_maskz_loadu_epi8((1ull << 3 * count) - 1, from + 3 * at);
    __m512i pixels = _mm512_permutexvar_epi32(spread, stored);
    for (const plane *p = planes; p < planes + 3; p++) {
        __m512 values = _mm512_cvtepi32_ps(_mm512_shuffle_epi8(pixels, p->order));
        pf_fetch_output(p->to, ahead);
        _mm512_mask_storeu_ps(p->to + at, (__mmask16)((1u << count) - 1),
                              _mm512_mul_ps(_mm512_sub_ps(values, p->mean), p->scale));
    }
}

void pf_store_planes_avx512(void *const to[3], const void *from, size_t pixels, uintptr_t next,
                            const pf_store *store) {
    plane planes[3];
    for (int c = 0; c < 3; c++) {
        /* The high bits make the shuffle zero the upper three bytes of each 32-bit lane. */
        __m512i order = _mm512_add_epi32(_mm512_broadcast_i32x4(_mm_setr_epi32(0, 3, 6, 9)),
                                         _mm512_set1_epi32((int)0x80808000 + c));
        planes[c] =
            (plane){to[c], order, _mm512_set1_ps(store->mean[c]), _mm512_set1_ps(store->scale[c])};
    }
    size_t at = 0;
    for (; at + 16 <= pixels; at += 16) {
        pf_fetch(next + 3 * at);
        store_pixels(planes, from, at, 16, ahead_in_plane(at, pixels, sizeof(float)));
    }
    if (at < pixels)
        store_pixels(planes, from, at, pixels - at, at * sizeof(float));
}
