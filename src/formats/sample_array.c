#include "formats/sample_array.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"
#include "formats/npy.h"
#include "source/fields.h"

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

/* As numpy.array([]) is, whose type and other axes mean nothing. */
static bool has_no_items(const pf_stored *array) {
    return array->ndim && !array->shape[0];
}

static bool fits(const pinfeed_field *field, const pf_stored *array) {
    if (field->kind == PINFEED_FIELD_SEQUENCE && has_no_items(array))
        return true;
    bool is_alike = array->dtype == field->dtype && array->ndim == field->ndim;
    for (uint32_t axis = 0; is_alike && axis < field->ndim; axis++)
        is_alike = array->shape[axis] <= field->shape[axis] &&
                   array->shape[axis] >= (axis < pf_varying_axes(field) ? 1 : field->shape[axis]);
    return is_alike;
}

static pinfeed_status check_array(const pinfeed_field *field, const pf_stored *array,
                                  pinfeed_error *error) {
    if (fits(field, array))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the array is %s of shape %s, but the first sample's is %s of shape %s; make "
                   "them alike, or name those that are `masks` or `boxes`",
                   pinfeed_dtype_name(array->dtype), pf_shape_text(array->shape, array->ndim).text,
                   pinfeed_dtype_name(field->dtype), pf_shape_text(field->shape, field->ndim).text);
}

bool pf_sample_arrays_may_vary(const pinfeed_settings *settings) {
    return pinfeed_settings_text(settings, "masks") || pinfeed_settings_text(settings, "boxes");
}

pinfeed_status pf_sample_array_survey(const pf_encoded *file, bool is_first,
                                      const pinfeed_settings *settings, pinfeed_field *field,
                                      pinfeed_error *error) {
    pf_npy_header header;
    const pf_stored *array = &header.array;
    PF_TRY(read_header(file, &header, error));
    bool holds_boxes = pf_role_of(settings, field->name) == PINFEED_ROLE_BOXES;
    if (is_first && has_no_items(array)) {
        field->dtype = array->dtype;
        field->ndim = 1 + holds_boxes;
        field->shape[1] = holds_boxes ? 4 : 0;
    } else if (is_first || (field->ndim && !field->shape[0] && !has_no_items(array))) {
        PF_TRY(pf_sample_array_describe(file, field, error));
    }
    bool is_picture = (field->ndim == 2 || field->ndim == 3) && !holds_boxes &&
                      !has_no_items(array) &&
                      (pf_role_of(settings, field->name) || !strcmp(field->name, "image") ||
                       !strcmp(field->name, "x") || array->shape[1] != field->shape[1]);
    if (field->kind == PINFEED_FIELD_DENSE && field->ndim &&
        (!fits(field, array) || !header.data_bytes))
        field->kind = is_picture ? PINFEED_FIELD_RAGGED : PINFEED_FIELD_SEQUENCE;
    for (uint32_t axis = 0; axis < pf_varying_axes(field) && array->ndim == field->ndim; axis++)
        field->shape[axis] = PF_MAX(field->shape[axis], PF_MIN(array->shape[axis], INT32_MAX));
    return check_array(field, array, error);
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
    uint32_t height = (uint32_t)header.array.shape[0], width = (uint32_t)header.array.shape[1];
    if (!header.fortran_order && !header.array.big_endian) {
        pf_put_row(sink, field, row, height, width, data);
        return PINFEED_OK;
    }
    uint8_t *room = sink->open(sink, row, height, width);
    if (header.fortran_order) {
        put_in_c_order(room, data, &header.array, header.data_bytes);
        data = room;
    }
    if (header.array.big_endian)
        pf_swap_bytes(room, data, header.array.dtype, header.data_bytes);
    sink->close(sink, row);
    return PINFEED_OK;
}
