/* An HDF5 file as a pf_tree. */
#ifndef PF_CONTAINER_HDF5_AS_TREE_H
#define PF_CONTAINER_HDF5_AS_TREE_H

#include "container/tree.h"

/* `file` is borrowed. Close *out after a failure too. */
pinfeed_status pf_h5_open_as_tree(pf_file *file, pf_tree **out, pinfeed_error *error);

#endif
