/* Data frames such as obs and var, in each layout that anndata has written. */
#ifndef PF_ARRAY_TREE_FRAME_H
#define PF_ARRAY_TREE_FRAME_H

#include "formats/array_tree/anndata.h"

/* One column of a data frame, as pandas names it. Start it zeroed, and free it after a failure too.
 */
typedef struct pf_series {
    pf_vector values;
    pf_vector mask;      /* of a nullable column: true where the value is missing */
    bool is_categorical; /* the values are checked codes */
    pf_names categories;
} pf_series;

/* An unknown name is an error that lists the columns. */
pinfeed_status pf_frame_column(pf_anndata *file, const char *frame, const char *name,
                               pf_series *column, pinfeed_error *error);
void pf_series_free(pf_series *column);

static inline bool pf_series_is_text(const pf_series *column) {
    return column->is_categorical || !column->values.numbers;
}

/* Turns the text of each row into its number in `classes`, which grows as needed, or into -1.
 * The values become those int64 codes. */
pinfeed_status pf_series_encode(pf_series *column, pf_names *classes, pinfeed_error *error);
/* If any number is missing, the values become float64, with NaN there. */
pinfeed_status pf_series_apply_mask(pf_series *column, pinfeed_error *error);

/* Adds the names of the columns, without that of the index. */
pinfeed_status pf_frame_columns(pf_anndata *file, const char *frame, pf_names *columns,
                                pinfeed_error *error);
/* Fills an empty list with a column's values as text. A missing category gives "". */
pinfeed_status pf_frame_labels(pf_anndata *file, const char *frame, const char *name,
                               pf_names *labels, pinfeed_error *error);
/* The row labels. *exists is false if the frame or its index is missing. */
pinfeed_status pf_frame_index(pf_anndata *file, const char *frame, pf_names *labels, bool *exists,
                              pinfeed_error *error);

#endif
