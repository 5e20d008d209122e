/* Arrays in the program's memory. */
#include "base/dtype.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/fields.h"
#include "source/sequences.h"
#include "source/stored.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fills in the strides, and a file over every byte that they reach. */
static pinfeed_status borrow(pf_stored *array, const char *label, const void *data,
                             const int64_t *strides, pinfeed_error *error) {
    size_t bytes;
    if (!pinfeed_dtype_size(array->dtype))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s has no valid dtype; set one", label);
    if (!pf_stored_pack(array, false, &bytes))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s has the impossible shape %s", label,
                       pf_shape_text(array->shape, array->ndim).text);
    if (bytes == 0)
        return pf_file_borrow(label, NULL, 0, &array->file, error);
    if (!data)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s has a NULL pointer for its data", label);

    int64_t span = (int64_t)pinfeed_dtype_size(array->dtype);
    for (uint32_t axis = 0; axis < array->ndim; axis++) {
        if (strides && array->shape[axis] > 1)
            array->strides[axis] = strides[axis];
        int64_t reach;
        if (__builtin_mul_overflow(array->strides[axis], array->shape[axis] - 1, &reach) ||
            reach == INT64_MIN || __builtin_add_overflow(span, llabs(reach), &span))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s has strides that overflow", label);
        array->offset += (uint64_t)PF_MAX(-reach, 0);
    }
    return pf_file_borrow(label, (const char *)data - array->offset, (size_t)span, &array->file,
                          error);
}

static pinfeed_status wrap_csr(const pinfeed_array *given, const char *label, pinfeed_source **out,
                               pinfeed_error *error) {
    if (given->ndim != 2 || given->strides || given->shape[0] == INT64_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s is a CSR matrix, so it needs two axes and no strides", label);
    pf_csr matrix = {
        .rows = given->shape[0],
        .width = given->shape[1],
        .values = {.dtype = given->dtype, .ndim = 1, .shape = {given->stored_values}},
        .columns = {.dtype = given->column_dtype, .ndim = 1, .shape = {given->stored_values}},
        .row_pointers = {
            .dtype = given->row_pointer_dtype, .ndim = 1, .shape = {given->shape[0] + 1}}};
    pinfeed_status status = borrow(&matrix.values, label, given->data, NULL, error);
    if (status == PINFEED_OK)
        status = borrow(&matrix.columns, label, given->columns, NULL, error);
    if (status == PINFEED_OK)
        status = borrow(&matrix.row_pointers, label, given->row_pointers, NULL, error);
    if (status == PINFEED_OK)
        status = pf_csr_create(&matrix, label, given->name, "memory", out, error);
    pf_file_release(matrix.values.file);
    pf_file_release(matrix.columns.file);
    pf_file_release(matrix.row_pointers.file);
    return status;
}

static pinfeed_status wrap(const void *sized, pinfeed_source **out, pinfeed_error *error) {
    pinfeed_array given;
    PF_TRY(pf_sized_import(&given, sizeof given, sized, "pinfeed_array", error));
    PF_TRY(pf_check_field_name(given.name, error));
    char label[128];
    snprintf(label, sizeof label, "array '%.100s'", given.name);
    if (given.reserved)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s must leave `reserved` zero", label);
    if (given.ndim < 1 || given.ndim > PINFEED_MAX_DIMS)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s has %u axes; it needs from 1 to %d, the first for the samples", label,
                       given.ndim, PINFEED_MAX_DIMS);
    if (given.row_pointers && !given.columns && !given.column_dtype)
        return pf_sequences_create(&given, label, out, error);
    if (given.row_pointers || given.columns || given.stored_values)
        return wrap_csr(&given, label, out, error);

    pf_stored array = {.dtype = given.dtype, .ndim = given.ndim};
    memcpy(array.shape, given.shape, given.ndim * sizeof *given.shape);
    PF_TRY(borrow(&array, label, given.data, given.strides, error));
    pf_dense_options options = {.name = given.name, .format = "memory", .hash_by_value = true};
    pinfeed_status status = pf_dense_create(&array, &options, out, error);
    pf_file_release(array.file);
    return status;
}

pinfeed_status pinfeed_source_from_arrays(const pinfeed_array *arrays, size_t count,
                                          pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    if (!arrays || count == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "there are no arrays; give at least one");
    pinfeed_source **parts = calloc(count, sizeof *parts);
    if (!parts)
        return PF_NO_MEMORY(error);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = wrap(pf_sized_at(arrays, i), &parts[i], error);
    if (status == PINFEED_OK)
        status = pinfeed_source_join(parts, count, out, error);
    pf_release_sources(parts, count);
    return status;
}
