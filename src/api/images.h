/* The options for images: their schema, and the stages that they ask for. */
#ifndef PF_API_IMAGES_H
#define PF_API_IMAGES_H

#include "source/source.h"

#include <pinfeed/options.h>

/* NULL past the last. */
const pinfeed_option *pf_image_option(size_t index);

/* Finds the mistakes that need no data. */
pinfeed_status pf_check_image_options(const pinfeed_settings *settings, pinfeed_error *error);
/* The name of an option that was given and that only decoding uses, or NULL. */
const char *pf_given_decoding_option(const pinfeed_settings *settings);

/* Both replace *source, which the caller owns, by one with stages around it. */

/* For each encoded field. Sets *found if there is any. */
pinfeed_status pf_add_image_stages(pinfeed_source **source, const pinfeed_settings *settings,
                                   bool *found, pinfeed_error *error);

/* For each `image_field`; or if that was not given, and unless the source `has_images`, for the
 * main field. */
pinfeed_status pf_add_array_stages(pinfeed_source **source, const pinfeed_settings *settings,
                                   bool has_images, pinfeed_error *error);

#endif
