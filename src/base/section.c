#include "base/section.h"

#include "base/random.h"

#include <string.h>

/* Apart from the streams of the ops. Resumed runs depend on it. */
enum { PATCH_STREAM = 1000 };

pf_section pf_whole_section(const int64_t *shape, uint32_t ndim) {
    pf_section section = {.ndim = ndim};
    memcpy(section.size, shape, ndim * sizeof *shape);
    return section;
}

size_t pf_section_count(const pf_section *section) {
    size_t count = 1;
    for (uint32_t axis = 0; axis < section->ndim; axis++)
        count *= (size_t)section->size[axis];
    return count;
}

int pf_patch_axis(const pf_patch_rule *rule, const int64_t *shape, uint32_t ndim) {
    int best = -1;
    uint32_t most = 0;
    for (uint32_t first = 0; first + rule->rank <= ndim; first++) {
        if (memcmp(shape + first, rule->shape + rule->axis, rule->rank * sizeof *shape) != 0)
            continue;
        uint32_t agreeing = 0;
        for (uint32_t axis = 0; axis < ndim; axis++) {
            uint32_t facing = axis - first + rule->axis; /* it wraps before the first */
            agreeing += facing < rule->ndim && rule->shape[facing] == shape[axis];
        }
        if (agreeing >= most) {
            most = agreeing;
            best = (int)first;
        }
    }
    return best;
}

pf_section pf_patch_section(const pf_patch_rule *rule, const int64_t *shape, uint32_t ndim,
                            uint64_t random_key) {
    pf_section section = pf_whole_section(shape, ndim);
    int first = rule ? pf_patch_axis(rule, shape, ndim) : -1;
    pf_random random = {pf_derive(random_key, PATCH_STREAM)};
    for (uint32_t i = 0, axis = (uint32_t)first; first >= 0 && i < rule->rank; i++, axis++) {
        section.size[axis] = rule->size[i];
        section.start[axis] =
            (int64_t)pf_random_below(&random, (uint64_t)(shape[axis] - rule->size[i]) + 1);
    }
    return section;
}
