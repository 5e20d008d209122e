/* Data frames such as obs and var, in each layout that anndata has written. */
#ifndef PF_H5AD_FRAME_H
#define PF_H5AD_FRAME_H

#include "formats/h5ad/anndata.h"

/* Start it zeroed, and free it after a failure too. */
typedef struct pf_column {
    pf_h5_vector values;
    pf_h5_vector mask;   /* of a nullable column: true where the value is missing */
    bool is_categorical; /* the values are checked codes */
    pf_names categories;
} pf_column;

/* An unknown name is an error that lists the columns. */
pinfeed_status pf_frame_column(pf_anndata *file, const char *frame, const char *name,
                               pf_column *column, pinfeed_error *error);
void pf_column_free(pf_column *column);

static inline bool pf_column_is_text(const pf_column *column) {
    return column->is_categorical || !column->values.numbers;
}

/* Turns the text of each row into its number in `classes`, which grows as needed, or into -1.
 * The values become those int64 codes. */
pinfeed_status pf_column_encode(pf_column *column, pf_names *classes, pinfeed_error *error);
/* If any number is missing, the values become float64, with NaN there. */
pinfeed_status pf_column_apply_mask(pf_column *column, pinfeed_error *error);

/* The row labels. *exists is false if the frame or its index is missing. */
pinfeed_status pf_frame_index(pf_anndata *file, const char *frame, pf_names *labels, bool *exists,
                              pinfeed_error *error);

#endif
