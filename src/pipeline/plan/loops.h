/* Kernels that a compiler vectorises well. Each table's file includes this, and so gets them
 * built for its own instruction set. */
#ifndef PF_PIPELINE_PLAN_LOOPS_H
#define PF_PIPELINE_PLAN_LOOPS_H

#include "pipeline/plan/kernels.h"
#include "pipeline/plan/scalar.h"

/* For a loop that is built once for each constant that its callers pass. */
#define SPECIALISED static inline __attribute__((always_inline))

static inline void loop_copy(void *to, const void *from, size_t bytes, uintptr_t next,
                             bool streaming) {
    (void)streaming;
    size_t at = 0;
    for (; next && at + PF_CACHE_LINE <= bytes; at += PF_CACHE_LINE) {
        pf_fetch(next + at);
        memcpy((char *)to + at, (const char *)from + at, PF_CACHE_LINE);
    }
    memcpy((char *)to + at, (const char *)from + at, bytes - at);
}

SPECIALISED void pick_as(char *restrict to, const char *restrict from, size_t count, size_t stride,
                         size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + i * stride * size, size);
}

SPECIALISED void pick_sized(void *to, const void *from, size_t count, size_t stride, size_t size) {
    switch (stride) {
    case 2: pick_as(to, from, count, 2, size); break;
    case 3: pick_as(to, from, count, 3, size); break;
    case 4: pick_as(to, from, count, 4, size); break;
    default: pick_as(to, from, count, stride, size);
    }
}

static inline void loop_pick(void *to, const void *from, size_t count, size_t stride, size_t size) {
    switch (size) {
    case 1: pick_sized(to, from, count, stride, 1); break;
    case 2: pick_sized(to, from, count, stride, 2); break;
    case 4: pick_sized(to, from, count, stride, 4); break;
    case 8: pick_as(to, from, count, stride, 8); break;
    default: pick_as(to, from, count, stride, 16);
    }
}

SPECIALISED void swap_as(char *restrict to, const char *restrict from, size_t pixels,
                         size_t channels, size_t size) {
    for (size_t i = 0; i < pixels; i++)
        for (size_t c = 0; c < channels; c++)
            memcpy(to + (i * channels + c) * size,
                   from + (i * channels + (c < 3 ? 2 - c : c)) * size, size);
}

SPECIALISED void swap_sized(void *to, const void *from, size_t pixels, size_t channels,
                            size_t size) {
    if (channels == 3)
        swap_as(to, from, pixels, 3, size);
    else
        swap_as(to, from, pixels, 4, size);
}

static inline void loop_swap(void *to, const void *from, size_t pixels, size_t channels,
                             size_t size) {
    switch (size) {
    case 1: swap_sized(to, from, pixels, channels, 1); break;
    case 2: swap_sized(to, from, pixels, channels, 2); break;
    case 4: swap_sized(to, from, pixels, channels, 4); break;
    case 8: swap_sized(to, from, pixels, channels, 8); break;
    default: swap_sized(to, from, pixels, channels, 16);
    }
}

#define CONVERT_EACH(type, expression)                                                             \
    for (size_t i = 0; i < count; i++) {                                                           \
        type x;                                                                                    \
        memcpy(&x, (const char *)from + i * sizeof x, sizeof x);                                   \
        to[i] = (float)(expression);                                                               \
    }                                                                                              \
    break

static inline void loop_to_float(float *restrict to, const void *restrict from, pinfeed_dtype dtype,
                                 size_t count) {
    switch (dtype) {
    case PINFEED_BOOL: CONVERT_EACH(uint8_t, x != 0);
    case PINFEED_INT8: CONVERT_EACH(int8_t, x);
    case PINFEED_UINT8: CONVERT_EACH(uint8_t, x);
    case PINFEED_INT16: CONVERT_EACH(int16_t, x);
    case PINFEED_UINT16: CONVERT_EACH(uint16_t, x);
    case PINFEED_INT32: CONVERT_EACH(int32_t, x);
    case PINFEED_UINT32: CONVERT_EACH(uint32_t, x);
    case PINFEED_INT64: CONVERT_EACH(int64_t, x);
    case PINFEED_UINT64: CONVERT_EACH(uint64_t, x);
    case PINFEED_FLOAT16: CONVERT_EACH(uint16_t, pf_from_float16(x));
    case PINFEED_BFLOAT16: CONVERT_EACH(uint16_t, pf_from_bfloat16(x));
    case PINFEED_FLOAT64: CONVERT_EACH(double, x);
    default: CONVERT_EACH(float, x);
    }
}

