/* The header of NumPy's .npy format, versions 1 to 3. */
#ifndef PF_FORMATS_NPY_H
#define PF_FORMATS_NPY_H

#include "source/stored.h"

enum { PF_NPY_MOST_HEADER_BYTES = 128 << 10 };

typedef struct pf_npy_header {
    pf_stored array;   /* without a file; its offset is the header's size; it may have no axes */
    size_t data_bytes; /* nothing has checked that they are there */
    bool fortran_order;
    char descr[16]; /* NumPy's name for the type; set even if the type is then refused */
} pf_npy_header;

bool pf_is_npy(const uint8_t *bytes, size_t size);
/* From the first 12 bytes; 0 if pf_npy_parse() would refuse them. */
size_t pf_npy_header_size(const uint8_t *bytes, size_t size);

/* `bytes` holds at least the whole header. The caller puts the file's name before an error. A
 * valid array that no device can use gives PINFEED_ERROR_UNSUPPORTED. */
pinfeed_status pf_npy_parse(const uint8_t *bytes, size_t size, pf_npy_header *header,
                            pinfeed_error *error);

/* The same for the .npy in a range of a file. It sets the array's file, and adds to its offset. */
pinfeed_status pf_npy_read_header(pf_file *file, uint64_t offset, uint64_t size,
                                  pf_npy_header *header, pinfeed_error *error);

#endif
