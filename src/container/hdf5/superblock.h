/* The start of an HDF5 file, which says how wide its addresses are and where its root lies. */
#ifndef PF_CONTAINER_HDF5_SUPERBLOCK_H
#define PF_CONTAINER_HDF5_SUPERBLOCK_H

#include "container/hdf5/bytes.h"

#define PF_H5_SIGNATURE "\x89HDF\r\n\x1a\n"

/* Enough to recognise a file, even a truncated one. `file` borrows `bytes`. */
pinfeed_status pf_h5_find_superblock(pf_file *bytes, pf_h5_file *file, pinfeed_error *error);
/* The same, and then the rest of the superblock. Fails unless the file is whole. */
pinfeed_status pf_h5_file_open(pf_file *bytes, pf_h5_file *file, pinfeed_error *error);

#endif
