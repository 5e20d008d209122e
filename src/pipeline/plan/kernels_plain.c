/* The reference kernels, which run on any machine. */
#include "base/cpu.h"
#include "pipeline/plan/loops.h"
#include "pipeline/plan/scatter.h"

static void copy(void *to, const void *from, size_t bytes, uintptr_t next, bool streaming) {
    (void)streaming;
    size_t at = 0;
    for (; next && at + PF_CACHE_LINE <= bytes; at += PF_CACHE_LINE) {
        pf_fetch(next + at);
        memcpy((char *)to + at, (const char *)from + at, PF_CACHE_LINE);
    }
    memcpy((char *)to + at, (const char *)from + at, bytes - at);
}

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

const pf_kernels pf_kernels_plain = {
    .copy = copy,
    .pick = loop_pick,
    .swap = loop_swap,
    .to_float = loop_to_float,
    .sum = loop_sum,
    .multiply = loop_multiply,
    .log1p = loop_log1p,
    .store_bytes = store_bytes,
    .store_floats = store_floats,
    .store_planes = store_planes,
    .expand = loop_expand,
    .rising = loop_rising,
};

const pf_kernels *pf_kernels_best(void) {
#ifdef __x86_64__
    if (pf_cpu_has_avx2())
        return &pf_kernels_avx2;
#endif
    return &pf_kernels_plain;
}
