/* The CF conventions, by which netCDF and xarray store real values as other numbers: scaled,
 * offset, or with a mark for those that are missing. */
#ifndef PF_ARRAY_TREE_CF_H
#define PF_ARRAY_TREE_CF_H

#include "base/warnings.h"
#include "formats/array_tree/anndata.h"

/* The values of the option `packed_values`. */
typedef enum pf_packed_values { PF_PACKED_WARN, PF_PACKED_KEEP, PF_PACKED_UNPACK } pf_packed_values;

typedef struct pf_cf_coding {
    pinfeed_dtype dtype; /* float32 or float64; AUTO if the values are given as they are stored */
    pinfeed_dtype stored;
    double scale, offset;
    double marks[8];
    size_t mark_count;
} pf_cf_coding;

/* Reads the attributes of the array at `path`. *coding starts zeroed, and is set only to unpack.
 * netCDF's stand-in for a dimension with no values is refused. */
pinfeed_status pf_cf_open(pf_anndata *file, const char *path, const pf_chunked_array *array,
                          pf_packed_values wish, pf_warnings *warnings, pf_cf_coding *coding,
                          pinfeed_error *error);
/* `to_dtype` is the coding's, or float64. Missing values become NaN. */
void pf_cf_unpack(const pf_cf_coding *coding, const void *from, size_t count, void *to,
                  pinfeed_dtype to_dtype);

#endif
