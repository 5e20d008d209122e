#include "container/hdf5/superblock.h"

#include <stdlib.h>
#include <string.h>

static bool is_number_size(uint8_t size) {
    return size == 2 || size == 4 || size == 8;
}

pinfeed_status pf_h5_find_superblock(pf_file *bytes, pf_h5_file *file, pinfeed_error *error) {
    uint8_t head[16];
    for (uint64_t at = 0; at + sizeof head <= pf_file_size(bytes); at = at ? 2 * at : 512) {
        PF_TRY(pf_file_read(bytes, at, head, sizeof head, error));
        if (memcmp(head, PF_H5_SIGNATURE, 8) != 0)
            continue;
        const uint8_t *sizes = head + (head[8] < 2 ? 13 : 9);
        *file = (pf_h5_file){
            .bytes = bytes, .base = at, .address_size = sizes[0], .length_size = sizes[1]};
        if (!is_number_size(sizes[0]) || !is_number_size(sizes[1]))
            return PF_H5_DAMAGED(error, "HDF5 superblock");
        return PINFEED_OK;
    }
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it is not an HDF5 file");
}

static pinfeed_status read_superblock(pf_h5_file *file, pf_bytes *buffer, pinfeed_error *error) {
    enum { OPEN_FOR_WRITING = 1 | 4 };
    pf_h5_cursor in;
    PF_TRY(pf_h5_block(file, 0, 12, NULL, false, buffer, &in, error));
    uint8_t version = in.at[8], flags = in.at[11];
    if (version > 3)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its HDF5 superblock has the unknown version %d",
                       version);
    if (version == 3 && flags & OPEN_FOR_WRITING)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "it is still being written, or its writer died; close it, or run h5clear -s");

    /* Four addresses follow. In the old versions the root's entry comes after them. */
    bool is_old = version < 2;
    size_t width = file->address_size, start = is_old ? 24 + 4 * (size_t)version : 12;
    size_t size = start + 4 * width + (is_old ? file->length_size + width : 0);
    PF_TRY(pf_h5_block(file, 0, size, NULL, !is_old, buffer, &in, error));
    pf_h5_skip(&in, start);
    uint64_t base = pf_h5_number(&in, width), extension = pf_h5_address(&in, width);
    uint64_t end = pf_h5_number(&in, width), offset;
    pf_h5_skip(&in, is_old ? width + file->length_size : 0);
    file->root = pf_h5_address(&in, width);
    file->extension = is_old ? PF_H5_UNDEFINED : extension;
    return pf_h5_locate(file, 0, end - base, &offset, error);
}

pinfeed_status pf_h5_file_open(pf_file *bytes, pf_h5_file *file, pinfeed_error *error) {
    PF_TRY(pf_h5_find_superblock(bytes, file, error));
    pf_bytes buffer = {0};
    pinfeed_status status = read_superblock(file, &buffer, error);
    free(buffer.data);
    return status;
}
