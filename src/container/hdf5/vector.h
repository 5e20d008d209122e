/* Small datasets, read whole while a file is opened. */
#ifndef PF_CONTAINER_HDF5_VECTOR_H
#define PF_CONTAINER_HDF5_VECTOR_H

#include "container/hdf5/dataset.h"

/* End it with pf_h5_vector_free(), after a failure too. */
typedef struct pf_h5_vector {
    pf_h5_type type;
    size_t count;
    uint8_t *numbers; /* in native order; NULL for strings */
    pf_names strings;
} pf_h5_vector;

/* Loads a dataset with one axis, or one `member` of its records, into at most `limit` bytes. */
pinfeed_status pf_h5_vector_load(const pf_h5_file *file, const pf_h5_dataset *dataset,
                                 const pf_h5_type *member, uint64_t limit, pf_h5_vector *vector,
                                 pinfeed_error *error);
void pf_h5_vector_free(pf_h5_vector *vector);

#endif
