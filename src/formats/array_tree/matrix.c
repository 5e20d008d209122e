/* Owns a matrix's arrays and row pointers. What it keeps in memory is taken from the budget. */
#include "formats/array_tree/matrix.h"

#include "base/dtype.h"
#include "base/memory.h"
#include "base/util.h"
#include "container/chunked/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void pf_matrix_close(pf_matrix *matrix) {
    pf_chunked_close(&matrix->values);
    pf_chunked_close(&matrix->columns);
    free(matrix->pointers);
    *matrix = (pf_matrix){0};
}

pinfeed_status pf_matrix_from_values(pf_anndata *file, pf_matrix *matrix, pinfeed_error *error) {
    if (!matrix->values.dtype)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it does not hold numbers of a type that a device can use");
    matrix->rows = matrix->values.shape[0];
    matrix->width = matrix->values.row_count;
    return pf_spend(file->budget_left, pf_chunked_held_bytes(&matrix->values), error);
}

pinfeed_status pf_matrix_from_vector(pf_anndata *file, pf_vector *vector, pf_matrix *matrix,
                                     pinfeed_error *error) {
    uint64_t shape[PF_CHUNKED_MAX_RANK] = {vector->count};
    for (size_t axis = 0; axis < vector->type.rank; axis++)
        shape[axis + 1] = vector->type.shape[axis];
    if (vector->numbers)
        pf_chunked_from_memory(&matrix->values, vector->numbers, vector->type.dtype, shape,
                               vector->type.rank + 1);
    vector->numbers = NULL;
    return pf_matrix_from_values(file, matrix, error);
}

pinfeed_status pf_matrix_constant(uint64_t rows, int64_t value, pf_matrix *matrix,
                                  pinfeed_error *error) {
    *matrix = (pf_matrix){.rows = rows, .width = 1};
    pf_chunked_from_memory(&matrix->values, NULL, PINFEED_INT64, &rows, 1);
    matrix->values.fill = pf_duplicate(&value, 1, sizeof value);
    return matrix->values.fill ? PINFEED_OK : PF_NO_MEMORY(error);
}

enum { STEP = 1 << 16 };
enum { ROW_LANE, VALUE_LANE, LANES };

/* From CSC in the file to CSR in memory, in two passes that hold one chunk at a time. */
typedef struct transposer {
    const pf_matrix *from;
    pf_matrix to;
    pf_chunk_reader *reader;
} transposer;

/* Moves `count` values of one column, or with no `values` only counts them. */
static pinfeed_status take_run(transposer *t, uint32_t column, const void *rows,
                               const uint8_t *values, size_t count, pinfeed_error *error) {
    pf_matrix *to = &t->to;
    size_t size = to->values.element_size;
    for (size_t i = 0; i < count; i++) {
        int64_t row = pf_load_integer(rows, t->from->columns.dtype, i);
        if ((uint64_t)row >= to->rows)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the row index %" PRId64 " is out of range for %" PRIu64 " rows", row,
                           to->rows);
        uint64_t at = to->pointers[row + 1]++;
        if (!values)
            continue;
        if (at >= to->values.count)
            return PF_FAIL(error, PINFEED_ERROR_IO, "the file changed while it was being read");
        memcpy(to->values.memory + at * size, values + i * size, size);
        memcpy(to->columns.memory + at * sizeof column, &column, sizeof column);
    }
    return PINFEED_OK;
}

static pinfeed_status take_column(transposer *t, uint32_t column, bool moves,
                                  pinfeed_error *error) {
    const pf_matrix *from = t->from;
    for (uint64_t at = from->pointers[column]; at < from->pointers[column + 1]; at += STEP) {
        size_t count = PF_MIN(STEP, from->pointers[column + 1] - at);
        const void *rows, *values = NULL;
        PF_TRY(pf_chunked_view(t->reader, ROW_LANE, &from->columns, at, count, &rows, error));
        if (moves)
            PF_TRY(
                pf_chunked_view(t->reader, VALUE_LANE, &from->values, at, count, &values, error));
        PF_TRY(take_run(t, column, rows, values, count, error));
    }
    return PINFEED_OK;
}

static pinfeed_status pass(transposer *t, bool moves, pinfeed_error *error) {
    for (uint32_t column = 0; column < t->from->rows; column++) {
        pinfeed_status status = take_column(t, column, moves, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "column %" PRIu32, column);
            return status;
        }
    }
    return PINFEED_OK;
}

static pinfeed_status transpose(transposer *t, uint64_t count, pinfeed_error *error) {
    pf_matrix *to = &t->to;
    const pf_chunked_array *stored = &t->from->values;
    to->pointers = calloc(to->rows + 1, sizeof *to->pointers);
    pf_chunked_from_memory(&to->values, pf_alloc_aligned(count * stored->element_size),
                           stored->dtype, &count, 1);
    pf_chunked_from_memory(&to->columns, pf_alloc_aligned(count * sizeof(int32_t)), PINFEED_INT32,
                           &count, 1);
    if (!to->pointers || !to->values.memory || !to->columns.memory)
        return PF_NO_MEMORY(error);
    PF_TRY(pass(t, false, error));
    /* Each row's end pointer is set to its start, and the second pass moves it along. */
    for (uint64_t row = 0, start = 0; row < to->rows; row++) {
        uint64_t length = to->pointers[row + 1];
        to->longest_row = PF_MAX(to->longest_row, length);
        to->pointers[row + 1] = start;
        start += length;
    }
    return pass(t, true, error);
}

pinfeed_status pf_matrix_transpose(pf_matrix *matrix, uint64_t *budget_left, pinfeed_error *error) {
    uint64_t count = matrix->pointers[matrix->rows];
    size_t bytes, pointer_bytes;
    if (!pf_multiply(count, matrix->values.element_size + sizeof(int32_t), &bytes) ||
        !pf_multiply(matrix->width + 1, sizeof(uint64_t), &pointer_bytes) ||
        !pf_add(bytes, pointer_bytes, &bytes))
        bytes = SIZE_MAX;
    if (bytes > *budget_left)
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "it is stored by column (CSC), and transposing it needs %s where the memory "
                       "budget leaves %s; raise `memory_budget`, or convert it to CSR once, with "
                       "adata.X = adata.X.tocsr() and write_h5ad",
                       pf_size_text(bytes).text, pf_size_text(*budget_left).text);
    *budget_left -= bytes;

    transposer t = {.from = matrix, .to = {.rows = matrix->width, .width = matrix->rows}};
    PF_TRY(pf_chunk_reader_create(LANES, &t.reader, error));
    pinfeed_status status = transpose(&t, count, error);
    pf_chunk_reader_destroy(t.reader);
    pf_matrix_close(matrix);
    *matrix = t.to;
    return status;
}
