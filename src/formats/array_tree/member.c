#include "formats/array_tree/member.h"

#include "base/dtype.h"
#include "base/util.h"
#include "formats/array_tree/contents.h"
#include "formats/array_tree/frame.h"
#include "formats/array_tree/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROW_VALUES ((uint64_t)1 << 28)

/* `line` is what a pointer delimits: a row, or in CSC a column. */
static pinfeed_status check_pointers(const pf_vector *stored, const char *line, pf_matrix *m,
                                     pinfeed_error *error) {
    for (size_t i = 0; i <= m->rows; i++) {
        int64_t pointer = pf_load_integer(stored->numbers, stored->type.dtype, i);
        m->pointers[i] = (uint64_t)pointer;
        if (i == 0 && pointer != 0)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s 0: the %s pointers (indptr) begin at %" PRId64 ", not at 0", line,
                           line, pointer);
        if (i == 0)
            continue;
        if (pointer < (int64_t)m->pointers[i - 1] &&
            (pointer >= 0 || stored->type.dtype != PINFEED_UINT64))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s %zu: the %s pointers (indptr) fall, from %" PRIu64 " to %" PRId64,
                           line, i - 1, line, m->pointers[i - 1], pointer);
        if (m->pointers[i] > m->values.count)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s %zu: the %s pointers (indptr) overrun: %" PRIu64
                           " is past the %" PRIu64 " stored values",
                           line, i - 1, line, m->pointers[i], m->values.count);
        m->longest_row = PF_MAX(m->longest_row, m->pointers[i] - m->pointers[i - 1]);
    }
    return PINFEED_OK;
}

static pinfeed_status keep_pointers(pf_anndata *file, const pf_vector *stored, const char *line,
                                    pf_matrix *m, pinfeed_error *error) {
    if (!stored->numbers || stored->type.rank || !pf_dtype_is_integer(stored->type.dtype))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "indptr does not hold integers");
    if (stored->count != m->rows + 1)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its shape has %" PRIu64 " %ss, so indptr needs %" PRIu64
                       " %s pointers, but it has %zu",
                       m->rows, line, m->rows + 1, line, stored->count);
    PF_TRY(pf_spend(file->budget_left, stored->count * sizeof *m->pointers, error));
    m->pointers = calloc(stored->count, sizeof *m->pointers);
    return m->pointers ? check_pointers(stored, line, m, error) : PF_NO_MEMORY(error);
}

static pinfeed_status open_compressed(pf_anndata *file, const char *path, const char *line,
                                      pf_matrix *m, pinfeed_error *error) {
    PF_TRY(pf_anndata_child_array(file, path, "data", &m->values, error));
    PF_TRY(pf_anndata_child_array(file, path, "indices", &m->columns, error));
    m->columns.rises = true;
    if (!m->values.dtype || pf_dtype_is_complex(m->values.dtype))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "its stored values are not real numbers of a type that a device can use");
    if (!pf_dtype_is_integer(m->columns.dtype))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its indices are not integers");
    if (m->values.rank != 1 || m->columns.rank != 1 || m->values.count != m->columns.count)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "data and indices must be vectors of one length, but they have %" PRIu64
                       " and %" PRIu64 " values",
                       m->values.count, m->columns.count);
    PF_TRY(pf_spend(file->budget_left,
                    pf_chunked_held_bytes(&m->values) + pf_chunked_held_bytes(&m->columns), error));
    pf_vector stored = {0};
    pinfeed_status status = pf_anndata_child_vector(file, path, "indptr", &stored, error);
    if (status == PINFEED_OK)
        status = keep_pointers(file, &stored, line, m, error);
    pf_vector_free(&stored);
    return status;
}

