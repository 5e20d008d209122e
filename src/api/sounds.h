/* The options for sound: their schema, and the stages that they ask for. */
#ifndef PF_API_SOUNDS_H
#define PF_API_SOUNDS_H

#include "source/source.h"

#include <pinfeed/options.h>

/* NULL past the last. */
const pinfeed_option *pf_sound_option(size_t index);

/* Replaces *source, which the caller owns, by one with a stage for each field of encoded sound. */
pinfeed_status pf_add_sound_stages(pinfeed_source **source, const pinfeed_settings *settings,
                                   pinfeed_error *error);
/* For the whole of what was opened from `path`: refuses the options of a medium that it lacks. */
pinfeed_status pf_check_sound_options(const pinfeed_source *source, const char *path,
                                      const pinfeed_settings *settings, pinfeed_error *error);

#endif
