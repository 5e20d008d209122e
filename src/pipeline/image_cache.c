#include "pipeline/image_cache.h"

#include "base/util.h"
#include "pipeline/index_store.h"
#include "pipeline/slabs.h"

#include <stdlib.h>

struct pf_image_cache {
    pf_slabs slabs;
    atomic_size_t missing;
    pf_cached_image *_Atomic images[];
};

/* Stands for an image that is not published. It is never read or written. */
static pf_cached_image claimed;

pf_image_cache *pf_image_cache_create(size_t length) {
    pf_image_cache *cache = calloc(1, sizeof *cache + length * sizeof cache->images[0]);
    if (cache) {
        cache->slabs = PF_NO_SLABS;
        cache->missing = length;
    }
    return cache;
}

void pf_image_cache_destroy(pf_image_cache *cache) {
    if (cache)
        pf_slabs_free(&cache->slabs);
    free(cache);
}

const pf_cached_image *pf_image_cache_find(pf_image_cache *cache, int64_t index) {
    pf_cached_image *image = atomic_load_explicit(&cache->images[index], memory_order_acquire);
    return image == &claimed ? NULL : image;
}

pf_cached_image *pf_image_cache_claim(pf_image_cache *cache, int64_t index, const pf_frame *frame,
                                      pf_pixel_type type, pf_read_context *context) {
    if (!atomic_compare_exchange_strong(&cache->images[index], &(pf_cached_image *){NULL},
                                        &claimed))
        return NULL;
    size_t size =
        pf_round_up(sizeof(pf_cached_image) + pf_picture_bytes(pf_frame_decoded(frame), type), 64);
    /* Byte for byte, an index saves far more time than pixels do, so some room is left for those.
     */
    size_t missing = cache->missing;
    uint64_t all = cache->slabs.held + context->budget->left;
    pf_slab_rule rule = {missing, PF_MIN((missing - 1) * PF_USUAL_INDEX_BYTES, all / 8)};
    pf_cached_image *image = pf_slabs_take(&cache->slabs, size, rule, context->budget);
    if (image) {
        cache->missing--;
        image->frame = *frame;
    } else {
        context->image_cache = PF_CACHE_FULL;
        atomic_store(&cache->images[index], NULL);
    }
    return image;
}

void pf_image_cache_publish(pf_image_cache *cache, int64_t index, pf_cached_image *image) {
    atomic_store_explicit(&cache->images[index], image, memory_order_release);
}

uint64_t pf_image_cache_bytes(pf_image_cache *cache) {
    return cache->slabs.held;
}