static pinfeed_status open_sparse(pf_anndata *file, const char *path, bool by_column, pf_matrix *m,
                                  pinfeed_error *error) {
    int64_t shape[2] = {-1, -1};
    PF_TRY(pf_anndata_attribute_pair(file, path, "h5sparse_shape", shape, error));
    PF_TRY(pf_anndata_attribute_pair(file, path, "shape", shape, error));
    if (shape[0] < 0 || shape[1] < 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its shape attribute is missing or malformed");
    if (shape[1] > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it has %" PRId64 " columns, past the limit of %d", shape[1], INT32_MAX);
    m->rows = (uint64_t)shape[by_column];
    m->width = (uint64_t)shape[!by_column];
    uint64_t budget = *file->budget_left;
    PF_TRY(open_compressed(file, path, by_column ? "column" : "row", m, error));
    if (by_column) {
        *file->budget_left = budget; /* the stored form is not kept */
        PF_TRY(pf_matrix_transpose(m, file->budget_left, error));
    }
    if (m->longest_row > MAX_ROW_VALUES)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "a row has %" PRIu64 " stored values, past the limit of %" PRIu64,
                       m->longest_row, MAX_ROW_VALUES);
    return PINFEED_OK;
}

static pinfeed_status load_numbers(pf_anndata *file, const char *frame, const char *name,
                                   pf_series *column, pinfeed_error *error) {
    PF_TRY(pf_frame_column(file, frame, name, column, error));
    if (pf_series_is_text(column) || pf_dtype_is_complex(column->values.type.dtype))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it does not hold real numbers, so the data frame is not a numeric array");
    return pf_series_apply_mask(column, error);
}

static pinfeed_status stack_columns(pf_anndata *file, const char *frame, const pf_names *names,
                                    pf_series *columns, pf_matrix *m, pinfeed_error *error) {
    pinfeed_dtype dtype = PINFEED_BOOL;
    uint64_t budget = *file->budget_left;
    for (size_t i = 0; i < names->count; i++) {
        const pf_vector *values = &columns[i].values;
        pinfeed_status status =
            load_numbers(file, frame, pf_names_at(names, i), &columns[i], error);
        if (status == PINFEED_OK && values->count != columns[0].values.count)
            status = PF_FAIL(error, PINFEED_ERROR_DATA, "its length is not that of the others");
        if (status == PINFEED_OK)
            status = pf_spend(&budget, values->count * values->type.size, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "column %s", pf_names_at(names, i));
            return status;
        }
        dtype = i ? pf_common_dtype(dtype, values->type.dtype) : values->type.dtype;
    }
    uint64_t shape[2] = {columns[0].values.count, names->count};
    size_t size = pinfeed_dtype_size(dtype);
    uint8_t *out = calloc(shape[0] * shape[1] + 1, size);
    if (!out)
        return PF_NO_MEMORY(error);
    pf_chunked_from_memory(&m->values, out, dtype, shape, 2);
    for (size_t row = 0; row < shape[0]; row++)
        for (size_t i = 0; i < shape[1]; i++, out += size) {
            const pf_vector *values = &columns[i].values;
            pf_widen_numbers(values->numbers + row * values->type.size, values->type.dtype, 1, out,
                             dtype);
        }
    return pf_matrix_from_values(file, m, error);
}

static pinfeed_status open_frame(pf_anndata *file, const char *path, pf_matrix *m, pf_names *names,
                                 pinfeed_error *error) {
    PF_TRY(pf_anndata_attribute_strings(file, path, "column-order", names, error));
    if (!names->count)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it is a data frame with no columns");
    pf_series *columns = calloc(names->count, sizeof *columns);
    if (!columns)
        return PF_NO_MEMORY(error);
    pinfeed_status status = stack_columns(file, path, names, columns, m, error);
    for (size_t i = 0; i < names->count; i++)
        pf_series_free(&columns[i]);
    free(columns);
    return status;
}

static pinfeed_status open_encoded(pf_anndata *file, const char *path, pf_names *encodings,
                                   pf_matrix *m, pf_names *column_names, pinfeed_error *error) {
    PF_TRY(pf_anndata_attribute_strings(file, path, "encoding-type", encodings, error));
    PF_TRY(pf_anndata_attribute_strings(file, path, "h5sparse_format", encodings, error));
    const char *encoding = encodings->count ? pf_names_at(encodings, 0) : "missing";
    if (strcmp(encoding, "csr_matrix") == 0 || strcmp(encoding, "csr") == 0)
        return open_sparse(file, path, false, m, error);
    if (strcmp(encoding, "csc_matrix") == 0 || strcmp(encoding, "csc") == 0)
        return open_sparse(file, path, true, m, error);
    if (strcmp(encoding, "dataframe") == 0)
        return open_frame(file, path, m, column_names, error);
    if (!pf_is_anndata_member(path))
        return pf_refuse_member(file, path, error);
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "its encoding-type is %s, and pinfeed reads only arrays, csr_matrix, csc_matrix "
                   "and dataframe",
                   encoding);
}

/* The 2018 layout keeps all of obsm in one table of records. */
static pinfeed_status open_from_table(pf_anndata *file, const char *member, pf_matrix *matrix,
                                      pinfeed_error *error) {
    pf_node table = {0};
    pf_vector vector = {0};
    if (strncmp(member, "obsm/", 5) == 0)
        PF_TRY(pf_anndata_find(file, "obsm", &table, error));
    pinfeed_status status = table.exists && !table.is_group
                                ? pf_anndata_vector(file, "obsm", member + 5, &vector, error)
                                : PINFEED_OK;
    if (status == PINFEED_OK)
        status = vector.type.size ? pf_matrix_from_vector(file, &vector, matrix, error)
                                  : pf_refuse_member(file, member, error);
    pf_vector_free(&vector);
    return status;
}

pinfeed_status pf_member_open(pf_anndata *file, const char *member, pf_matrix *matrix,
                              pf_names *column_names, pinfeed_error *error) {
    const char *path = member;
    pf_node node;
    PF_TRY(pf_anndata_find(file, path, &node, error));
    if (!node.exists && strcmp(member, "raw/X") == 0) {
        path = "raw.X";
        PF_TRY(pf_anndata_find(file, path, &node, error));
    }
    if (!node.exists)
        return open_from_table(file, member, matrix, error);
    if (node.is_group) {
        pf_names encodings = {0};
        pinfeed_status status = open_encoded(file, path, &encodings, matrix, column_names, error);
        pf_names_free(&encodings);
        return status;
    }
    PF_TRY(pf_anndata_array(file, path, &matrix->values, error));
    return pf_matrix_from_values(file, matrix, error);
}
