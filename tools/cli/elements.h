/* Reading arrays of any element type. */
#ifndef CLI_ELEMENTS_H
#define CLI_ELEMENTS_H

#include <pinfeed/pinfeed.h>

static inline bool dtype_is_integer(pinfeed_dtype dtype) {
    return dtype >= PINFEED_INT8 && dtype <= PINFEED_UINT64;
}

static inline bool dtype_is_real(pinfeed_dtype dtype) {
    return dtype >= PINFEED_BOOL && dtype <= PINFEED_FLOAT64;
}

/* Element `at` of an aligned array of a real type. */
double element_value(const void *array, pinfeed_dtype dtype, size_t at);

/* As in "(32, 32, 3)". */
typedef struct shape_string {
    char text[PINFEED_MAX_DIMS * 22 + 4];
} shape_string;
shape_string shape_text(const int64_t *shape, size_t ndim);

#endif
