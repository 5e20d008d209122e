#include "formats/sample_array.h"

#include "base/dtype.h"
#include "base/error.h"
#include "formats/npy.h"

static pinfeed_status read_header(const pf_encoded *file, pf_npy_header *header,
                                  pinfeed_error *error) {
    PF_TRY(pf_npy_parse(file->bytes, file->size, header, error));
    if (header->data_bytes > file->size - header->array.offset)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the array is truncated; write it again");
    return PINFEED_OK;
}

pinfeed_status pf_sample_array_describe(const pf_encoded *file, pinfeed_field *field,
                                        pinfeed_error *error) {
    pf_npy_header header;
    PF_TRY(read_header(file, &header, error));
    if (header.array.ndim >= PINFEED_MAX_DIMS || !header.data_bytes)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its shape %s is empty, or past the limit of %d axes; reshape it",
                       pf_shape_text(header.array.shape, header.array.ndim).text,
                       PINFEED_MAX_DIMS - 1);
    field->dtype = header.array.dtype;
    field->ndim = header.array.ndim;
    memcpy(field->shape, header.array.shape, field->ndim * sizeof field->shape[0]);
    return PINFEED_OK;
}

static pinfeed_status check_array(const pinfeed_field *field, const pf_stored *array,
                                  pinfeed_error *error) {
    if (array->dtype == field->dtype && array->ndim == field->ndim &&
        !memcmp(array->shape, field->shape, field->ndim * sizeof field->shape[0]))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the array is %s of shape %s, but the first sample's is %s of shape %s; make "
                   "them alike",
                   pinfeed_dtype_name(array->dtype), pf_shape_text(array->shape, array->ndim).text,
                   pinfeed_dtype_name(field->dtype), pf_shape_text(field->shape, field->ndim).text);
}

static void put_in_c_order(uint8_t *to, const uint8_t *from, const pf_stored *array, size_t bytes) {
    size_t element = pinfeed_dtype_size(array->dtype);
    for (size_t i = 0; i < bytes / element; i++) {
        size_t offset = 0, rest = i;
        for (uint32_t axis = array->ndim; axis--; rest /= (size_t)array->shape[axis])
            offset += rest % (size_t)array->shape[axis] * (size_t)array->strides[axis];
        memcpy(to + i * element, from + offset, element);
    }
}

pinfeed_status pf_sample_array_put(const pf_encoded *file, const pinfeed_field *field,
                                   pf_sink *sink, uint32_t row, pinfeed_error *error) {
    pf_npy_header header;
    PF_TRY(read_header(file, &header, error));
    PF_TRY(check_array(field, &header.array, error));
    const uint8_t *data = file->bytes + header.array.offset;
    if (!sink)
        return PINFEED_OK;
    if (!header.fortran_order && !header.array.big_endian) {
        sink->put(sink, row, data);
        return PINFEED_OK;
    }
    uint8_t *room = sink->open(sink, row, 0, 0);
    if (header.fortran_order) {
        put_in_c_order(room, data, &header.array, header.data_bytes);
        data = room;
    }
    if (header.array.big_endian)
        pf_swap_bytes(room, data, header.array.dtype, header.data_bytes);
    sink->close(sink, row);
    return PINFEED_OK;
}
