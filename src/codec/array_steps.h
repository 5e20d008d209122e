/* The `details` of the byte codecs that treat their bytes as an array. */
#ifndef PF_CODEC_ARRAY_STEPS_H
#define PF_CODEC_ARRAY_STEPS_H

#include <pinfeed/core.h>

enum { PF_MOST_TRANSPOSED_AXES = 8 };

/* Axis i of the stored array is axis order[i] of the decoded one, which has `shape`. */
typedef struct pf_transposition {
    size_t rank, element_size;
    uint64_t shape[PF_MOST_TRANSPOSED_AXES];
    uint8_t order[PF_MOST_TRANSPOSED_AXES];
} pf_transposition;

/* `to` is an integer, float32 or float64, and `from` may be float16 too. */
typedef struct pf_conversion {
    pinfeed_dtype from, to;
    bool from_big_endian, to_big_endian;
    bool sums;   /* differences are stored: both types are integers, or they are the same */
    bool scales; /* a value is the stored one divided by `scale`, plus `offset` */
    double scale, offset;
} pf_conversion;

#endif
