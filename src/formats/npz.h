/* The arrays of an .npz archive, for the parts of that format. */
#ifndef PF_FORMATS_NPZ_H
#define PF_FORMATS_NPZ_H

#include "container/zip.h"
#include "formats/archive.h"
#include "formats/npy.h"

typedef struct pf_npz {
    pf_archive archive;
    pf_zip zip; /* its names have lost their ".npy" */
} pf_npz;

/* Extracts a member, and checks that its data is all there. The caller releases the array's file;
 * it is NULL after a failure. */
pinfeed_status pf_npz_load(const pf_npz *npz, size_t member, pf_npy_header *header,
                           pinfeed_error *error);

/* What scipy.sparse.save_npz writes. */
bool pf_is_scipy_matrix(const pf_npz *npz);
pinfeed_status pf_scipy_matrix_open(const pf_npz *npz, pinfeed_source **out, pinfeed_error *error);

#endif
