/* An array that lies in a file or in memory, and the sources that read one. */
#ifndef PF_SOURCE_STORED_H
#define PF_SOURCE_STORED_H

#include "source/source.h"
#include "storage/file.h"

typedef struct pf_stored {
    pf_file *file;   /* not retained; a source retains it for itself */
    uint64_t offset; /* of the first element */
    pinfeed_dtype dtype;
    bool big_endian;
    uint32_t ndim;
    int64_t shape[PINFEED_MAX_DIMS];
    /* In bytes. A file that is read rather than mapped must have each row in one piece, or be in
     * Fortran order. */
    int64_t strides[PINFEED_MAX_DIMS];
} pf_stored;

/* Sets the strides of a packed array. False if its size overflows. */
bool pf_stored_pack(pf_stored *array, bool fortran_order, size_t *bytes);

typedef struct pf_dense_options {
    const char *name;
    const char *format; /* static */
    /* An array whose rows are scattered is put in C order once, if that takes at most this. */
    uint64_t reorder_limit;
    /* The fingerprint ignores strides. For memory, where they are an accident of the program. */
    bool hash_by_value;
} pf_dense_options;

/* A source with one dense field. The caller has checked that the array lies within its file. */
pinfeed_status pf_dense_create(const pf_stored *array, const pf_dense_options *options,
                               pinfeed_source **out, pinfeed_error *error);

/* The fingerprint of an array by value: how many of its elements count, the place of each in C
 * order, and the fold of their hash into that of a source with just this field. Saved state
 * depends on all three. */
size_t pf_hashed_count(uint64_t elements);
uint64_t pf_hashed_element(uint64_t elements, size_t number);
uint64_t pf_hash_dense(uint64_t hash, uint64_t content, const pinfeed_source *source);

/* A CSR matrix: three packed arrays with one axis each. */
typedef struct pf_csr {
    int64_t rows;
    int64_t width;
    pf_stored values;
    pf_stored columns;
    pf_stored row_pointers;
} pf_csr;

/* A source with one CSR field. It checks the types, the sizes and every row pointer.
 * `label` stands for the matrix in messages. */
pinfeed_status pf_csr_create(const pf_csr *matrix, const char *label, const char *name,
                             const char *format, pinfeed_source **out, pinfeed_error *error);

#endif
