#include "pipeline/plan/sparse.h"

#include "pipeline/plan/kernels.h"
#include "pipeline/plan/scalar.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"

#include <inttypes.h>

/* The scratch memory of a row. A key is a column above the position of its value. */
typedef struct workspace {
    float *values;
    uint32_t *columns;
    uint64_t *keys;
    uint64_t *spare_keys;
} workspace;

enum { BYTES_PER_VALUE = sizeof(float) + sizeof(uint32_t) + 2 * sizeof(uint64_t) };

size_t pf_sparse_scratch_bytes(size_t max_count) {
    /* pf_sparse_clean() refuses longer rows before it touches the scratch. */
    return pf_round_up(PF_MIN(max_count, UINT32_MAX), 16) * BYTES_PER_VALUE;
}

static workspace divide_scratch(void *scratch, size_t count) {
    size_t room = pf_round_up(count, 16);
    uint64_t *keys = (uint64_t *)scratch + room;
    return (workspace){scratch, (uint32_t *)scratch + room, keys, keys + room};
}

#define NARROW_EACH(type)                                                                          \
    for (size_t i = 0; i < count; i++) {                                                           \
        type column;                                                                               \
        memcpy(&column, (const char *)from + i * sizeof column, sizeof column);                    \
        outside |= (uint64_t)(int64_t)column >= width;                                             \
        to[i] = (uint32_t)(int64_t)column;                                                         \
    }                                                                                              \
    break

/* Returns false if a column is out of range. */
static bool narrow_columns(uint32_t *restrict to, const void *restrict from, pinfeed_dtype dtype,
                           size_t count, uint64_t width) {
    uint32_t outside = 0;
    switch (dtype) {
    case PINFEED_INT8: NARROW_EACH(int8_t);
    case PINFEED_UINT8: NARROW_EACH(uint8_t);
    case PINFEED_INT16: NARROW_EACH(int16_t);
    case PINFEED_UINT16: NARROW_EACH(uint16_t);
    case PINFEED_INT32: NARROW_EACH(int32_t);
    case PINFEED_UINT32: NARROW_EACH(uint32_t);
    default: NARROW_EACH(uint64_t);
    }
    return !outside;
}

static pinfeed_status refuse_column(const void *columns, pinfeed_dtype dtype, size_t count,
                                    uint64_t width, pinfeed_error *error) {
    size_t at = 0;
    while (at + 1 < count && (uint64_t)pf_load_integer(columns, dtype, at) < width)
        at++;
    uint64_t column = (uint64_t)pf_load_integer(columns, dtype, at);
    bool negative = dtype != PINFEED_UINT64 && column > INT64_MAX;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "column index %s%" PRIu64 " is out of range for %" PRIu64
                   " columns; the matrix is damaged, so write it again",
                   negative ? "-" : "", negative ? -column : column, width);
}

