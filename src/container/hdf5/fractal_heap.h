/* HDF5's fractal heaps, which hold the links or attributes of an object that has many. */
#ifndef PF_CONTAINER_HDF5_FRACTAL_HEAP_H
#define PF_CONTAINER_HDF5_FRACTAL_HEAP_H

#include "container/hdf5/bytes.h"

typedef struct pf_h5_heap pf_h5_heap;

/* Reads the heap's blocks into memory. Close *out after a failure too. */
pinfeed_status pf_h5_heap_open(const pf_h5_file *file, uint64_t address, pf_h5_heap **out,
                               pinfeed_error *error);
void pf_h5_heap_close(pf_h5_heap *heap);

/* Points at the object that an identifier names, until the next call. */
pinfeed_status pf_h5_heap_object(pf_h5_heap *heap, pf_h5_cursor id, pf_h5_cursor *object,
                                 pinfeed_error *error);

#endif
