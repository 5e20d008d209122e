/* Reads any of HDF5's six kinds of chunk index into a flat table, in linear time. */
#ifndef PF_CONTAINER_HDF5_CHUNK_INDEX_H
#define PF_CONTAINER_HDF5_CHUNK_INDEX_H

#include "container/hdf5/dataset.h"

typedef enum pf_h5_index_kind {
    PF_H5_TREE_1,
    PF_H5_SINGLE,
    PF_H5_IMPLICIT,
    PF_H5_FIXED_ARRAY,
    PF_H5_EXTENSIBLE_ARRAY,
    PF_H5_TREE_2
} pf_h5_index_kind;

typedef struct pf_h5_index {
    pf_h5_index_kind kind;
    uint64_t address;
    uint64_t limits[PF_H5_MAX_RANK]; /* how far each axis may grow; PF_H5_UNDEFINED for no end */
    bool plain_edges;                /* chunks that reach past the shape are not filtered */
    uint64_t single_size;            /* of a filtered single chunk */
    uint32_t single_mask;
} pf_h5_index;

/* The dataset's type, shape, chunk shape and filters are set. Every chunk in the resulting table
 * lies inside the file, and needs only filters that this build has. */
pinfeed_status pf_h5_read_chunk_index(const pf_h5_file *file, const pf_h5_index *index,
                                      pf_h5_dataset *dataset, pinfeed_error *error);

#endif
