#include "formats/scipy.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The members of a matrix as they are saved. */
typedef struct saved {
    int64_t shape[2];
    bool by_column;
    pf_stored values;
    pf_stored rows;    /* of each value; for CSR, the row pointers */
    pf_stored columns; /* of each value; for CSC, the column pointers */
} saved;

static bool has_member(const pf_npz *npz, const char *name) {
    return pf_archive_find(&npz->archive, name) < npz->archive.count;
}

bool pf_is_scipy_matrix(const pf_npz *npz) {
    return has_member(npz, "format") && has_member(npz, "shape") && has_member(npz, "data");
}

static pinfeed_status damaged(const pf_npz *npz, const char *what, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s: the sparse matrix's %s; write it again with scipy.sparse.save_npz",
                   npz->archive.input->path, what);
}

/* Three letters, as bytes or as UTF-32. */
static pinfeed_status read_layout(const pf_npz *npz, char layout[4], pinfeed_error *error) {
    uint8_t bytes[512];
    size_t size = sizeof bytes, letters = 0;
    const pf_zip_entry *entry = &npz->zip.entries[pf_archive_find(&npz->archive, "format")];
    if (entry->size > size)
        return damaged(npz, "format is not a short string", error);
    pf_file *file;
    uint64_t allowance = size;
    PF_TRY(pf_zip_extract(&npz->zip, entry, &allowance, &file, error));
    size = pf_file_size(file);
    pinfeed_status status = pf_file_read(file, 0, bytes, size, error);
    pf_file_release(file);
    PF_TRY(status);
    for (size_t at = pf_npy_header_size(bytes, size); at < size && letters < 3; at++)
        if (bytes[at])
            layout[letters++] = (char)bytes[at];
    layout[letters] = '\0';
    return PINFEED_OK;
}

static pinfeed_status load_vector(const pf_npz *npz, const char *name, pf_stored *array,
                                  pinfeed_error *error) {
    const pf_archive *archive = &npz->archive;
    size_t member = pf_archive_find(archive, name);
    if (member == archive->count)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "%s: the sparse matrix lacks '%s'; write it again with scipy.sparse.save_npz",
            archive->input->path, name);
    PF_TRY(archive->describe(archive, member, array, error));
    pf_npy_header header;
    PF_TRY(pf_npz_load(npz, member, &header, error));
    *array = header.array;
    if (array->ndim != 1 || (strcmp(name, "data") != 0 && !pf_dtype_is_integer(array->dtype)))
        return damaged(npz, "members have the wrong types or shapes", error);
    return PINFEED_OK;
}

static pinfeed_status read_shape(const pf_npz *npz, int64_t shape[2], pinfeed_error *error) {
    pf_stored array = {0};
    pinfeed_status status = load_vector(npz, "shape", &array, error);
    if (status == PINFEED_OK && array.shape[0] != 2)
        status = damaged(npz, "shape does not have two axes", error);
    uint8_t bytes[2 * sizeof(int64_t)];
    size_t size = 2 * pinfeed_dtype_size(array.dtype);
    if (status == PINFEED_OK)
        status = pf_file_read(array.file, array.offset, bytes, size, error);
    pf_file_release(array.file);
    PF_TRY(status);
    if (array.big_endian)
        pf_swap_bytes(bytes, bytes, array.dtype, size);
    shape[0] = pf_load_integer(bytes, array.dtype, 0);
    shape[1] = pf_load_integer(bytes, array.dtype, 1);
    if (shape[0] < 0 || shape[1] < 1 || shape[1] > INT32_MAX)
        return damaged(npz, "shape is negative, or has no columns or 2^31 of them", error);
    return PINFEED_OK;
}

static size_t vector_bytes(const pf_stored *array) {
    return (size_t)array->shape[0] * pinfeed_dtype_size(array->dtype);
}

/* A counting sort by row, which keeps repeats in their order. */
typedef struct sorter {
    const saved *matrix;
    const uint8_t *values, *rows, *columns;
    void *copies[3];
    int64_t count;
    int64_t *pointers; /* rows + 2 of them, zeroed */
    int32_t *new_columns;
    uint8_t *new_values;
} sorter;

