/* The arithmetic of one value. It has no branches that matter, so loops over it vectorise. */
#ifndef PF_PIPELINE_PLAN_SCALAR_H
#define PF_PIPELINE_PLAN_SCALAR_H

#include "base/float16.h"

#include <math.h>

/* Within a few units in the last place. Unlike libm's, it gives the same bits on every host. */
static inline float pf_log1p(float x) {
    /* 1 + x = 2^exponent * m with m near 1, and log(m) = 2 atanh((m - 1) / (m + 1)). */
    const uint32_t root_half = 0x3f3504f3;
    float sum = 1.0f + x;
    uint32_t shifted = pf_float_bits(sum) + (0x3f800000 - root_half);
    float exponent = (float)((int32_t)(shifted >> 23) - 127);
    float m = pf_float_from_bits((shifted & 0x7fffff) + root_half);
    float s = (m - 1.0f) / (m + 1.0f), z = s * s;
    float series = s * (2.0f + z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9)))));
    float lost_in_sum = (x - (sum - 1.0f)) / sum;
    float result = exponent * 0.693147181f + (series + lost_in_sum);
    result = sum == INFINITY ? INFINITY : result;
    result = sum == 0 ? -INFINITY : result;
    return sum >= 0 ? result : NAN;
}

#endif
