/* The reference kernels, which run on any machine. */
#include "base/cpu.h"
#include "pipeline/plan/loops.h"
#include "pipeline/plan/scatter.h"

SPECIALISED void store_as(void *restrict to, const void *restrict from, size_t count,
                          const pf_store *store, pinfeed_dtype input, pinfeed_dtype output) {
    const float *mean = store->mean, *scale = store->scale;
    if (!mean) {
        for (size_t i = 0; i < count; i++)
            store_one(to, i, load_one(from, i, input), output);
    } else if (store->varying) {
        for (size_t i = 0; i < count; i++)
            store_one(to, i, (load_one(from, i, input) - mean[i]) * scale[i], output);
    } else {
        for (size_t i = 0; i < count; i++)
            store_one(to, i, (load_one(from, i, input) - *mean) * *scale, output);
    }
}

static void store_bytes(void *to, const void *from, size_t count, const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_as, to, from, count, store, PINFEED_UINT8);
}

static void store_floats(void *to, const void *from, size_t count, const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_as, to, from, count, store, PINFEED_FLOAT32);
}

SPECIALISED void store_plane_as(void *restrict to, const uint8_t *restrict from, size_t pixels,
                                float mean, float scale, pinfeed_dtype output) {
    for (size_t i = 0; i < pixels; i++)
        store_one(to, i, ((float)from[3 * i] - mean) * scale, output);
}

static void store_planes(void *const planes[3], const void *from, size_t pixels, uintptr_t next,
                         const pf_store *store) {
    pf_fetch(next);
    for (size_t c = 0; c < 3; c++)
        FOR_OUTPUT(store->dtype, store_plane_as, planes[c], (const uint8_t *)from + c, pixels,
                   store->mean[c], store->scale[c]);
}

const pf_kernels pf_kernels_plain = {COMMON_KERNELS, .copy = loop_copy, .swap = loop_swap,
                                     .store_planes = store_planes};

const pf_kernels *pf_kernels_best(void) {
#if defined(__x86_64__)
    if (pf_cpu_has_avx2())
        return pf_cpu_has_avx512() ? &pf_kernels_avx512 : &pf_kernels_avx2;
#elif defined(__aarch64__)
    if (pf_cpu_has_neon())
        return &pf_kernels_neon;
#endif
    return &pf_kernels_plain;
}
