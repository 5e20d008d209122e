/* The kernels for NEON, which rounds to float16 in one instruction and splits pixels as it loads
 * them. Plain C finishes what is left after the last sixteen values. */
#include "pipeline/plan/loops.h"
#include "pipeline/plan/scatter.h"

#include <arm_neon.h>

SPECIALISED float32x4x4_t widen(uint8x16_t bytes) {
    uint16x8_t low = vmovl_u8(vget_low_u8(bytes)), high = vmovl_high_u8(bytes);
    return (float32x4x4_t){
        {vcvtq_f32_u32(vmovl_u16(vget_low_u16(low))), vcvtq_f32_u32(vmovl_high_u16(low)),
         vcvtq_f32_u32(vmovl_u16(vget_low_u16(high))), vcvtq_f32_u32(vmovl_high_u16(high))}};
}

SPECIALISED uint16x4_t round_bfloat16(float32x4_t values) {
    uint32x4_t bits = vreinterpretq_u32_f32(values);
    uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
    uint32x4_t rounded = vaddq_u32(vaddq_u32(bits, vdupq_n_u32(0x7fff)), odd);
    uint32x4_t quiet = vorrq_u32(bits, vdupq_n_u32(0x400000));
    return vshrn_n_u32(vbslq_u32(vceqq_f32(values, values), rounded, quiet), 16);
}

SPECIALISED void store_four(void *to, size_t at, float32x4_t values, pinfeed_dtype output) {
    if (output == PINFEED_FLOAT32)
        vst1q_f32((float *)to + at, values);
    else if (output == PINFEED_FLOAT16)
        vst1_u16((uint16_t *)to + at, vreinterpret_u16_f16(vcvt_f16_f32(values)));
    else
        vst1_u16((uint16_t *)to + at, round_bfloat16(values));
}

SPECIALISED void store_as(void *restrict to, const uint8_t *from, size_t count, pf_store store,
                          pinfeed_dtype input, pinfeed_dtype output) {
    size_t at = 0;
    for (; at + 16 <= count; at += 16) {
        float32x4x4_t values;
        if (input == PINFEED_UINT8)
            values = widen(vld1q_u8(from + at));
        else
            memcpy(&values, from + at * sizeof(float), sizeof values);
        for (size_t i = 0; i < 4; i++) {
            float32x4_t four = values.val[i];
            if (store.mean && store.varying)
                four = vmulq_f32(vsubq_f32(four, vld1q_f32(store.mean + at + 4 * i)),
                                 vld1q_f32(store.scale + at + 4 * i));
            else if (store.mean)
                four = vmulq_n_f32(vsubq_f32(four, vdupq_n_f32(*store.mean)), *store.scale);
            store_four(to, at + 4 * i, four, output);
        }
    }
    store_rest(to, from, at, count, &store, input, output);
}

static void store_bytes(void *to, const void *from, size_t count, const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_as, to, from, count, *store, PINFEED_UINT8);
}

static void store_floats(void *to, const void *from, size_t count, const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_as, to, from, count, *store, PINFEED_FLOAT32);
}

SPECIALISED void store_planes_as(void *const to[3], const uint8_t *from, size_t pixels,
                                 uintptr_t next, const pf_store *store, pinfeed_dtype output) {
    void *const planes[] = {to[0], to[1], to[2]};
    const float mean[] = {store->mean[0], store->mean[1], store->mean[2]};
    const float scale[] = {store->scale[0], store->scale[1], store->scale[2]};
    for (size_t at = 0; at + 16 <= pixels; at += 16) {
        pf_fetch(next + 3 * at);
        uint8x16x3_t channels = vld3q_u8(from + 3 * at);
        for (size_t c = 0; c < 3; c++) {
            float32x4x4_t values = widen(channels.val[c]);
            for (size_t i = 0; i < 4; i++)
                store_four(planes[c], at + 4 * i,
                           vmulq_n_f32(vsubq_f32(values.val[i], vdupq_n_f32(mean[c])), scale[c]),
                           output);
        }
    }
    store_last_pixels(to, from, pixels, store, output);
}

static void store_planes(void *const planes[3], const void *from, size_t pixels, uintptr_t next,
                         const pf_store *store) {
    FOR_OUTPUT(store->dtype, store_planes_as, planes, from, pixels, next, store);
}

const pf_kernels pf_kernels_neon = {COMMON_KERNELS, .copy = loop_copy, .swap = loop_swap,
                                    .store_planes = store_planes};
