/* One CSR field, from three arrays in files or in memory. */
#include "source/stored.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { POINTERS_AT_ONCE = 1024 };

typedef struct csr_source {
    pinfeed_source base;
    pinfeed_field field;
    pf_csr matrix;
    const char *label;
    char name[]; /* then the label */
} csr_source;

static bool needs_copy(const pf_stored *array) {
    return array->big_endian || !pf_file_data(array->file);
}

static size_t bytes_of(const pf_stored *array, int64_t count) {
    return (size_t)count * pinfeed_dtype_size(array->dtype);
}

/* Points *elements at a run in native byte order: in the file if it can, else in `room`. */
static pinfeed_status fetch(const pf_stored *array, int64_t first, int64_t count, void *room,
                            const void **elements, pinfeed_error *error) {
    uint64_t offset = array->offset + bytes_of(array, first);
    if (!needs_copy(array)) {
        *elements = pf_file_data(array->file) + offset;
        return PINFEED_OK;
    }
    *elements = room;
    PF_TRY(pf_file_read(array->file, offset, room, bytes_of(array, count), error));
    if (array->big_endian)
        pf_swap_bytes(room, room, array->dtype, bytes_of(array, count));
    return PINFEED_OK;
}

static pinfeed_status check_row(const pf_csr *matrix, int64_t start, int64_t end, int64_t most,
                                pinfeed_error *error) {
    if (start >= 0 && start <= end && end <= matrix->values.shape[0] && end - start <= most)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the row pointers %s: they go from %" PRId64 " to %" PRId64 ", with %" PRId64
                   " stored values; the matrix is damaged, so write it again",
                   start > end ? "fall" : "overrun", start, end, matrix->values.shape[0]);
}

typedef struct span {
    int64_t start;
    int64_t count;
} span;

/* Checked again for each read, since a file can change under us. */
static pinfeed_status locate_row(const csr_source *self, int64_t row, span *stored,
                                 pinfeed_error *error) {
    const pf_stored *pointers = &self->matrix.row_pointers;
    int64_t room[2];
    const void *pair;
    PF_TRY(fetch(pointers, row, 2, room, &pair, error));
    int64_t start = pf_load_integer(pair, pointers->dtype, 0);
    int64_t end = pf_load_integer(pair, pointers->dtype, 1);
    PF_TRY(check_row(&self->matrix, start, end, self->field.max_stored_values, error));
    *stored = (span){start, end - start};
    return PINFEED_OK;
}

static pinfeed_status name_row(const char *label, int64_t row, pinfeed_status status,
                               pinfeed_error *error) {
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s, row %" PRId64, label, row);
    return status;
}

static pf_upcoming upcoming(const pf_stored *array, span stored) {
    uintptr_t data = (uintptr_t)pf_file_data(array->file);
    if (!data || !stored.count)
        return (pf_upcoming){0};
    return (pf_upcoming){data + array->offset + bytes_of(array, stored.start),
                         bytes_of(array, stored.count)};
}

static pinfeed_status put_row(const pf_csr *matrix, char *scratch, span stored, span next,
                              pf_sink *sink, uint32_t place, pinfeed_error *error) {
    pf_sparse_row row = {
        .count = (size_t)stored.count,
        .value_dtype = matrix->values.dtype,
        .column_dtype = matrix->columns.dtype,
        .next = {upcoming(&matrix->values, next), upcoming(&matrix->columns, next)}};
    char *column_room =
        scratch ? scratch + pf_round_up(bytes_of(&matrix->values, stored.count), 8) : NULL;
    PF_TRY(fetch(&matrix->values, stored.start, stored.count, scratch, &row.values, error));
    PF_TRY(fetch(&matrix->columns, stored.start, stored.count, column_room, &row.columns, error));
    return sink->put_sparse(sink, place, &row, error);
}

/* Each row is put once the next one is found, so that its work can fetch that one. */
static pinfeed_status csr_read(pinfeed_source *source, void *reader, const pf_request *request,
                               pinfeed_error *error) {
    const csr_source *self = (const csr_source *)source;
    const pf_sample *samples = request->samples;
    span stored = {0};
    for (size_t i = 0; request->sinks[0] && i <= request->count; i++) {
        span next = {0};
        if (i < request->count)
            PF_TRY(name_row(self->label, samples[i].index,
                            locate_row(self, samples[i].index, &next, error), error));
        if (i > 0)
            PF_TRY(name_row(self->label, samples[i - 1].index,
                            put_row(&self->matrix, reader, stored, next, request->sinks[0],
                                    samples[i - 1].row, error),
                            error));
        stored = next;
    }
    return PINFEED_OK;
}

static void csr_hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    (void)reader;
    const csr_source *self = (const csr_source *)source;
    const pf_stored *values = &self->matrix.values, *columns = &self->matrix.columns;
    pf_hints values_ahead = {.file = values->file}, columns_ahead = {.file = columns->file};
    for (size_t i = 0; i < count; i++) {
        span stored;
        if (locate_row(self, samples[i].index, &stored, NULL) != PINFEED_OK)
            break;
        pf_hints_add(&values_ahead, values->offset + bytes_of(values, stored.start),
                     bytes_of(values, stored.count));
        pf_hints_add(&columns_ahead, columns->offset + bytes_of(columns, stored.start),
                     bytes_of(columns, stored.count));
    }
    pf_hints_flush(&values_ahead);
    pf_hints_flush(&columns_ahead);
}

