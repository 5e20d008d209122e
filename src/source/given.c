#include "source/given.h"

#include "base/sized.h"
#include "source/stored.h"

#include <string.h>

static const char format[] = "given";

/* The loader has no workers, so the thread that brings the rows also reads them. */
static _Thread_local struct {
    const pinfeed_array *arrays;
    size_t current;
    int64_t first_row; /* of the current array */
} given;

static inline __attribute__((always_inline)) void
copy_items(char *to, int64_t to_step, const char *from, int64_t step, int64_t count, size_t bytes) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * step, bytes);
}

static void copy_line(char *to, int64_t to_step, const char *from, int64_t step, int64_t count,
                      size_t bytes) {
    if (step == (int64_t)bytes && to_step == step)
        memcpy(to, from, (size_t)count * bytes);
    else if (bytes == 1)
        copy_items(to, to_step, from, step, count, 1);
    else if (bytes == 4)
        copy_items(to, to_step, from, step, count, 4);
    else
        copy_items(to, to_step, from, step, count, bytes);
}

/* Lines run along the longer of the last two axes, since the last may be only a pixel's channels.
 */
static void copy_axes(char *to, const pf_stored *packed, const char *from, const int64_t *strides,
                      uint32_t axis) {
    uint32_t last = packed->ndim - 1;
    uint32_t line = last - (last > 1 && packed->shape[last - 1] > packed->shape[last]);
    axis += axis == line;
    if (axis > last) {
        copy_line(to, packed->strides[line], from, strides[line], packed->shape[line],
                  pinfeed_dtype_size(packed->dtype));
        return;
    }
    for (int64_t i = 0; i < packed->shape[axis]; i++)
        copy_axes(to + i * packed->strides[axis], packed, from + i * strides[axis], strides,
                  axis + 1);
}

static const pinfeed_array *find_array(int64_t row) {
    if (row < given.first_row)
        given.current = 0, given.first_row = 0;
    const pinfeed_array *array;
    while (array = pf_sized_at(given.arrays, given.current),
           row >= given.first_row + array->shape[0])
        given.current++, given.first_row += array->shape[0];
    return array;
}

static pinfeed_status read_given(void *user, int64_t index, uint64_t random_key, pinfeed_row *row,
                                 pinfeed_error *error) {
    (void)user, (void)random_key;
    if (!given.arrays)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "this source has rows only in pinfeed_loader_transform(), on a loader with "
                       "PINFEED_WORKERS_NONE");
    const pinfeed_array *array = find_array(index);
    pf_stored packed = {.dtype = array->dtype, .ndim = array->ndim};
    memcpy(packed.shape, array->shape, sizeof packed.shape);
    size_t bytes;
    pf_stored_pack(&packed, false, &bytes);
    const int64_t *strides = array->strides ? array->strides : packed.strides;
    const char *from = (const char *)array->data + (index - given.first_row) * strides[0];
    if (memcmp(strides + 1, packed.strides + 1, (array->ndim - 1) * sizeof *strides) == 0)
        memcpy(row->data, from, (size_t)packed.strides[0]);
    else
        copy_axes(row->data, &packed, from, strides, 1);
    row->height = (uint32_t)array->shape[1];
    row->width = (uint32_t)array->shape[2];
    return PINFEED_OK;
}

pinfeed_status pinfeed_source_for_rows(const pinfeed_field *field, uint32_t most_rows,
                                       pinfeed_source **out, pinfeed_error *error) {
    if (field && field->kind == PINFEED_FIELD_SEQUENCE)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "rows to transform must be dense or ragged");
    PF_TRY(pinfeed_source_from_callbacks(PINFEED_CALLBACKS(.fields = field, .field_count = 1,
                                                           .length = most_rows, .read = read_given),
                                         out, error));
    (*out)->format = format;
    return PINFEED_OK;
}

static bool fits(const pinfeed_array *array, const pinfeed_field *field) {
    if (array->dtype != field->dtype || array->ndim != field->ndim + 1 || array->columns)
        return false;
    for (uint32_t axis = 0; axis < field->ndim; axis++) {
        int64_t size = array->shape[axis + 1];
        bool varies = field->kind == PINFEED_FIELD_RAGGED && axis < 2;
        if (size > field->shape[axis] || size < (varies ? 1 : field->shape[axis]))
            return false;
    }
    return array->shape[0] == 0 || (array->shape[0] > 0 && array->data);
}

pinfeed_status pf_given_begin(const pinfeed_source *source, const pinfeed_array *arrays,
                              size_t count, uint32_t *rows, pinfeed_error *error) {
    if (source->format != format)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "a loader can transform rows only if pinfeed_source_for_rows() made its "
                       "source");
    *rows = 0;
    for (size_t i = 0; arrays && i < count; i++) {
        pinfeed_array array;
        PF_TRY(
            pf_sized_import(&array, sizeof array, pf_sized_at(arrays, i), "pinfeed_array", error));
        if (!fits(&array, source->fields))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "array %zu does not hold rows of the type and shape of field '%s'", i,
                           source->fields->name);
        if (array.shape[0] > source->length - *rows)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "there are more than the %u rows that the source was made for",
                           (unsigned)source->length);
        *rows += (uint32_t)array.shape[0];
    }
    if (!*rows)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "there are no rows to transform");
    given.arrays = arrays;
    return PINFEED_OK;
}

void pf_given_end(void) {
    memset(&given, 0, sizeof given);
}
