/* Reads any of HDF5's six kinds of chunk index into a flat table, in linear time. */
#ifndef PF_CONTAINER_HDF5_CHUNK_INDEX_H
#define PF_CONTAINER_HDF5_CHUNK_INDEX_H

#include "container/chunked/array.h"
#include "container/hdf5/filters.h"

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
    uint64_t chunk_shape[PF_CHUNKED_MAX_RANK];
    pf_h5_filters filters;
    uint64_t
        limits[PF_CHUNKED_MAX_RANK]; /* how far each axis may grow; PF_H5_UNDEFINED for no end */
    bool plain_edges;                /* chunks that reach past the shape are not filtered */
    uint64_t single_size;            /* of a filtered single chunk */
    uint32_t single_mask;
} pf_h5_index;

/* Divides the array, and adds every chunk that was written. */
pinfeed_status pf_h5_read_chunk_index(const pf_h5_file *file, const pf_h5_index *index,
                                      pf_chunked_array *array, pinfeed_error *error);

#endif
