/* An HDF5 dataset or attribute, as a chunked array and the type of its elements. */
#ifndef PF_CONTAINER_HDF5_DATASET_H
#define PF_CONTAINER_HDF5_DATASET_H

#include "container/chunked/array.h"
#include "container/hdf5/datatype.h"

/* Close it after a failure too. */
typedef struct pf_h5_dataset {
    pf_h5_type type;
    pf_h5_members members;
    pf_chunked_array array;
} pf_h5_dataset;

/* Reads the object header at `address`, and the whole chunk index. */
pinfeed_status pf_h5_dataset_open(const pf_h5_file *file, uint64_t address, pf_h5_dataset *dataset,
                                  pinfeed_error *error);
/* An attribute of the object at `address`, as a vector. If it is missing, the dataset is zeroed. */
pinfeed_status pf_h5_attribute_open(const pf_h5_file *file, uint64_t address, const char *name,
                                    pf_h5_dataset *dataset, pinfeed_error *error);
void pf_h5_dataset_close(pf_h5_dataset *dataset);

/* Only the array of a dataset. Close it after a failure too. */
pinfeed_status pf_h5_array_open(const pf_h5_file *file, uint64_t address, pf_chunked_array *array,
                                pinfeed_error *error);

#endif
