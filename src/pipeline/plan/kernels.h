/* The inner loops of plans, as one table for each instruction set. All tables give the same bits,
 * NaN payloads aside.
 *
 * Untyped input may have any alignment; output is aligned to its type. `streaming` is a wish that
 * a kernel grants only for whole cache lines from an aligned start. */
#ifndef PF_PIPELINE_PLAN_KERNELS_H
#define PF_PIPELINE_PLAN_KERNELS_H

#include "base/fetch.h"

#include <pinfeed/core.h>

/* How float32 values are normalised, rounded and stored. */
typedef struct pf_store {
    const float *mean; /* NULL: values are not normalised */
    const float *scale;
    bool varying;        /* those hold an entry for each value, instead of one for all */
    bool streaming;      /* around the cache */
    pinfeed_dtype dtype; /* float32, float16 or bfloat16 */
} pf_store;

typedef struct pf_kernels {
    /* Fetches as many bytes from `next` meanwhile, unless that is 0. */
    void (*copy)(void *to, const void *from, size_t bytes, uintptr_t next, bool streaming);
    /* Takes `count` elements of `size` bytes that lie `stride` elements apart. */
    void (*pick)(void *to, const void *from, size_t count, size_t stride, size_t size);
    /* Reverses the first three of each pixel's 3 or 4 channels. */
    void (*swap)(void *to, const void *from, size_t pixels, size_t channels, size_t size);

    void (*to_float)(float *to, const void *from, pinfeed_dtype dtype, size_t count);
    double (*sum)(const float *values, size_t count);
    /* These two may work in place. */
    void (*multiply)(float *to, const float *from, size_t count, double factor);
    void (*log1p)(float *to, const float *from, size_t count);

    void (*store_bytes)(void *to, const void *from, size_t count, const pf_store *store);
    void (*store_floats)(void *to, const void *from, size_t count, const pf_store *store);
    /* From uint8 pixels of three channels. The store has a mean and a scale for each plane. It
     * fetches as many bytes from `next` meanwhile. */
    void (*store_planes)(void *const planes[3], const void *from, size_t pixels, uintptr_t next,
                         const pf_store *store);

    /* Writes a whole dense row from a clean CSR one, and fetches the next meanwhile. */
    void (*expand)(float *row, size_t width, const float *values, const uint32_t *columns,
                   size_t count, const pf_upcoming next[2]);
    /* Whether each number is above the one before it. */
    bool (*rising)(const uint32_t *numbers, size_t count);
} pf_kernels;

extern const pf_kernels pf_kernels_plain;
extern const pf_kernels pf_kernels_avx2, pf_kernels_avx512; /* only on x86-64 */
extern const pf_kernels pf_kernels_neon;                    /* only on aarch64 */
/* Only for float32, through the cache. */
void pf_store_planes_avx512(void *const to[3], const void *from, size_t pixels, uintptr_t next,
                            const pf_store *store);

const pf_kernels *pf_kernels_best(void);

#endif
