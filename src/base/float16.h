/* The two 16-bit floats. These have no branches that matter, so loops over them vectorise. */
#ifndef PF_BASE_FLOAT16_H
#define PF_BASE_FLOAT16_H

#include <stdint.h>
#include <string.h>

static inline uint32_t pf_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float pf_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float pf_from_bfloat16(uint16_t bits) {
    return pf_float_from_bits((uint32_t)bits << 16);
}

static inline uint16_t pf_to_bfloat16(float value) {
    uint32_t bits = pf_float_bits(value);
    uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
    return ((bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) >> 16;
}

static inline float pf_from_float16(uint16_t bits) {
    uint32_t magnitude = bits & 0x7fff;
    uint32_t subnormal = pf_float_bits((float)(int32_t)magnitude * 0x1p-24f);
    uint32_t widened = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
    return pf_float_from_bits((magnitude < 0x400 ? subnormal : widened) | (uint32_t)(bits & 0x8000)
                                                                              << 16);
}

static inline uint16_t pf_to_float16(float value) {
    uint32_t bits = pf_float_bits(value), magnitude = bits & 0x7fffffff;
    /* The last place of 0.5 is float16's smallest subnormal, so the addition does the rounding. */
    uint32_t subnormal = pf_float_bits(pf_float_from_bits(magnitude) + 0.5f) - 0x3f000000;
    uint32_t normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint32_t special = magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x3ff) : 0x7c00;
    uint32_t finite = magnitude < 0x38800000 ? subnormal : normal;
    return (magnitude >= 0x47800000 ? special : finite) | (bits >> 16 & 0x8000);
}

#endif
