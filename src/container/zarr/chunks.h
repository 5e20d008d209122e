/* A zarr array as a chunked array, whose chunks are looked for when they are first read. */
#ifndef PF_CONTAINER_ZARR_CHUNKS_H
#define PF_CONTAINER_ZARR_CHUNKS_H

#include "container/chunked/array.h"
#include "container/zarr/element.h"
#include "container/zarr/store.h"

/* The document that an array's metadata came from. */
typedef struct pf_zarr_origin {
    const char *name; /* a constant */
    bool is_at_root;  /* and not in the array's folder */
    pf_zarr_stamp stamp;
} pf_zarr_origin;

/* `folder` is the array's, and is empty or ends with a slash. The array retains the store. Close it
 * after a failure too. One of strings has no fill, and only text.h can read it. */
pinfeed_status pf_zarr_array_open(pf_zarr_store *store, const char *folder, pf_json metadata,
                                  const pf_zarr_origin *origin, pf_chunked_array *array,
                                  pf_zarr_element *element, pinfeed_error *error);

#endif
