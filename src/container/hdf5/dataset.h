/* Where an HDF5 dataset's values lie and how they are encoded, so that reading them needs neither
 * libhdf5 nor its lock. Its own calls for this take quadratic time before version 1.14. */
#ifndef PF_CONTAINER_HDF5_DATASET_H
#define PF_CONTAINER_HDF5_DATASET_H

#include "container/hdf5/datatype.h"

#include <stdatomic.h>

enum { PF_H5_MAX_RANK = 8, PF_H5_MAX_FILTERS = 8 };
enum { PF_H5_GZIP = 1, PF_H5_SHUFFLE = 2, PF_H5_FLETCHER32 = 3, PF_H5_LZF = 32000 };

typedef struct pf_h5_filter {
    uint16_t id;
    uint32_t parameter; /* the first one, or 0 */
} pf_h5_filter;

typedef struct pf_h5_chunk {
    uint64_t offset;
    uint32_t size;    /* 0 if it was never written */
    uint32_t filters; /* a bit for each filter that it went through */
    /* The cache owns these. */
    _Atomic(struct pf_h5_cache_segment *) segment;
    _Atomic(struct pf_h5_cache_entry *) entry;
} pf_h5_chunk;

typedef struct pf_h5_dataset {
    pf_file *file; /* borrowed */
    pf_h5_type type;
    pf_h5_members members;
    size_t rank;
    uint64_t shape[PF_H5_MAX_RANK];
    uint64_t count;     /* of elements */
    uint64_t row_count; /* of elements for each index of the first axis */
    uint8_t *fill;      /* the element where nothing was written; NULL for zeros */
    bool rises;         /* a hint for the cache: most values are just above the one before */

    /* One of these three holds the values. Without any, every value is the fill. */
    uint8_t *memory;
    uint64_t offset;
    pf_h5_chunk *chunks; /* in C order */

    uint64_t chunk_shape[PF_H5_MAX_RANK];
    uint64_t grid[PF_H5_MAX_RANK]; /* chunks along each axis */
    size_t chunk_count, chunk_bytes;
    size_t written_chunks, filtered_chunks;
    pf_h5_filter filters[PF_H5_MAX_FILTERS];
    size_t filter_count;
} pf_h5_dataset;

/* Reads the object header at `address`, and the whole chunk index. Close it after a failure too. */
pinfeed_status pf_h5_dataset_open(const pf_h5_file *file, uint64_t address, pf_h5_dataset *dataset,
                                  pinfeed_error *error);
/* An attribute of the object at `address`, as a vector. It is empty if the object's header does
 * not hold it; then *elsewhere says whether libhdf5 might find it. Close it after a failure too. */
pinfeed_status pf_h5_dataset_from_attribute(const pf_h5_file *file, uint64_t address,
                                            const char *name, pf_h5_dataset *dataset,
                                            bool *elsewhere, pinfeed_error *error);
/* Numbers that are already in memory. It takes over `bytes`. */
void pf_h5_dataset_from_memory(pf_h5_dataset *dataset, void *bytes, pinfeed_dtype dtype,
                               const uint64_t *shape, size_t rank);
void pf_h5_dataset_close(pf_h5_dataset *dataset);

uint64_t pf_h5_dataset_held_bytes(const pf_h5_dataset *dataset);
pinfeed_status pf_h5_dataset_fingerprint(const pf_h5_dataset *dataset, uint64_t *hash,
                                         pinfeed_error *error);

#endif