static const char *count_entries(sorter *self) {
    const saved *matrix = self->matrix;
    self->count = matrix->values.shape[0];
    if (matrix->rows.shape[0] != self->count ||
        matrix->columns.shape[0] != (matrix->by_column ? matrix->shape[1] + 1 : self->count))
        return "members have unequal lengths";
    if (!matrix->by_column)
        return NULL;
    int64_t previous = 0;
    for (int64_t column = 0; column <= matrix->shape[1]; column++) {
        int64_t start = pf_load_integer(self->columns, matrix->columns.dtype, (size_t)column);
        if (start < previous || start > (column ? self->count : 0))
            return "column pointers fall or overrun";
        previous = start;
    }
    self->count = previous;
    return NULL;
}

static const char *sort_by_row(sorter *self) {
    const saved *matrix = self->matrix;
    const char *problem = count_entries(self);
    if (problem)
        return problem;
    for (int64_t at = 0; at < self->count; at++) {
        int64_t row = pf_load_integer(self->rows, matrix->rows.dtype, (size_t)at);
        if (row < 0 || row >= matrix->shape[0])
            return "row index is out of range";
        self->pointers[row + 2]++;
    }
    for (int64_t row = 2; row < matrix->shape[0] + 2; row++)
        self->pointers[row] += self->pointers[row - 1];

    size_t item = pinfeed_dtype_size(matrix->values.dtype);
    for (int64_t at = 0, column = 0; at < self->count; at++) {
        if (!matrix->by_column)
            column = pf_load_integer(self->columns, matrix->columns.dtype, (size_t)at);
        else
            while (pf_load_integer(self->columns, matrix->columns.dtype, (size_t)column + 1) <= at)
                column++;
        if (column < 0 || column >= matrix->shape[1])
            return "column index is out of range";
        int64_t row = pf_load_integer(self->rows, matrix->rows.dtype, (size_t)at);
        size_t place = (size_t)self->pointers[row + 1]++;
        self->new_columns[place] = (int32_t)column;
        memcpy(self->new_values + place * item, self->values + (size_t)at * item, item);
    }
    return NULL;
}

/* Gives an array's bytes in native order. */
static pinfeed_status view(const pf_stored *array, const uint8_t **bytes, void **copy,
                           pinfeed_error *error) {
    size_t size = vector_bytes(array);
    PF_TRY(pf_file_view(array->file, array->offset, size, bytes, copy, error));
    if (!array->big_endian)
        return PINFEED_OK;
    if (!*copy && !(*copy = malloc(size + 1)))
        return PF_NO_MEMORY(error);
    pf_swap_bytes(*copy, *bytes, array->dtype, size);
    *bytes = *copy;
    return PINFEED_OK;
}

static pinfeed_status fill(const pf_npz *npz, sorter *self, pinfeed_error *error) {
    PF_TRY(view(&self->matrix->values, &self->values, &self->copies[0], error));
    PF_TRY(view(&self->matrix->rows, &self->rows, &self->copies[1], error));
    PF_TRY(view(&self->matrix->columns, &self->columns, &self->copies[2], error));
    const char *problem = sort_by_row(self);
    return problem ? damaged(npz, problem, error) : PINFEED_OK;
}

/* The saved arrays are needed only until the new ones are made. */
static pinfeed_status charge_conversion(const pf_npz *npz, const saved *matrix, size_t *bytes,
                                        pinfeed_error *error) {
    const pf_stored *parts[] = {&matrix->values, &matrix->rows, &matrix->columns};
    __uint128_t kept = ((__uint128_t)matrix->shape[0] + 2) * sizeof(int64_t) +
                       (__uint128_t)matrix->values.shape[0] * sizeof(int32_t) +
                       vector_bytes(&matrix->values);
    __uint128_t peak = kept;
    uint64_t *left = &npz->archive.context->budget_left, freed = 0;
    for (size_t i = 0; i < PF_COUNT(parts); i++) {
        if (parts[i]->big_endian || !pf_file_data(parts[i]->file))
            peak += vector_bytes(parts[i]);
        freed += pf_file_held_bytes(parts[i]->file);
    }
    if (peak > *left)
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "%s is a %s matrix, and making it CSR takes %s, but the memory budget has "
                       "%s left; save matrix.tocsr() instead, or raise `memory_budget`",
                       npz->archive.input->path, matrix->by_column ? "CSC" : "COO",
                       pf_size_text((uint64_t)PF_MIN(peak, UINT64_MAX)).text,
                       pf_size_text(*left).text);
    *bytes = (size_t)kept;
    *left = *left - *bytes + freed;
    return PINFEED_OK;
}

