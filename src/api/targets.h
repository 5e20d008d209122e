/* The last step of opening: masks and boxes are made to follow their image, and those that seem to
 * have been forgotten get a warning. */
#ifndef PF_API_TARGETS_H
#define PF_API_TARGETS_H

#include "source/source.h"

#include <pinfeed/options.h>

/* NULL past the last. */
const pinfeed_option *pf_target_option(size_t index);

/* Replaces *source, which the caller owns, if it has targets. `has_new_ops` says that the image has
 * taken ops since any of them last followed it. */
pinfeed_status pf_add_target_stage(pinfeed_source **source, const pinfeed_settings *settings,
                                   bool has_new_ops, pinfeed_error *error);

/* As "mask", "seg_map" and "labels" do. */
bool pf_sounds_like_mask(const char *name);
/* The main field, of those that are neither masks nor boxes; or field_count. */
size_t pf_main_image(const pinfeed_source *source, const pinfeed_settings *settings);

#endif
