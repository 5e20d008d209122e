/* Rectangles of RGB pixels. */
#ifndef PF_BASE_PICTURE_H
#define PF_BASE_PICTURE_H

#include <stddef.h>
#include <stdint.h>

#define PF_RGB ((size_t)3)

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

/* The part `area` of an image. `pixels` is that part's top left corner. */
typedef struct pf_picture {
    const uint8_t *pixels;
    size_t stride;
    pf_rect area;
} pf_picture;

static inline pf_rect pf_whole(pf_extent extent) {
    return (pf_rect){0, 0, extent.width, extent.height};
}

static inline size_t pf_rgb_bytes(pf_extent extent) {
    return (size_t)extent.width * (size_t)extent.height * PF_RGB;
}

/* `x` and `y` count from the image's corner, not the area's. */
static inline const uint8_t *pf_picture_at(const pf_picture *picture, int64_t x, int64_t y) {
    return picture->pixels + (size_t)(y - picture->area.y) * picture->stride +
           (size_t)(x - picture->area.x) * PF_RGB;
}

#endif
