/* The type of a zarr array's elements, and its fill value. */
#ifndef PF_CONTAINER_ZARR_ELEMENT_H
#define PF_CONTAINER_ZARR_ELEMENT_H

#include "container/zarr/json.h"

typedef enum pf_zarr_kind {
    PF_ZARR_NUMBER,
    PF_ZARR_BYTES,  /* a string, padded with zeros */
    PF_ZARR_UTF32,  /* the same */
    PF_ZARR_VARYING /* a string; its `size` is that of its length */
} pf_zarr_kind;

typedef struct pf_zarr_element {
    pf_zarr_kind kind;
    pinfeed_dtype dtype; /* of a number */
    uint32_t size;
    bool big_endian;
} pf_zarr_element;

/* Takes the spelling of either version, and refuses any other type by name. */
pinfeed_status pf_zarr_parse_element(pf_json type, pf_zarr_element *element, pinfeed_error *error);

/* Writes a number's `size` bytes, in its own byte order. No value gives zero. */
pinfeed_status pf_zarr_parse_fill(pf_json value, const pf_zarr_element *element, uint8_t *fill,
                                  pinfeed_error *error);

#endif
