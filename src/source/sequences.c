#include "source/sequences.h"

#include "base/dtype.h"
#include "base/random.h"
#include "base/util.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>

/* Saved state depends on these. */
enum { FINGERPRINT_ROWS = 64, FINGERPRINT_ROW_BYTES = 4096 };

typedef struct sequences {
    pinfeed_source base;
    pinfeed_field field;
    pinfeed_array array;
    size_t item_bytes;
    char name[];
} sequences;

static int64_t start_of(const sequences *self, int64_t row) {
    return pf_load_integer(self->array.row_pointers, self->array.row_pointer_dtype, (size_t)row);
}

/* Checked at each use, since the memory is the program's. */
static pinfeed_status find_row(const sequences *self, int64_t row, int64_t longest,
                               const void **items, uint32_t *length, pinfeed_error *error) {
    int64_t start = start_of(self, row), end = start_of(self, row + 1);
    if (start < 0 || end < start || end > self->array.stored_values || end - start > longest)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "array '%s', row %" PRId64 ": it spans items %" PRId64 " to %" PRId64
                       " of %" PRId64 "; row pointers must rise, by at most %" PRId64
                       ", and stay within the items",
                       self->name, row, start, end, self->array.stored_values, longest);
    *length = (uint32_t)(end - start);
    *items = *length ? (const char *)self->array.data + (size_t)start * self->item_bytes : "";
    return PINFEED_OK;
}

static pinfeed_status read_rows(pinfeed_source *source, void *reader, const pf_request *request,
                                pinfeed_error *error) {
    (void)reader;
    const sequences *self = (const sequences *)source;
    for (size_t i = 0; request->sinks[0] && i < request->count; i++) {
        const void *items;
        uint32_t length;
        const pf_sample *sample = &request->samples[i];
        PF_TRY(find_row(self, sample->index, self->field.shape[0], &items, &length, error));
        pf_put_row(request->sinks[0], &self->field, sample->row, length, 0, items);
    }
    return PINFEED_OK;
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    (void)reader, (void)field;
    const sequences *self = (const sequences *)source;
    const void *items;
    for (size_t i = 0; i < count; i++)
        PF_TRY(find_row(self, samples[i].index, self->field.shape[0], &items, &lengths[i], error));
    return PINFEED_OK;
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    const sequences *self = (const sequences *)source;
    int64_t spacing = source->length / FINGERPRINT_ROWS + 1;
    *hash = pf_derive(pf_hash_field(*hash, &self->field), (uint64_t)self->array.stored_values);
    for (int64_t row = 0; row < source->length; row += spacing) {
        const void *items;
        uint32_t length;
        PF_TRY(find_row(self, row, self->field.shape[0], &items, &length, error));
        *hash = pf_hash_bytes(pf_derive(*hash, length), items,
                              PF_MIN(length * self->item_bytes, FINGERPRINT_ROW_BYTES));
    }
    return PINFEED_OK;
}

static void destroy(pinfeed_source *source) {
    free(source);
}

static const pf_source_ops sequences_ops = {
    .destroy = destroy, .read = read_rows, .measure = measure, .fingerprint = fingerprint};

static pinfeed_status describe(sequences *self, const char *label, pinfeed_error *error) {
    const pinfeed_array *array = &self->array;
    pinfeed_field *field = &self->field;
    size_t bytes;
    if (array->strides || array->ndim == PINFEED_MAX_DIMS || array->shape[0] < 0 ||
        !pf_dtype_is_integer(array->row_pointer_dtype) || (array->stored_values && !array->data))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s is a sequence, so it needs data, integer row pointers, fewer than %d "
                       "axes and no strides",
                       label, PINFEED_MAX_DIMS);
    *field = PINFEED_FIELD(.kind = PINFEED_FIELD_SEQUENCE, .name = self->name,
                           .dtype = array->dtype, .ndim = array->ndim);
    memcpy(field->shape, array->shape, array->ndim * sizeof *array->shape);
    field->shape[0] = array->stored_values;
    if (!pf_shape_bytes(field->dtype, field->shape, field->ndim, &bytes) ||
        !(self->item_bytes = pf_row_bytes(field, 1, 0)))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s has no valid dtype, or items of shape %s",
                       label, pf_shape_text(field->shape + 1, field->ndim - 1).text);
    field->shape[0] = 0;
    for (int64_t row = 0; row < array->shape[0]; row++) {
        const void *items;
        uint32_t length;
        PF_TRY(find_row(self, row, INT32_MAX, &items, &length, error));
        field->shape[0] = PF_MAX(field->shape[0], (int64_t)length);
    }
    return PINFEED_OK;
}

pinfeed_status pf_sequences_create(const pinfeed_array *array, const char *label,
                                   pinfeed_source **out, pinfeed_error *error) {
    size_t name_size = strlen(array->name) + 1;
    sequences *self = calloc(1, sizeof *self + name_size);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &sequences_ops, "memory");
    memcpy(self->name, array->name, name_size);
    self->array = *array;
    self->base.length = array->shape[0];
    self->base.fields = &self->field;
    self->base.field_count = 1;
    return pf_source_finish(&self->base, describe(self, label, error), out);
}