#undef CONVERT_EACH

/* The lanes fix the order of the additions, whatever the width of the machine's vectors. */
static inline double loop_sum(const float *values, size_t count) {
    enum { LANES = 16 };
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += values[i];
    return sum;
}

static inline void loop_multiply(float *to, const float *from, size_t count, double factor) {
    for (size_t i = 0; i < count; i++)
        to[i] = (float)(from[i] * factor);
}

static inline void loop_log1p(float *to, const float *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = pf_log1p(from[i]);
}

static inline bool loop_rising(const uint32_t *numbers, size_t count) {
    uint32_t falls = 0;
    for (size_t i = 1; i < count; i++)
        falls |= numbers[i] <= numbers[i - 1];
    return !falls;
}

/* The store kernels are made of these. `input` is uint8 or float32. */
SPECIALISED float load_one(const void *from, size_t at, pinfeed_dtype input) {
    if (input == PINFEED_UINT8)
        return ((const uint8_t *)from)[at];
    float value;
    memcpy(&value, (const char *)from + at * sizeof value, sizeof value);
    return value;
}

SPECIALISED void store_one(void *to, size_t at, float value, pinfeed_dtype output) {
    if (output == PINFEED_FLOAT32)
        ((float *)to)[at] = value;
    else if (output == PINFEED_FLOAT16)
        ((uint16_t *)to)[at] = pf_to_float16(value);
    else
        ((uint16_t *)to)[at] = pf_to_bfloat16(value);
}

/* The values from `at` on, one at a time. */
SPECIALISED void store_rest(void *to, const void *from, size_t at, size_t count,
                            const pf_store *store, pinfeed_dtype input, pinfeed_dtype output) {
    for (; at < count; at++) {
        float value = load_one(from, at, input);
        size_t entry = store->varying ? at : 0;
        if (store->mean)
            value = (value - store->mean[entry]) * store->scale[entry];
        store_one(to, at, value, output);
    }
}

/* Likewise the pixels after the last whole sixteen. */
SPECIALISED void store_last_pixels(void *const to[3], const uint8_t *from, size_t pixels,
                                   const pf_store *store, pinfeed_dtype output) {
    for (size_t at = pixels - pixels % 16; at < pixels; at++)
        for (int c = 0; c < 3; c++)
            store_one(to[c], at, ((float)from[3 * at + c] - store->mean[c]) * store->scale[c],
                      output);
}

/* The byte of a plane to fetch while pixel `at` is stored. Three planes share the lead, and past
 * its end each goes on in the same plane of the next row. */
SPECIALISED size_t ahead_in_plane(size_t at, size_t pixels, size_t size) {
    size_t ahead = at * size + PF_OUTPUT_LEAD / 2;
    return ahead < pixels * size ? ahead : ahead + 2 * pixels * size;
}

/* The entries that every table fills alike, from this file, scatter.h and its own two stores. */
#define COMMON_KERNELS                                                                             \
    .pick = loop_pick, .to_float = loop_to_float, .sum = loop_sum, .multiply = loop_multiply,      \
    .log1p = loop_log1p, .store_bytes = store_bytes, .store_floats = store_floats,                 \
    .expand = loop_expand, .rising = loop_rising

/* Calls `function` with the output type, as a constant, for its last argument. */
#define FOR_OUTPUT(dtype, function, ...)                                                           \
    do {                                                                                           \
        if ((dtype) == PINFEED_FLOAT32)                                                            \
            function(__VA_ARGS__, PINFEED_FLOAT32);                                                \
        else if ((dtype) == PINFEED_FLOAT16)                                                       \
            function(__VA_ARGS__, PINFEED_FLOAT16);                                                \
        else                                                                                       \
            function(__VA_ARGS__, PINFEED_BFLOAT16);                                               \
    } while (0)

#endif
