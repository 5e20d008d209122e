/* A source whose field of encoded sound is decoded, mixed down, resampled and cut. */
#ifndef PF_PIPELINE_SOUND_STAGE_H
#define PF_PIPELINE_SOUND_STAGE_H

#include "source/source.h"

/* In the order of the option's choices. */
typedef enum pf_window_place {
    PF_WINDOW_RANDOM,
    PF_WINDOW_START,
    PF_WINDOW_CENTER
} pf_window_place;

typedef struct pf_sound_options {
    uint32_t rate; /* 0 for the files' own */
    bool mono;
    double seconds; /* the most that a row keeps, or 0 for all */
    bool pads;      /* to that length, so that the field is dense */
    pf_window_place window;
    bool skips_bad_files;
} pf_sound_options;

/* It reads every header, unless the options settle the rate, the channels and the longest row. */
pinfeed_status pf_sound_stage_create(pinfeed_source *source, size_t field,
                                     const pf_sound_options *options, pinfeed_source **out,
                                     pinfeed_error *error);

#endif
