/* Finding the sizes of a store's images from their headers. */
#ifndef PF_IMAGES_SCAN_H
#define PF_IMAGES_SCAN_H

#include "formats/images/recipe.h"
#include "formats/images/store.h"

/* Of the samples that the recipe makes; each axis has its own bounds. */
typedef struct pf_size_bounds {
    pf_extent least;
    pf_extent most;
} pf_size_bounds;

/* Passes over bad images, which fail when they are read, unless every one is bad. */
pinfeed_status pf_scan_sizes(pf_store *store, const pf_recipe *recipe, pf_size_bounds *bounds,
                             pinfeed_error *error);

#endif
