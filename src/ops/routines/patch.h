/* Erasing and mixing: changes to a batch's values after its plan. backend.h defines them. */
#ifndef PF_OPS_ROUTINES_PATCH_H
#define PF_OPS_ROUTINES_PATCH_H

#include "ops/op.h"

#include <pinfeed/backend.h>

/* Its parameters are a pinfeed_patch. The loader runs it, so it has no functions. */
extern const pf_routine pf_patch_routine;

static inline void pf_add_patch(pf_actions *actions, pinfeed_patch patch) {
    pf_add_routine(actions, &pf_patch_routine, &patch, sizeof patch);
}

/* Runs one patch on host memory: of its rectangle's lines, only [first, first + count). */
void pf_run_patch(const pinfeed_patch_target *target, const pinfeed_patch *patch, uint32_t first,
                  uint32_t count, const bool *spared_rows);

/* Nearly normal, as PINFEED_PATCH_NOISE has it. */
float pf_noise(uint64_t key, uint64_t number);

/* What MixUp and CutMix share. */

#define PF_MIXING_ARGUMENTS                                                                        \
    PINFEED_OPTION(REAL, "alpha", .default_value = "1", .min = 0.001, .max = 1e6,                  \
                   .help = "of the beta distribution that the share is drawn from"),               \
        PINFEED_OPTION(WHOLE, "num_classes", .positive = true,                                     \
                       .help = "of the soft labels (default: the data's classes)"),                \
        PINFEED_OPTION(TEXT, "labels_getter", .placeholder = "FIELD", .default_value = "default",  \
                       .help = "the labels' field, unless it has a usual name")

void pf_configure_mixing(void *config, const pinfeed_settings *arguments);
/* The share that a row keeps of itself. */
double pf_draw_share(const void *config, pf_random *random);

#endif
