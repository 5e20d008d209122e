#include "base/dtype.h"

#include "base/float16.h"
#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [PINFEED_BOOL] = {"bool", 1},
    [PINFEED_INT8] = {"int8", 1},
    [PINFEED_UINT8] = {"uint8", 1},
    [PINFEED_INT16] = {"int16", 2},
    [PINFEED_UINT16] = {"uint16", 2},
    [PINFEED_INT32] = {"int32", 4},
    [PINFEED_UINT32] = {"uint32", 4},
    [PINFEED_INT64] = {"int64", 8},
    [PINFEED_UINT64] = {"uint64", 8},
    [PINFEED_FLOAT16] = {"float16", 2},
    [PINFEED_BFLOAT16] = {"bfloat16", 2},
    [PINFEED_FLOAT32] = {"float32", 4},
    [PINFEED_FLOAT64] = {"float64", 8},
    [PINFEED_COMPLEX64] = {"complex64", 8},
    [PINFEED_COMPLEX128] = {"complex128", 16},
};

const char *pinfeed_dtype_name(pinfeed_dtype dtype) {
    return (size_t)dtype < PF_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

size_t pinfeed_dtype_size(pinfeed_dtype dtype) {
    return (size_t)dtype < PF_COUNT(dtypes) ? dtypes[dtype].size : 0;
}

pinfeed_dtype pinfeed_dtype_from_name(const char *name) {
    for (size_t i = 1; name && i < PF_COUNT(dtypes); i++)
        if (strcmp(dtypes[i].name, name) == 0)
            return (pinfeed_dtype)i;
    return PINFEED_DTYPE_AUTO;
}

#define RETURN_ELEMENT(type)                                                                       \
    do {                                                                                           \
        type value;                                                                                \
        memcpy(&value, (const char *)array + at * sizeof value, sizeof value);                     \
        return (int64_t)value;                                                                     \
    } while (0)

int64_t pf_load_integer(const void *array, pinfeed_dtype dtype, size_t at) {
    switch (dtype) {
    case PINFEED_INT8: RETURN_ELEMENT(int8_t);
    case PINFEED_INT16: RETURN_ELEMENT(int16_t);
    case PINFEED_UINT16: RETURN_ELEMENT(uint16_t);
    case PINFEED_INT32: RETURN_ELEMENT(int32_t);
    case PINFEED_UINT32: RETURN_ELEMENT(uint32_t);
    case PINFEED_INT64:
    case PINFEED_UINT64: RETURN_ELEMENT(int64_t);
    default: RETURN_ELEMENT(uint8_t);
    }
}

bool pf_shape_bytes(pinfeed_dtype dtype, const int64_t *shape, size_t ndim, size_t *bytes) {
    /* Empty axes are left out of the product, so that they cannot hide an overflow in the rest. */
    size_t product = pinfeed_dtype_size(dtype);
    bool empty = false;
    for (size_t axis = 0; axis < ndim; axis++) {
        if (shape[axis] == 0)
            empty = true;
        else if (shape[axis] < 0 || !pf_multiply(product, (size_t)shape[axis], &product))
            return false;
    }
    *bytes = empty ? 0 : product;
    return product <= INT64_MAX;
}

pf_shape_string pf_shape_text(const int64_t *shape, size_t ndim) {
    pf_shape_string out = {"("};
    size_t used = 1;
    for (size_t axis = 0; axis < PF_MIN(ndim, PINFEED_MAX_DIMS); axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape[axis]);
    snprintf(out.text + used, sizeof out.text - used, ndim == 1 ? ",)" : ")");
    return out;
}

#define SWAP_EACH(bits)                                                                            \
    for (size_t at = 0; at < bytes; at += (bits) / 8) {                                            \
        uint##bits##_t number;                                                                     \
        memcpy(&number, (const char *)from + at, sizeof number);                                   \
        number = __builtin_bswap##bits(number);                                                    \
        memcpy((char *)to + at, &number, sizeof number);                                           \
    }

double pf_load_real(const void *array, pinfeed_dtype dtype, size_t at) {
    float single;
    double wide;
    switch (dtype) {
    case PINFEED_FLOAT16:
        return pf_from_float16((uint16_t)pf_load_integer(array, PINFEED_UINT16, at));
    case PINFEED_BFLOAT16:
        return pf_from_bfloat16((uint16_t)pf_load_integer(array, PINFEED_UINT16, at));
    case PINFEED_FLOAT32:
        memcpy(&single, (const char *)array + at * sizeof single, sizeof single);
        return single;
    case PINFEED_FLOAT64:
        memcpy(&wide, (const char *)array + at * sizeof wide, sizeof wide);
        return wide;
    case PINFEED_UINT64: return (double)(uint64_t)pf_load_integer(array, dtype, at);
    default: return (double)pf_load_integer(array, dtype, at);
    }
}

static bool encode_integer(double value, pinfeed_dtype dtype, void *element) {
    bool is_signed = pf_dtype_is_signed(dtype);
    size_t size = pinfeed_dtype_size(dtype);
    double end = dtype == PINFEED_BOOL ? 2 : ldexp(1, 8 * (int)size - is_signed);
    if (!(value >= (is_signed ? -end : 0) && value < end && value == trunc(value)))
        return false;
    uint64_t bits = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(element, &bits, size);
    return true;
}

bool pf_encode_real(double exact, pinfeed_dtype dtype, void *element) {
    uint16_t narrow;
    float value = (float)exact;
    double wide = value;
    memset(element, 0, pinfeed_dtype_size(dtype));
    switch (dtype) {
    case PINFEED_FLOAT16:
        narrow = pf_to_float16(value);
        memcpy(element, &narrow, sizeof narrow);
        return !isfinite(value) || isfinite(pf_from_float16(narrow));
    case PINFEED_BFLOAT16:
        narrow = pf_to_bfloat16(value);
        memcpy(element, &narrow, sizeof narrow);
        return !isfinite(value) || isfinite(pf_from_bfloat16(narrow));
    case PINFEED_FLOAT32:
    case PINFEED_COMPLEX64: memcpy(element, &value, sizeof value); return true;
    case PINFEED_FLOAT64:
    case PINFEED_COMPLEX128: memcpy(element, &wide, sizeof wide); return true;
    default: return encode_integer(exact, dtype, element);
    }
}

void pf_swap_bytes(void *to, const void *from, pinfeed_dtype dtype, size_t bytes) {
    switch (pinfeed_dtype_size(dtype) / (pf_dtype_is_complex(dtype) ? 2 : 1)) {
    case 2: SWAP_EACH(16) break;
    case 4: SWAP_EACH(32) break;
    case 8: SWAP_EACH(64) break;
    default: memmove(to, from, bytes);
    }
}
