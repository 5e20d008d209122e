/* A small array with one axis, read whole while an input is opened. */
#ifndef PF_CONTAINER_VECTOR_H
#define PF_CONTAINER_VECTOR_H

#include "container/chunked/array.h"

#include "base/names.h"

/* Start it zeroed, and end it with pf_vector_free(), after a failure too. */
typedef struct pf_vector {
    struct pf_vector_type {
        pinfeed_dtype dtype;
        uint32_t size; /* 0 if nothing was loaded */
        uint8_t rank;  /* of an element that is an array of numbers */
        uint32_t shape[4];
    } type;
    size_t count;
    uint8_t *numbers; /* in native order; NULL for strings */
    pf_names strings;
} pf_vector;

void pf_vector_free(pf_vector *vector);

/* Loads an array of numbers that has one axis, into at most `limit` bytes. */
pinfeed_status pf_vector_load_numbers(const pf_chunked_array *array, uint64_t limit,
                                      pf_vector *vector, pinfeed_error *error);

/* The refusals that every container shares. */
pinfeed_status pf_vector_check_rank(const pf_chunked_array *array, pinfeed_error *error);
pinfeed_status pf_vector_is_too_large(uint64_t limit, pinfeed_error *error);

#endif
