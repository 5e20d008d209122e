/* A zarr store, of version 2 or 3, as a pf_tree. */
#ifndef PF_CONTAINER_ZARR_AS_TREE_H
#define PF_CONTAINER_ZARR_AS_TREE_H

#include "container/tree.h"
#include "container/zarr/store.h"

/* The tree retains the store. Close *out after a failure too. */
pinfeed_status pf_zarr_open_as_tree(pf_zarr_store *store, pf_tree **out, pinfeed_error *error);

#endif
