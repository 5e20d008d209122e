/* Making one image sample: load, decode, apply the geometry, and use the cache. */
#ifndef PF_IMAGES_SAMPLE_H
#define PF_IMAGES_SAMPLE_H

#include "formats/images/cache.h"
#include "formats/images/decode.h"
#include "formats/images/recipe.h"
#include "formats/images/store.h"

/* What all threads share. */
typedef struct pf_images {
    pf_store *store;
    pf_recipe recipe;
    pf_extent bound; /* of a sample */
    bool one_size;
    pf_image_cache *cache; /* or NULL */
    /* For each image, a tag of its file if that has decoded to its end, else 0. The first decode
     * reads past the crop, so that a damaged file fails wherever its crop falls. */
    _Atomic uint16_t *sound;
} pf_images;

/* One thread's memory. It starts zeroed. */
typedef struct pf_sample_scratch {
    pf_load_scratch load;
    pf_decoder decoder;
    pf_bytes between_stages;
    pf_bytes view;
} pf_sample_scratch;

void pf_sample_scratch_free(pf_sample_scratch *scratch);

/* After a failure no row was opened, and the error does not name the image. */
pinfeed_status pf_make_sample(const pf_images *images, pf_sample_scratch *scratch,
                              const pf_sample *sample, pf_sink *sink, pf_read_context *context,
                              pinfeed_error *error);

#endif
