/* Which fields a source's tail changes, and how their values lie. */
#ifndef PF_LOADER_PATCHING_H
#define PF_LOADER_PATCHING_H

#include "pipeline/plan/plan.h"
#include "pipeline/tail.h"

/* All zero for a field that the tail leaves alone. */
typedef struct pf_patching {
    pinfeed_patch_target target; /* without its buffer and its rows */
    pf_form form;
    uint64_t view;  /* views are erased apart */
    void *prepared; /* by the backend, if that runs the field's plan */
} pf_patching;

static inline bool pf_is_patched(const pf_patching *patching) {
    return patching->target.struct_size;
}

/* For each of a source's fields, once it has its plan. */
pinfeed_status pf_describe_patching(const pinfeed_source *source, size_t field, const pf_plan *plan,
                                    pf_patching *patching, pinfeed_error *error);
/* For a tail that mixes: the field of the labels, and the length of a soft one. */
pinfeed_status pf_find_labels(const pinfeed_source *source, size_t *field, int64_t *classes,
                              pinfeed_error *error);

#endif
