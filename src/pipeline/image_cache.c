#include "pipeline/image_cache.h"

#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>

/* Images are cut from large slabs, which can lie on huge pages. */
#define SMALLEST_SLAB PF_MIB
#define LARGEST_SLAB (64 * PF_MIB)

typedef struct slab {
    struct slab *next;
    _Alignas(64) uint8_t bytes[];
} slab;

struct pf_image_cache {
    pthread_mutex_t lock; /* for the slabs */
    slab *slabs;
    uint8_t *room;
    size_t room_left;
    _Atomic uint64_t held;
    pf_cached_image *_Atomic images[];
};

/* Stands for an image that is not published. It is never read or written. */
static pf_cached_image claimed;

pf_image_cache *pf_image_cache_create(size_t length) {
    pf_image_cache *cache = calloc(1, sizeof *cache + length * sizeof cache->images[0]);
    if (cache)
        cache->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return cache;
}

void pf_image_cache_destroy(pf_image_cache *cache) {
    if (!cache)
        return;
    for (slab *next; cache->slabs; cache->slabs = next) {
        next = cache->slabs->next;
        free(cache->slabs);
    }
    free(cache);
}

const pf_cached_image *pf_image_cache_find(pf_image_cache *cache, int64_t index) {
    pf_cached_image *image = atomic_load_explicit(&cache->images[index], memory_order_acquire);
    return image == &claimed ? NULL : image;
}

static bool add_slab(pf_image_cache *cache, size_t needed, pf_read_context *context) {
    pf_budget *budget = context->budget;
    size_t least = sizeof(slab) + needed;
    size_t size = PF_MIN(PF_MAX(atomic_load(&cache->held), SMALLEST_SLAB), LARGEST_SLAB);
    if (least > size / 8)
        size = least * PF_MAX(size / least, 1); /* images of one size then leave no remainder */
    while (!pf_budget_take(budget, size)) {
        if (size == least) {
            context->image_cache = PF_CACHE_FULL;
            return false;
        }
        size = PF_MAX(size / 2, least);
    }
    slab *fresh = pf_alloc_aligned(size);
    if (!fresh) {
        pf_budget_give_back(budget, size);
        return false;
    }
    atomic_fetch_add(&cache->held, size);
    fresh->next = cache->slabs;
    cache->slabs = fresh;
    cache->room = fresh->bytes;
    cache->room_left = size - sizeof *fresh;
    return true;
}

pf_cached_image *pf_image_cache_claim(pf_image_cache *cache, int64_t index, const pf_frame *frame,
                                      pf_pixel_type type, pf_read_context *context) {
    size_t size =
        pf_round_up(sizeof(pf_cached_image) + pf_picture_bytes(pf_frame_decoded(frame), type), 64);
    pf_cached_image *image = NULL;
    pthread_mutex_lock(&cache->lock);
    if (!atomic_load(&cache->images[index]) &&
        (size <= cache->room_left || add_slab(cache, size, context))) {
        atomic_store(&cache->images[index], &claimed);
        image = (pf_cached_image *)cache->room;
        cache->room += size;
        cache->room_left -= size;
    }
    pthread_mutex_unlock(&cache->lock);
    if (image)
        image->frame = *frame;
    return image;
}

void pf_image_cache_publish(pf_image_cache *cache, int64_t index, pf_cached_image *image) {
    atomic_store_explicit(&cache->images[index], image, memory_order_release);
}

uint64_t pf_image_cache_bytes(pf_image_cache *cache) {
    return atomic_load(&cache->held);
}
