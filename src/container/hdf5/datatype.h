/* HDF5 datatype messages. */
#ifndef PF_CONTAINER_HDF5_DATATYPE_H
#define PF_CONTAINER_HDF5_DATATYPE_H

#include "base/names.h"
#include "container/hdf5/bytes.h"

typedef enum pf_h5_kind {
    PF_H5_OTHER,
    PF_H5_NUMBER, /* or an array of numbers, if `rank` is set */
    PF_H5_FIXED_STRING,
    PF_H5_HEAP_STRING,
    PF_H5_REFERENCE, /* the address of an object */
    PF_H5_RECORD
} pf_h5_kind;

typedef struct pf_h5_type {
    pf_h5_kind kind;
    pinfeed_dtype dtype;
    uint32_t size;
    uint32_t offset; /* within a record */
    bool big_endian;
    bool space_padded;
    uint8_t rank;
    uint32_t shape[4];
} pf_h5_type;

static inline bool pf_h5_is_scalar(const pf_h5_type *type) {
    return type->kind == PF_H5_NUMBER && !type->rank;
}

/* The members of a record. */
typedef struct pf_h5_members {
    pf_names names;
    pf_h5_type *types;
} pf_h5_members;

pinfeed_status pf_h5_parse_type(pf_h5_cursor *message, pf_h5_type *type, pf_h5_members *members,
                                pinfeed_error *error);
void pf_h5_members_free(pf_h5_members *members);

#endif
