/* Arrays of strings, whose chunks have no known size, and so pass the chunk reader by. */
#ifndef PF_CONTAINER_ZARR_TEXT_H
#define PF_CONTAINER_ZARR_TEXT_H

#include "container/vector.h"
#include "container/zarr/element.h"

/* Loads one with one axis, into at most `limit` bytes. `fill` is its metadata's. */
pinfeed_status pf_zarr_load_strings(const pf_chunked_array *array, const pf_zarr_element *element,
                                    pf_json fill, uint64_t limit, pf_vector *vector,
                                    pinfeed_error *error);

#endif
