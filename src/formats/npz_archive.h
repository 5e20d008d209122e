/* The arrays of an .npz archive, for the parts of that format. */
#ifndef PF_FORMATS_NPZ_ARCHIVE_H
#define PF_FORMATS_NPZ_ARCHIVE_H

#include "container/zip.h"
#include "formats/archive.h"
#include "formats/npy.h"

typedef struct pf_npz {
    pf_archive archive;
    pf_zip zip; /* its names have lost their ".npy" */
} pf_npz;

/* Reads the directory. End it with pf_zip_end(&npz->zip), after a failure too. */
pinfeed_status pf_npz_begin(pf_npz *npz, const pf_input *input, pf_open_context *context,
                            pinfeed_error *error);
/* As in NumPy, a member may be named with its suffix too. */
const char *pf_npz_member_name(const pf_npz *npz, const char *given);

/* Extracts a member, and checks that its data is all there. The caller releases the array's file;
 * it is NULL after a failure. */
pinfeed_status pf_npz_load(const pf_npz *npz, size_t member, pf_npy_header *header,
                           pinfeed_error *error);

#endif
