/* IDX, the format of MNIST: two zeros, a type, the number of axes, then big-endian numbers. */
#include "formats/array.h"

#include "base/dtype.h"
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum { MAGIC_BYTES = 4 };

static pinfeed_dtype dtype_of(uint8_t code) {
    switch (code) {
    case 0x08: return PINFEED_UINT8;
    case 0x09: return PINFEED_INT8;
    case 0x0b: return PINFEED_INT16;
    case 0x0c: return PINFEED_INT32;
    case 0x0d: return PINFEED_FLOAT32;
    case 0x0e: return PINFEED_FLOAT64;
    default: return PINFEED_DTYPE_AUTO;
    }
}

static bool idx_recognises(const pf_input *input) {
    const uint8_t *head = input->head;
    return input->head_size >= MAGIC_BYTES && !head[0] && !head[1] && dtype_of(head[2]) && head[3];
}

static pinfeed_status parse(const pf_input *input, pf_stored *array, size_t *bytes,
                            pinfeed_error *error) {
    *array =
        (pf_stored){.dtype = dtype_of(input->head[2]), .big_endian = true, .ndim = input->head[3]};
    array->offset = MAGIC_BYTES + array->ndim * sizeof(uint32_t);
    if (array->ndim > PINFEED_MAX_DIMS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s has %u axes, past the limit of %d dimensions; reshape it", input->path,
                       array->ndim, PINFEED_MAX_DIMS);
    if (input->head_size < array->offset)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is truncated within its IDX header; copy or write it again",
                       input->path);
    for (uint32_t axis = 0; axis < array->ndim; axis++) {
        uint32_t length;
        memcpy(&length, input->head + MAGIC_BYTES + axis * sizeof length, sizeof length);
        array->shape[axis] = __builtin_bswap32(length);
    }
    if (!pf_stored_pack(array, false, bytes))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: its shape %s is too large for any file; the header is damaged, so "
                       "write it again",
                       input->path, pf_shape_text(array->shape, array->ndim).text);
    return PINFEED_OK;
}

static pinfeed_status idx_claimed_size(const pf_input *input, uint64_t *size,
                                       pinfeed_error *error) {
    pf_stored array;
    size_t bytes;
    PF_TRY(parse(input, &array, &bytes, error));
    *size = array.offset + bytes;
    return PINFEED_OK;
}

static pinfeed_status idx_open(const pf_input *input, size_t count, pf_open_context *context,
                               pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    pf_stored array;
    size_t bytes;
    PF_TRY(parse(input, &array, &bytes, error));
    /* With so weak a signature, the size is the only proof that the header is right. */
    if (pf_file_size(input->file) - array.offset > bytes)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s has %" PRIu64 " bytes more than its IDX shape %s needs; it is damaged, "
                       "so copy or write it again",
                       input->path, pf_file_size(input->file) - array.offset - bytes,
                       pf_shape_text(array.shape, array.ndim).text);
    return pf_array_open_file(input, &array, bytes, "idx", context, out, error);
}

const pf_format pf_idx_format = {.name = "idx",
                                 .recognises = idx_recognises,
                                 .open = idx_open,
                                 .claimed_size = idx_claimed_size};
