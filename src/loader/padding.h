/* What a field is padded with, and to which multiple, where more than its own transform decides. */
#ifndef PF_LOADER_PADDING_H
#define PF_LOADER_PADDING_H

#include "pipeline/plan/plan.h"

#include <pinfeed/loader.h>

/* Refuses a pad value for a field that is not there. */
pinfeed_status pf_check_pad_values(const pinfeed_source *source,
                                   const pinfeed_loader_options *options, pinfeed_error *error);

/* pf_plan_create() for one of the source's fields. Destroy *out even after a failure. */
pinfeed_status pf_create_padded_plan(const pinfeed_source *source, size_t field,
                                     pinfeed_transform transform,
                                     const pinfeed_loader_options *options, pf_plan **out,
                                     pinfeed_error *error);

#endif
