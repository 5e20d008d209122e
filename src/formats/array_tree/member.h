/* Finds a matrix in a file, in each encoding that anndata has written. */
#ifndef PF_ARRAY_TREE_MEMBER_H
#define PF_ARRAY_TREE_MEMBER_H

#include "formats/array_tree/matrix.h"

/* Opens any array, sparse matrix or data frame, and takes what it keeps from the budget. A data
 * frame gives its `column_names`. An unknown member is an error that lists the file's. */
pinfeed_status pf_member_open(pf_anndata *file, const char *member, pf_matrix *matrix,
                              pf_names *column_names, pinfeed_error *error);

#endif
