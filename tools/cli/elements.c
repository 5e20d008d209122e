#include "elements.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static double from_float16(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = exponent == 0   ? ldexp(fraction, -24)
                       : exponent < 31 ? ldexp(fraction + 1024, exponent - 25)
                       : fraction      ? NAN
                                       : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double from_bfloat16(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

double element_value(const void *array, pinfeed_dtype dtype, size_t at) {
    switch (dtype) {
    case PINFEED_BOOL: return ((const uint8_t *)array)[at] != 0;
    case PINFEED_INT8: return ((const int8_t *)array)[at];
    case PINFEED_UINT8: return ((const uint8_t *)array)[at];
    case PINFEED_INT16: return ((const int16_t *)array)[at];
    case PINFEED_UINT16: return ((const uint16_t *)array)[at];
    case PINFEED_INT32: return ((const int32_t *)array)[at];
    case PINFEED_UINT32: return ((const uint32_t *)array)[at];
    case PINFEED_INT64: return (double)((const int64_t *)array)[at];
    case PINFEED_UINT64: return (double)((const uint64_t *)array)[at];
    case PINFEED_FLOAT16: return from_float16(((const uint16_t *)array)[at]);
    case PINFEED_BFLOAT16: return from_bfloat16(((const uint16_t *)array)[at]);
    case PINFEED_FLOAT32: return ((const float *)array)[at];
    case PINFEED_FLOAT64: return ((const double *)array)[at];
    default: return NAN;
    }
}

shape_string shape_text(const int64_t *shape, size_t ndim) {
    shape_string out = {"("};
    size_t used = 1;
    for (size_t axis = 0; axis < ndim && axis < PINFEED_MAX_DIMS; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape[axis]);
    snprintf(out.text + used, sizeof out.text - used, ndim == 1 ? ",)" : ")");
    return out;
}