static pf_stored vector_at(pf_file *file, const void *start, pinfeed_dtype dtype, int64_t count) {
    return (pf_stored){.file = file,
                       .offset = (uint64_t)((const uint8_t *)start - pf_file_data(file)),
                       .dtype = dtype,
                       .ndim = 1,
                       .shape = {count}};
}

static pinfeed_status convert(const pf_npz *npz, const saved *matrix, const char *field,
                              pinfeed_source **out, pinfeed_error *error) {
    size_t bytes;
    PF_TRY(charge_conversion(npz, matrix, &bytes, error));
    sorter self = {.matrix = matrix, .pointers = calloc(1, bytes)};
    if (!self.pointers)
        return PF_NO_MEMORY(error);
    self.new_columns = (int32_t *)(self.pointers + matrix->shape[0] + 2);
    self.new_values = (uint8_t *)(self.new_columns + matrix->values.shape[0]);
    pf_file *file;
    PF_TRY(pf_file_from_memory(npz->archive.input->path, self.pointers, bytes, &file, error));
    pinfeed_status status = fill(npz, &self, error);
    for (size_t i = 0; i < PF_COUNT(self.copies); i++)
        free(self.copies[i]);
    if (status == PINFEED_OK) {
        pf_csr rows = {.rows = matrix->shape[0],
                       .width = matrix->shape[1],
                       .values = vector_at(file, self.new_values, matrix->values.dtype, self.count),
                       .columns = vector_at(file, self.new_columns, PINFEED_INT32, self.count),
                       .row_pointers =
                           vector_at(file, self.pointers, PINFEED_INT64, matrix->shape[0] + 1)};
        status = pf_csr_create(&rows, npz->archive.input->path, field, "npz", out, error);
    }
    pf_file_release(file);
    return status;
}

static pinfeed_status open_saved(const pf_npz *npz, saved *matrix, pinfeed_source **out,
                                 pinfeed_error *error) {
    const pf_input *input = npz->archive.input;
    const char *field = input->field ? input->field : "x";
    char layout[4];
    PF_TRY(read_layout(npz, layout, error));
    bool by_row = strcmp(layout, "csr") == 0;
    matrix->by_column = strcmp(layout, "csc") == 0;
    if (!by_row && !matrix->by_column && strcmp(layout, "coo") != 0)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s is a sparse matrix in the format '%s'; save matrix.tocsr() instead",
                       input->path, layout);
    PF_TRY(read_shape(npz, matrix->shape, error));
    const char *rows = by_row ? "indptr" : matrix->by_column ? "indices" : "row";
    const char *columns = by_row ? "indices" : matrix->by_column ? "indptr" : "col";
    PF_TRY(load_vector(npz, "data", &matrix->values, error));
    PF_TRY(load_vector(npz, rows, &matrix->rows, error));
    PF_TRY(load_vector(npz, columns, &matrix->columns, error));
    if (!by_row)
        return convert(npz, matrix, field, out, error);
    pf_csr csr = {.rows = matrix->shape[0],
                  .width = matrix->shape[1],
                  .values = matrix->values,
                  .columns = matrix->columns,
                  .row_pointers = matrix->rows};
    return pf_csr_create(&csr, input->path, field, "npz", out, error);
}

pinfeed_status pf_scipy_matrix_open(const pf_npz *npz, pinfeed_source **out, pinfeed_error *error) {
    saved matrix = {0};
    pinfeed_status status = open_saved(npz, &matrix, out, error);
    pf_file_release(matrix.values.file);
    pf_file_release(matrix.rows.file);
    pf_file_release(matrix.columns.file);
    return status;
}
