/* The host's vector work: the IDCT, upsampling and colours. Each variant follows arithmetic.h. */
#ifndef PF_CODEC_JPEG_KERNELS_H
#define PF_CODEC_JPEG_KERNELS_H

#include "codec/jpeg/arithmetic.h"
#include "codec/jpeg/packet.h"

#include <stddef.h>
#include <string.h>

/* Rows are read and written in steps of up to this many samples, past their ends too. */
enum { PF_JPEG_ROW_STEP = 64 };

/* Writes a block's samples, and zeros its coefficients. Those are aligned to 64, and `dc` stands
 * for the first. */
typedef void pf_jpeg_idct(int16_t *coefficients, int16_t dc, const uint16_t *quantisers,
                          uint8_t *out, size_t stride);

/* Chroma at half the width, blended down. The sample before each row can be read. */
typedef struct pf_jpeg_half_rows {
    const int16_t *cb, *cr;
    ptrdiff_t reach;
    int16_t biases[2]; /* of even and odd pixels */
} pf_jpeg_half_rows;

typedef struct pf_jpeg_kernels {
    pf_jpeg_idct *idct[4]; /* for blocks of 1, 2, 4 and 8 samples a side */
    /* out = 3 * near + far */
    void (*blend_down)(int16_t *out, const uint8_t *near, const uint8_t *far, size_t count);
    /* Each writes `count` RGB pixels. */
    void (*from_grey)(uint8_t *out, const uint8_t *luma, size_t count);
    void (*from_full)(uint8_t *out, const uint8_t *luma, const uint8_t *cb, const uint8_t *cr,
                      size_t count);
    void (*from_half)(uint8_t *out, const uint8_t *luma, const pf_jpeg_half_rows *chroma,
                      size_t count);
} pf_jpeg_kernels;

static inline void pf_jpeg_idct_1(int16_t *coefficients, int16_t dc, const uint16_t *quantisers,
                                  uint8_t *out, size_t stride) {
    (void)stride;
    *out = pf_jpeg_level(((dc * *quantisers + 4) >> 3) + 128);
    memset(coefficients, 0, PF_JPEG_COEFFICIENTS * sizeof *coefficients);
}

/* Compiles an inline IDCT that takes the side last, for PF_JPEG_IDCTS. A side of 1 needs no
 * vectors. */
#define PF_JPEG_DEFINE_IDCT(function, side)                                                        \
    static void idct_##side(int16_t *coefficients, int16_t dc, const uint16_t *quantisers,         \
                            uint8_t *out, size_t stride) {                                         \
        function(coefficients, dc, quantisers, out, stride, side);                                 \
    }
#define PF_JPEG_DEFINE_IDCTS(function)                                                             \
    PF_JPEG_DEFINE_IDCT(function, 2)                                                               \
    PF_JPEG_DEFINE_IDCT(function, 4) PF_JPEG_DEFINE_IDCT(function, 8)
#define PF_JPEG_IDCTS                                                                              \
    { pf_jpeg_idct_1, idct_2, idct_4, idct_8 }

/* The others exist only on their own architecture. */
extern const pf_jpeg_kernels pf_jpeg_kernels_plain, pf_jpeg_kernels_avx2, pf_jpeg_kernels_neon;

#endif
