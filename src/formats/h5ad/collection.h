/* annbatch's collections: one zarr store whose groups dataset_0, dataset_1 ... are AnnData. */
#ifndef PF_H5AD_COLLECTION_H
#define PF_H5AD_COLLECTION_H

#include "formats/h5ad/anndata.h"

/* Fills an empty list with the datasets, in their order. It stays empty for any other store. */
pinfeed_status pf_list_collection(pf_anndata *store, pf_names *datasets, pinfeed_error *error);

#endif
