/* The colour of pixels that lie outside an image. */
#ifndef PF_OPS_FILL_H
#define PF_OPS_FILL_H

#include "base/picture.h"

#include <pinfeed/options.h>

/* Further channels take the last value. */
typedef struct pf_fill {
    float values[4];
} pf_fill;

#define PF_FILL_ARGUMENT(value)                                                                    \
    PINFEED_OPTION(REALS, "fill", .default_value = (value), .max_count = 4,                        \
                   .help = "the value outside the image, or one for each channel")

static inline bool pf_same_fill(const pf_fill *a, const pf_fill *b) {
    return a->values[0] == b->values[0] && a->values[1] == b->values[1] &&
           a->values[2] == b->values[2] && a->values[3] == b->values[3];
}

static inline bool pf_fill_is_zero(const pf_fill *fill) {
    return pf_same_fill(fill, &(pf_fill){0});
}

pf_fill pf_fill_argument(const pinfeed_settings *arguments, const char *name);
/* Writes one pixel. */
void pf_fill_pixel(const pf_fill *fill, pf_pixel_type type, void *pixel);

/* Sets element `at` of an array of integers, float32 or float64, at any alignment. It rounds and
 * saturates. Other types get zero. */
void pf_store_real(void *array, pinfeed_dtype dtype, size_t at, double value);

static inline bool pf_is_real(pinfeed_dtype dtype) {
    return (dtype >= PINFEED_INT8 && dtype <= PINFEED_UINT64) || dtype == PINFEED_FLOAT32 ||
           dtype == PINFEED_FLOAT64;
}

#endif