/* A radix sort, because qsort() may allocate. Returns whichever array holds the result. */
static const uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count, uint64_t width) {
    for (unsigned shift = 0; (width - 1) >> shift; shift += 8) {
        uint32_t starts[256] = {0}, total = 0;
        for (size_t i = 0; i < count; i++)
            starts[keys[i] >> (32 + shift) & 255]++;
        for (size_t digit = 0; digit < 256; digit++) {
            uint32_t these = starts[digit];
            starts[digit] = total;
            total += these;
        }
        for (size_t i = 0; i < count; i++)
            spare[starts[keys[i] >> (32 + shift) & 255]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

static float load_float(const void *values, pinfeed_dtype dtype, size_t at) {
    float value;
    pf_kernels_plain.to_float(&value, (const char *)values + at * pinfeed_dtype_size(dtype), dtype,
                              1);
    return value;
}

/* Adds in the stored type and the stored order: integers wrap, and floats round at each step. */
static float add_repeats(const void *values, pinfeed_dtype dtype, const uint64_t *keys,
                         size_t count) {
    if (pf_dtype_is_integer(dtype)) {
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += (uint64_t)pf_load_integer(values, dtype, (uint32_t)keys[i]);
        return load_float(&sum, dtype, 0);
    }
    if (dtype == PINFEED_FLOAT64) {
        double sum = 0, value;
        for (size_t i = 0; i < count; i++) {
            memcpy(&value, (const char *)values + (uint32_t)keys[i] * sizeof value, sizeof value);
            sum += value;
        }
        return (float)sum;
    }
    float sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += load_float(values, dtype, (uint32_t)keys[i]);
        if (dtype == PINFEED_BOOL)
            sum = sum != 0;
        else if (dtype == PINFEED_FLOAT16)
            sum = pf_from_float16(pf_to_float16(sum));
        else if (dtype == PINFEED_BFLOAT16)
            sum = pf_from_bfloat16(pf_to_bfloat16(sum));
    }
    return sum;
}

/* The workspace holds the checked columns. */
static pf_clean_row sort_row(const workspace *work, const void *values, pinfeed_dtype dtype,
                             size_t count, uint64_t width) {
    for (size_t i = 0; i < count; i++)
        work->keys[i] = (uint64_t)work->columns[i] << 32 | i;
    const uint64_t *keys = sort_keys(work->keys, work->spare_keys, count, width);
    float *unsorted = (void *)(keys == work->keys ? work->spare_keys : work->keys);
    pf_kernels_best()->to_float(unsorted, values, dtype, count);

    size_t kept = 0;
    for (size_t first = 0, end; first < count; first = end, kept++) {
        for (end = first + 1; end < count && keys[end] >> 32 == keys[first] >> 32;)
            end++;
        work->columns[kept] = keys[first] >> 32;
        work->values[kept] = end == first + 1
                                 ? unsorted[(uint32_t)keys[first]]
                                 : add_repeats(values, dtype, keys + first, end - first);
    }
    return (pf_clean_row){work->values, work->columns, kept};
}

static bool is_aligned(const void *address) {
    return (uintptr_t)address % sizeof(uint32_t) == 0;
}

static bool columns_are_clean(const void *columns, pinfeed_dtype dtype, size_t count,
                              uint64_t width) {
    if ((dtype != PINFEED_INT32 && dtype != PINFEED_UINT32) || !is_aligned(columns))
        return false;
    /* Read as unsigned, a negative column is above every valid one, so it could only be last. */
    return pf_kernels_best()->rising(columns, count) &&
           (uint64_t)pf_load_integer(columns, dtype, count - 1) < width;
}

pinfeed_status pf_sparse_clean(const void *values, pinfeed_dtype value_dtype, const void *columns,
                               pinfeed_dtype column_dtype, size_t count, uint64_t width,
                               void *scratch, pf_clean_row *clean, pinfeed_error *error) {
    *clean = (pf_clean_row){scratch, scratch, 0};
    if (!pf_dtype_is_integer(column_dtype) || !pinfeed_dtype_size(value_dtype) ||
        pf_dtype_is_complex(value_dtype))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a sparse matrix needs real values and integer column indices");
    if (count > UINT32_MAX || width > UINT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a sparse row may have up to %u columns and stored values", UINT32_MAX);
    if (count == 0)
        return PINFEED_OK;

    const pf_kernels *kernels = pf_kernels_best();
    workspace work = divide_scratch(scratch, count);
    if (!columns_are_clean(columns, column_dtype, count, width)) {
        if (!narrow_columns(work.columns, columns, column_dtype, count, width))
            return refuse_column(columns, column_dtype, count, width, error);
        if (!kernels->rising(work.columns, count)) {
            *clean = sort_row(&work, values, value_dtype, count, width);
            return PINFEED_OK;
        }
        columns = work.columns;
    }
    if (value_dtype != PINFEED_FLOAT32 || !is_aligned(values)) {
        kernels->to_float(work.values, values, value_dtype, count);
        values = work.values;
    }
    *clean = (pf_clean_row){values, columns, count};
    return PINFEED_OK;
}
