/* Rectangles of pixels, and the limits on an image's size. */
#ifndef PF_BASE_PICTURE_H
#define PF_BASE_PICTURE_H

#include <pinfeed/core.h>

#define PF_MAX_IMAGE_PIXELS ((int64_t)250000000)
#define PF_MAX_IMAGE_SIDE ((int64_t)1000000)

typedef struct pf_extent {
    int64_t width;
    int64_t height;
} pf_extent;

typedef struct pf_rect {
    int64_t x;
    int64_t y;
    int64_t width;
    int64_t height;
} pf_rect;

typedef struct pf_pixel_type {
    pinfeed_dtype dtype;
    size_t channels;
    size_t bytes;
} pf_pixel_type;

/* What every image codec gives; or, if asked, the wide kind. */
#define PF_RGB ((size_t)3)
#define PF_RGB_PIXELS ((pf_pixel_type){PINFEED_UINT8, PF_RGB, PF_RGB})
#define PF_WIDE_RGB_PIXELS ((pf_pixel_type){PINFEED_UINT16, PF_RGB, 2 * PF_RGB})

static inline pf_pixel_type pf_single_channel(pinfeed_dtype dtype) {
    return (pf_pixel_type){dtype, 1, pinfeed_dtype_size(dtype)};
}

/* The part `area` of an image. `pixels` is that part's top left corner, at any alignment. */
typedef struct pf_picture {
    const uint8_t *pixels;
    size_t stride;
    pf_rect area;
    pf_pixel_type type;
} pf_picture;

static inline pf_rect pf_whole(pf_extent extent) {
    return (pf_rect){0, 0, extent.width, extent.height};
}

static inline pf_extent pf_extent_of(pf_rect rect) {
    return (pf_extent){rect.width, rect.height};
}

static inline bool pf_same_extent(pf_extent a, pf_extent b) {
    return a.width == b.width && a.height == b.height;
}

static inline bool pf_contains(pf_rect outer, pf_rect inner) {
    return inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width &&
           inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
}

static inline size_t pf_picture_bytes(pf_extent extent, pf_pixel_type type) {
    return (size_t)extent.width * (size_t)extent.height * type.bytes;
}

/* A whole image with no gaps between its rows. */
static inline pf_picture pf_packed_picture(const void *pixels, pf_extent size, pf_pixel_type type) {
    return (pf_picture){pixels, (size_t)size.width * type.bytes, pf_whole(size), type};
}

/* `x` and `y` count from the image's corner, not the area's. */
static inline const uint8_t *pf_picture_at(const pf_picture *picture, int64_t x, int64_t y) {
    return picture->pixels + (size_t)(y - picture->area.y) * picture->stride +
           (size_t)(x - picture->area.x) * picture->type.bytes;
}

/* `what` completes "... is H x W pixels". */
pinfeed_status pf_check_image_size(pf_extent size, const char *what, pinfeed_error *error);

#endif
