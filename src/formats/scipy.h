/* Sparse matrices from scipy.sparse.save_npz. CSR is read as it is; CSC and COO become CSR. */
#ifndef PF_FORMATS_SCIPY_H
#define PF_FORMATS_SCIPY_H

#include "formats/npz_archive.h"

bool pf_is_scipy_matrix(const pf_npz *npz);
pinfeed_status pf_scipy_matrix_open(const pf_npz *npz, pinfeed_source **out, pinfeed_error *error);

#endif
