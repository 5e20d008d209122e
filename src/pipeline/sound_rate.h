/* Changing a sound's rate, with libsoxr. */
#ifndef PF_PIPELINE_SOUND_RATE_H
#define PF_PIPELINE_SOUND_RATE_H

#include "base/error.h"

typedef struct pf_rates {
    uint32_t from, to;
} pf_rates;

typedef struct pf_frames {
    uint64_t first, count;
} pf_frames;

/* Rounded as libsoxr does. */
static inline uint64_t pf_resampled_length(pf_rates rates, uint64_t frames) {
    return (uint64_t)((double)frames / ((double)rates.from / rates.to) + 0.5);
}

/* Those of a sound's `length` stored frames that the wanted frames, at the new rate, depend on. */
pf_frames pf_frames_to_resample(pf_rates rates, pf_frames wanted, uint64_t length);

/* `values` holds the `stored` frames, which pf_frames_to_resample() chose. `out` gets the wanted
 * ones. They equal those of the whole sound, resampled, but for rounding. */
pinfeed_status pf_resample(pf_rates rates, uint32_t channels, const float *values, pf_frames stored,
                           float *out, pf_frames wanted, pinfeed_error *error);

#endif
