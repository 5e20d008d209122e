/* One member of one file, in a form that can be read by row. */
#ifndef PF_ARRAY_TREE_MATRIX_H
#define PF_ARRAY_TREE_MATRIX_H

#include "formats/array_tree/cf.h"

/* Start it zeroed, and close it after a failure too. */
typedef struct pf_matrix {
    uint64_t rows;
    uint64_t width; /* the elements of a dense row */
    pf_chunked_array values;
    pf_cf_coding coding; /* of a plain array */
    /* CSR only. The pointers are checked; the columns are not. */
    pf_chunked_array columns;
    uint64_t *pointers;
    uint64_t longest_row;
    /* Borrowed. The place of each column in the field, or -1; NULL if each keeps its own. */
    const int32_t *places;
} pf_matrix;

static inline pinfeed_dtype pf_matrix_dtype(const pf_matrix *matrix) {
    return matrix->coding.dtype ? matrix->coding.dtype : matrix->values.dtype;
}

/* Makes a dense matrix of `values`, and takes what that array holds from the budget. */
pinfeed_status pf_matrix_from_values(pf_anndata *file, pf_matrix *matrix, pinfeed_error *error);
/* Takes over the vector's numbers, and takes their size from the budget. */
pinfeed_status pf_matrix_from_vector(pf_anndata *file, pf_vector *vector, pf_matrix *matrix,
                                     pinfeed_error *error);
/* An int64 column with one value throughout. */
pinfeed_status pf_matrix_constant(uint64_t rows, int64_t value, pf_matrix *matrix,
                                  pinfeed_error *error);
void pf_matrix_close(pf_matrix *matrix);

/* Replaces a matrix that holds the transpose, as CSC does, with a CSR one in memory. */
pinfeed_status pf_matrix_transpose(pf_matrix *matrix, uint64_t *budget_left, pinfeed_error *error);

#endif
