/* The stage for images that need no decoding: rows of height x width, with or without channels. */
#ifndef PF_PIPELINE_ARRAY_STAGE_H
#define PF_PIPELINE_ARRAY_STAGE_H

#include "pipeline/stage.h"
#include "source/source.h"

/* It may empty `views`. `max_size` is 0x0, or bounds an output of mixed size. */
pinfeed_status pf_array_stage_create(pinfeed_source *source, size_t field, pf_views *views,
                                     pf_extent max_size, pinfeed_source **out,
                                     pinfeed_error *error);

#endif
