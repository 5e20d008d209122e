/* Bounded reading of the structures in an HDF5 file. docs/cells.md says why not with libhdf5. */
#ifndef PF_CONTAINER_HDF5_BYTES_H
#define PF_CONTAINER_HDF5_BYTES_H

#include "base/bytes.h"
#include "base/error.h"
#include "storage/file.h"

#define PF_H5_UNDEFINED UINT64_MAX
#define PF_H5_DAMAGED(error, what) PF_FAIL(error, PINFEED_ERROR_DATA, "its " what " is damaged")
#define PF_H5_REWRITE "; read it with h5py or anndata, and write it again"

/* Many blocks begin with a signature, a version and a kind, and end with a checksum. */
enum { PF_H5_PREFIX = 6, PF_H5_CHECKSUM = 4 };

/* A file, and what its superblock says about addresses. */
typedef struct pf_h5_file {
    pf_file *bytes;
    uint64_t base; /* addresses count from the end of the user block */
    uint8_t address_size, length_size;
    uint64_t root, extension; /* the addresses of the root group and of the superblock's messages */
} pf_h5_file;

/* The offset in the file of `size` bytes at `address`, all of which must exist. */
pinfeed_status pf_h5_locate(const pf_h5_file *file, uint64_t address, uint64_t size,
                            uint64_t *offset, pinfeed_error *error);

/* Reading past the end gives zeros and sets `overrun`, so a parser checks once. */
typedef struct pf_h5_cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
} pf_h5_cursor;

/* NULL on an overrun. */
const uint8_t *pf_h5_skip(pf_h5_cursor *cursor, size_t size);
/* The next `size` bytes, as a cursor of their own. It has overrun if they are not all there. */
pf_h5_cursor pf_h5_part(pf_h5_cursor *cursor, size_t size);
uint64_t pf_h5_number(pf_h5_cursor *cursor, size_t size);
/* A number in which all ones, at any size, become PF_H5_UNDEFINED. */
uint64_t pf_h5_address(pf_h5_cursor *cursor, size_t size);

/* Rounded down; 0 for 0. */
static inline unsigned pf_h5_log2(uint64_t value) {
    return 63 - (unsigned)__builtin_clzll(value | 1);
}

bool pf_h5_has_checksum(const uint8_t *bytes, size_t size, const uint8_t *checksum);

/* Points `cursor` at `size` bytes of metadata, in the mapping or else in `buffer`, and just past
 * the signature if one is given. A summed block is followed by its checksum, which is verified. */
pinfeed_status pf_h5_block(const pf_h5_file *file, uint64_t address, uint64_t size,
                           const char *signature, bool summed, pf_bytes *buffer,
                           pf_h5_cursor *cursor, pinfeed_error *error);

#endif
