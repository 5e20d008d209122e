/* Element types and shapes. */
#ifndef PF_BASE_DTYPE_H
#define PF_BASE_DTYPE_H

#include <pinfeed/core.h>

static inline bool pf_dtype_is_integer(pinfeed_dtype dtype) {
    return dtype >= PINFEED_INT8 && dtype <= PINFEED_UINT64;
}

/* Of the integers. */
static inline bool pf_dtype_is_signed(pinfeed_dtype dtype) {
    return dtype == PINFEED_INT8 || dtype == PINFEED_INT16 || dtype == PINFEED_INT32 ||
           dtype == PINFEED_INT64;
}

static inline bool pf_dtype_is_complex(pinfeed_dtype dtype) {
    return dtype == PINFEED_COMPLEX64 || dtype == PINFEED_COMPLEX128;
}

/* Element `at` of an integer or bool array at any alignment. A uint64 past INT64_MAX wraps. */
int64_t pf_load_integer(const void *array, pinfeed_dtype dtype, size_t at);
/* Element `at` of an array of any type but complex, at any alignment. */
double pf_load_real(const void *array, pinfeed_dtype dtype, size_t at);

/* Writes one element, or returns false if the type cannot hold the value. An integer is exact, and
 * a float goes through float32, as on a device. */
bool pf_encode_real(double exact, pinfeed_dtype dtype, void *element);

/* Reverses each number's bytes; the halves of a complex number keep their places. `to` may be
 * `from`. */
void pf_swap_bytes(void *to, const void *from, pinfeed_dtype dtype, size_t bytes);

/* False if an axis is negative or the size passes INT64_MAX. */
bool pf_shape_bytes(pinfeed_dtype dtype, const int64_t *shape, size_t ndim, size_t *bytes);

/* A shape for a message, as in "(32, 32, 3)": pf_shape_text(shape, ndim).text */
typedef struct pf_shape_string {
    char text[PINFEED_MAX_DIMS * 22 + 4];
} pf_shape_string;
pf_shape_string pf_shape_text(const int64_t *shape, size_t ndim);

#endif
