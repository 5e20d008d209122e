/* Small datasets, read whole while a file is opened. */
#ifndef PF_CONTAINER_HDF5_VECTOR_H
#define PF_CONTAINER_HDF5_VECTOR_H

#include "container/hdf5/dataset.h"
#include "container/vector.h"

/* Loads a dataset with one axis, or one `member` of its records, into at most `limit` bytes. */
pinfeed_status pf_h5_vector_load(const pf_h5_file *file, const pf_h5_dataset *dataset,
                                 const pf_h5_type *member, uint64_t limit, pf_vector *vector,
                                 pinfeed_error *error);

#endif
