/* Decoded images, kept until the source ends. Safe on any thread.
 *
 * Nothing is evicted: an epoch visits each image once, so any part is as good as another. */
#ifndef PF_PIPELINE_IMAGE_CACHE_H
#define PF_PIPELINE_IMAGE_CACHE_H

#include "base/read.h"
#include "ops/resample/view.h"

typedef struct pf_cached_image {
    pf_frame original; /* of its file; the caller sets it */
    pf_frame frame;
    uint8_t pixels[]; /* pf_frame_decoded() of them, with no gaps */
} pf_cached_image;

typedef struct pf_image_cache pf_image_cache;

/* NULL when out of memory. */
pf_image_cache *pf_image_cache_create(size_t length);
void pf_image_cache_destroy(pf_image_cache *cache);

const pf_cached_image *pf_image_cache_find(pf_image_cache *cache, int64_t index);

/* Room for the image, or NULL if it does not fit or was claimed before. Fill it, then publish it.
 * A claim that is never published stays, so a bad file cannot drain the budget epoch by epoch. */
pf_cached_image *pf_image_cache_claim(pf_image_cache *cache, int64_t index, const pf_frame *frame,
                                      pf_pixel_type type, pf_read_context *context);
void pf_image_cache_publish(pf_image_cache *cache, int64_t index, pf_cached_image *image);

uint64_t pf_image_cache_bytes(pf_image_cache *cache);

#endif
