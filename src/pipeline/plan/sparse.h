/* From a CSR row as a file holds it to one that a kernel can trust. */
#ifndef PF_PIPELINE_PLAN_SPARSE_H
#define PF_PIPELINE_PLAN_SPARSE_H

#include <pinfeed/core.h>

typedef struct pf_clean_row {
    const float *values;
    const uint32_t *columns; /* they rise, and are in range */
    size_t count;
} pf_clean_row;

/* For rows of up to `max_count` stored values. */
size_t pf_sparse_scratch_bytes(size_t max_count);

/* Checks the columns against `width`, sorts them, adds up repeats in the stored type as SciPy
 * does, and converts. The result points into the input where that is already clean and aligned,
 * else into `scratch`, which is aligned to 64. The input may have any alignment. */
pinfeed_status pf_sparse_clean(const void *values, pinfeed_dtype value_dtype, const void *columns,
                               pinfeed_dtype column_dtype, size_t count, uint64_t width,
                               void *scratch, pf_clean_row *clean, pinfeed_error *error);

#endif
