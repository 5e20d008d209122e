/* A rectangular part of a row, and the rule by which a sample's random patch is one. */
#ifndef PF_BASE_SECTION_H
#define PF_BASE_SECTION_H

#include <pinfeed/core.h>

/* Over all of a row's axes. It lies inside the row. */
typedef struct pf_section {
    uint32_t ndim;
    int64_t start[PINFEED_MAX_DIMS], size[PINFEED_MAX_DIMS];
} pf_section;

pf_section pf_whole_section(const int64_t *shape, uint32_t ndim);
size_t pf_section_count(const pf_section *section);

/* Patches of `size` are cut from `rank` neighbouring axes, which begin at `axis` in rows of the
 * main field's `shape`. */
typedef struct pf_patch_rule {
    uint32_t rank, axis, ndim;
    int64_t size[PINFEED_MAX_DIMS], shape[PINFEED_MAX_DIMS];
} pf_patch_rule;

/* Where those axes begin in rows of another shape, or -1. Of several places, it is the last of
 * those at which the most of the other axes agree too. */
int pf_patch_axis(const pf_patch_rule *rule, const int64_t *shape, uint32_t ndim);
/* A sample's patch, or the whole row if that lacks the axes or `rule` is NULL. */
pf_section pf_patch_section(const pf_patch_rule *rule, const int64_t *shape, uint32_t ndim,
                            uint64_t random_key);

#endif
