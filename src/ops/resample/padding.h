/* What a window shows where it reaches past an image's edges. */
#ifndef PF_OPS_RESAMPLE_PADDING_H
#define PF_OPS_RESAMPLE_PADDING_H

#include "ops/fill.h"

/* In the order of PF_PADDING_MODE_ARGUMENT's choices. Left of the pixels abc, they give: */
typedef enum pf_padding_mode {
    PF_PAD_CONSTANT, /* the fill */
    PF_PAD_EDGE,     /* aaaa */
    PF_PAD_REFLECT,  /* abcb */
    PF_PAD_SYMMETRIC /* ccba */
} pf_padding_mode;

/* All zeros pads with zeros. */
typedef struct pf_padding {
    pf_padding_mode mode;
    pf_fill fill;
} pf_padding;

/* Which of `length` pixels shows at `at`, for any mode but the constant one. */
int64_t pf_padding_source(pf_padding_mode mode, int64_t at, int64_t length);

/* Covers the output, for the constant mode. The image is then written over it. */
void pf_pad_with_fill(const pf_fill *fill, pf_extent size, pf_pixel_type type, uint8_t *out);
/* Writes the output, for the other modes. The image lies at `whole` in the output, and `part` has
 * all of it that shows, with an area in the same terms. It may be in its place in `out` already. */
void pf_pad_with_pixels(pf_padding_mode mode, const pf_picture *part, pf_rect whole, pf_extent size,
                        uint8_t *out);

#endif