#define PARTS(matrix)                                                                              \
    { &(matrix).values, &(matrix).columns, &(matrix).row_pointers }

static pinfeed_status csr_fingerprint(pinfeed_source *source, uint64_t *hash,
                                      pinfeed_error *error) {
    const csr_source *self = (const csr_source *)source;
    const pf_stored *parts[] = PARTS(self->matrix);
    *hash = pf_hash_field(*hash, &self->field);
    for (size_t i = 0; i < PF_COUNT(parts); i++) {
        *hash = pf_derive(*hash, parts[i]->dtype);
        PF_TRY(pf_file_fingerprint(parts[i]->file, parts[i]->offset,
                                   bytes_of(parts[i], parts[i]->shape[0]), hash, error));
    }
    return PINFEED_OK;
}

static void csr_destroy(pinfeed_source *source) {
    free(source);
}

static const pf_source_ops csr_ops = {
    .destroy = csr_destroy, .read = csr_read, .hint = csr_hint, .fingerprint = csr_fingerprint};

static pinfeed_status check_structure(const pf_csr *matrix, const char *label,
                                      pinfeed_error *error) {
    if (pf_dtype_is_complex(matrix->values.dtype))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s: a sparse matrix arrives as float32, so it cannot be complex; split it "
                       "into its real and imaginary parts",
                       label);
    if (matrix->rows < 0 || matrix->width < 1 || matrix->width > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: the sparse matrix is %" PRId64 " by %" PRId64
                       "; it needs from 1 to %d columns",
                       label, matrix->rows, matrix->width, INT32_MAX);
    if (!pf_dtype_is_integer(matrix->columns.dtype) ||
        !pf_dtype_is_integer(matrix->row_pointers.dtype) || matrix->values.ndim != 1 ||
        matrix->columns.ndim != 1 || matrix->row_pointers.ndim != 1 ||
        matrix->columns.shape[0] != matrix->values.shape[0] ||
        matrix->row_pointers.shape[0] - 1 != matrix->rows)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: a sparse matrix needs an integer index for each stored value, and one "
                       "more integer row pointer than it has rows; write it again",
                       label);
    return PINFEED_OK;
}

static pinfeed_status find_longest_row(const pf_csr *matrix, const char *label, int64_t *longest,
                                       pinfeed_error *error) {
    const pf_stored *pointers = &matrix->row_pointers;
    *longest = 0;
    for (int64_t first = 0; first < matrix->rows; first += POINTERS_AT_ONCE) {
        int64_t room[POINTERS_AT_ONCE + 1], count = PF_MIN(matrix->rows - first, POINTERS_AT_ONCE);
        const void *run;
        PF_TRY(pf_progress_step("checking rows", (uint64_t)first, (uint64_t)matrix->rows, error));
        PF_TRY(fetch(pointers, first, count + 1, room, &run, error));
        for (int64_t i = 0; i < count; i++) {
            int64_t start = pf_load_integer(run, pointers->dtype, (size_t)i);
            int64_t end = pf_load_integer(run, pointers->dtype, (size_t)i + 1);
            PF_TRY(
                name_row(label, first + i, check_row(matrix, start, end, INT64_MAX, error), error));
            if (first + i == 0 && start != 0)
                return PF_FAIL(error, PINFEED_ERROR_DATA,
                               "%s, row 0: the row pointers start at %" PRId64
                               " and not at 0; the matrix is damaged, so write it again",
                               label, start);
            *longest = PF_MAX(*longest, end - start);
        }
    }
    return PINFEED_OK;
}

pinfeed_status pf_csr_create(const pf_csr *matrix, const char *label, const char *name,
                             const char *format, pinfeed_source **out, pinfeed_error *error) {
    *out = NULL;
    int64_t longest;
    PF_TRY(pf_check_field_name(name, error));
    PF_TRY(check_structure(matrix, label, error));
    PF_TRY(find_longest_row(matrix, label, &longest, error));

    size_t name_size = strlen(name) + 1, label_size = strlen(label) + 1;
    csr_source *self = calloc(1, sizeof *self + name_size + label_size);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &csr_ops, format);
    memcpy(self->name, name, name_size);
    self->label = memcpy(self->name + name_size, label, label_size);
    self->field =
        PINFEED_FIELD(.kind = PINFEED_FIELD_CSR, .name = self->name, .dtype = PINFEED_FLOAT32,
                      .ndim = 1, .shape = {matrix->width}, .max_stored_values = longest);
    self->base.length = matrix->rows;
    self->base.fields = &self->field;
    self->base.field_count = 1;
    self->matrix = *matrix;
    if (needs_copy(&matrix->values) || needs_copy(&matrix->columns))
        self->base.reader_bytes =
            bytes_of(&matrix->values, longest) + 8 + bytes_of(&matrix->columns, longest);
    const pf_stored *parts[] = PARTS(*matrix);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < PF_COUNT(parts) && status == PINFEED_OK; i++)
        status = pf_source_keep_file(&self->base, parts[i]->file, 0, error);
    return pf_source_finish(&self->base, status, out);
}
