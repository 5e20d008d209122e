/* annbatch's collections: one zarr store whose groups dataset_0, dataset_1 ... are AnnData. */
#ifndef PF_ARRAY_TREE_COLLECTION_H
#define PF_ARRAY_TREE_COLLECTION_H

#include "formats/array_tree/anndata.h"

/* Fills an empty list with the datasets, in their order. It stays empty for any other store. */
pinfeed_status pf_list_collection(pf_anndata *store, pf_names *datasets, pinfeed_error *error);

#endif
