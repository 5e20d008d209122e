/* Which source of a mixture each draw goes to, and how many that source has given before it.
 *
 * The sources are halved again and again, and at each halving the lighter side gets one draw, at a
 * random place, in every stretch of 1 / share. So each halving is less than one sample from its
 * share, and yet no rank's every Wth draw falls into step with one source. Saved state stands for
 * these values: they can never change. */
#ifndef PF_ORDER_MIXTURE_H
#define PF_ORDER_MIXTURE_H

#include <pinfeed/state.h>

/* What a source that is a mixture tells its loader. */
typedef struct pf_mix_parts {
    size_t count;
    double weights[PINFEED_MIX_MAX_SOURCES];
    int64_t starts[PINFEED_MIX_MAX_SOURCES + 1]; /* each one's first sample, and then the end */
} pf_mix_parts;

/* Draws are numbered through the epochs: epoch * epoch_samples + position. */
typedef struct pf_mixture {
    pf_mix_parts parts;
    uint64_t key;
    uint64_t epoch_samples;
    /* For the halving in front of each source: the lighter side's share, of 2^64, and which. */
    uint64_t shares[PINFEED_MIX_MAX_SOURCES];
    bool right_is_lighter[PINFEED_MIX_MAX_SOURCES];
    uint64_t fingerprint; /* of those two */
    /* The draw at which these weights began, and what each source had given by then. */
    uint64_t origin;
    uint64_t given[PINFEED_MIX_MAX_SOURCES];
} pf_mixture;

void pf_mixture_init(pf_mixture *mixture, const pf_mix_parts *parts, uint64_t key,
                     uint64_t epoch_samples);

/* Returns the source, and in *number how many samples it has given before. A draw before the
 * origin is that of a run that always had these weights. */
size_t pf_mixture_draw(const pf_mixture *mixture, uint64_t epoch, uint64_t position,
                       uint64_t *number);

/* Fills in the mixture's part of a state that has its epoch and position. */
void pf_mixture_save(const pf_mixture *mixture, pinfeed_state *state);
/* False if the state's counts cannot be those of its epoch and position. */
bool pf_mixture_can_follow(const pf_mixture *mixture, const pinfeed_state *state);
/* Makes each source go on from the state, whatever weights and length of epoch that had. */
void pf_mixture_follow(pf_mixture *mixture, const pinfeed_state *state);

#endif
