/* A view turns an image upright, crops, resizes, crops or pads, and flips, all in one sweep.
 * It knows in advance which pixels it reads, so a decoder can leave out the rest. */
#ifndef PF_OPS_RESAMPLE_VIEW_H
#define PF_OPS_RESAMPLE_VIEW_H

#include "ops/resample/padding.h"
#include "ops/resample/passes.h"

/* How decoded pixels relate to the upright image. */
typedef struct pf_frame {
    pf_extent stored;    /* before turning and reducing */
    uint8_t orientation; /* as in EXIF, 1 to 8 */
    uint8_t reduction;   /* a decoded pixel stands for this many stored ones each way */
} pf_frame;

/* Pixels that are as they should be seen. */
#define PF_UPRIGHT(size) ((pf_frame){size, 1, 1})

pf_extent pf_frame_upright(const pf_frame *frame);
pf_extent pf_frame_decoded(const pf_frame *frame);

/* Takes `box` from the upright image, resizes it to `resized`, cuts `window` out of that, and then
 * flips. Where the window reaches past the edges, it holds padding. */
typedef struct pf_geometry {
    pf_rect box;
    pf_extent resized;
    pf_rect window;
    bool flip_x;
    bool flip_y;
    bool aliased;            /* without antialiasing */
    pf_interpolation filter; /* a nearest one needs a frame that is not reduced */
    pf_padding padding;
} pf_geometry;

static inline pf_geometry pf_unchanged(pf_extent size) {
    return (pf_geometry){.box = pf_whole(size), .resized = size, .window = pf_whole(size)};
}

/* The axes are those of the decoded pixels. */
typedef struct pf_view {
    pf_axis x;
    pf_axis y;
    bool transposed;
    pf_extent output;
    /* Where the pixels that the axes give lie in the output; the rest is padding. It may reach past
     * the output, for pixels that only show in the padding. */
    pf_rect filled;
    pf_rect whole; /* where all of the resized image would lie */
    pf_padding padding;
} pf_view;

pf_view pf_view_make(const pf_frame *frame, const pf_geometry *geometry);
/* The decoded pixels that it reads. */
pf_rect pf_view_input(const pf_view *view);
/* Whether it changes the scale. */
bool pf_view_resamples(const pf_view *view);

/* The fastest that this CPU runs for such pixels; NULL if they cannot be resized. */
const pf_resize_passes *pf_resize_passes_for(pf_pixel_type type);

/* Fails if the view blends or fills pixels of a type that cannot be. */
pinfeed_status pf_check_resampling(const pf_view *view, pf_pixel_type type, pinfeed_error *error);

size_t pf_view_scratch_bytes(const pf_view *view, pf_pixel_type type);
/* `picture` covers pf_view_input(), `scratch` came from malloc(), and `out` has no gaps. */
void pf_view_render(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                    void *scratch, uint8_t *out);

#endif
