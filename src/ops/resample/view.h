/* A view turns a decoded image upright, crops, resizes, crops again and flips, all in one sweep.
 * It knows in advance which pixels it reads, so a decoder can leave out the rest. */
#ifndef PF_OPS_RESAMPLE_VIEW_H
#define PF_OPS_RESAMPLE_VIEW_H

#include "ops/resample/passes.h"

/* How decoded pixels relate to the upright image. */
typedef struct pf_frame {
    pf_extent stored;    /* before turning and reducing */
    uint8_t orientation; /* as in EXIF, 1 to 8 */
    uint8_t reduction;   /* a decoded pixel stands for this many stored ones each way */
} pf_frame;

pf_extent pf_frame_upright(const pf_frame *frame);
pf_extent pf_frame_decoded(const pf_frame *frame);

/* The axes are those of the decoded pixels. */
typedef struct pf_view {
    pf_axis x;
    pf_axis y;
    bool transposed;
    pf_extent output;
    pf_rect filled; /* the rest of the output is black */
} pf_view;

/* Takes `box` from the upright image, resizes it to `resized`, and outputs `window` of that. The
 * window may reach past the edges, but must overlap it. */
pf_view pf_view_make(const pf_frame *frame, pf_rect box, pf_extent resized, pf_rect window,
                     bool flip);

/* The decoded pixels that it reads. */
pf_rect pf_view_input(const pf_view *view);
size_t pf_view_scratch_bytes(const pf_view *view);

/* `picture` covers pf_view_input(), `scratch` came from malloc(), and `out` has no gaps. */
void pf_view_render(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                    void *scratch, uint8_t *out);

#endif
