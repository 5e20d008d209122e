/* From the options and an image's header to the views that make a sample.
 *
 * There are two stages. The fixed one (resize, centre crop) is the same in every epoch, so the
 * cache keeps its result. The random one (crop, flip) follows it. */
#ifndef PF_IMAGES_RECIPE_H
#define PF_IMAGES_RECIPE_H

#include "formats/images/header.h"
#include "ops/resample/crop.h"
#include "ops/resample/view.h"

#include <pinfeed/formats.h>

typedef struct pf_recipe {
    pinfeed_image_options options;
    pf_crop_range range;
    bool has_fixed_stage;
    pf_extent output; /* zero if it depends on the image */
} pf_recipe;

pinfeed_status pf_recipe_init(pf_recipe *recipe, const pinfeed_image_options *options,
                              pinfeed_error *error);

/* Chooses the scale to decode at, and checks the sizes that follow against the limits. */
pinfeed_status pf_recipe_frame(const pf_recipe *recipe, const pf_image_header *header,
                               pf_frame *frame, pinfeed_error *error);
pf_extent pf_recipe_output(const pf_recipe *recipe, const pf_frame *frame);

/* With `flip`, this does the work of a random stage that has no crop. */
pf_view pf_recipe_fixed_view(const pf_recipe *recipe, const pf_frame *frame, bool flip);
/* `frame` describes the fixed stage's result, if there is that stage. */
pf_view pf_recipe_random_view(const pf_recipe *recipe, const pf_frame *frame, uint64_t random_key);

static inline bool pf_recipe_flips(const pf_recipe *recipe, uint64_t random_key) {
    return recipe->options.flip && pf_random_flip(random_key);
}

#endif
