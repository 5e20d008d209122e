/* The source that decodes a store's images. */
#ifndef PF_IMAGES_IMAGE_SOURCE_H
#define PF_IMAGES_IMAGE_SOURCE_H

#include "formats/images/recipe.h"
#include "formats/images/store.h"

/* Its fields are the image, as `field` or else "image", and then the store's. It takes over the
 * store, which is not empty, even on failure. */
pinfeed_status pf_image_source_create(pf_store *store, const char *field, const pf_recipe *recipe,
                                      pinfeed_source **out, pinfeed_error *error);

#endif
