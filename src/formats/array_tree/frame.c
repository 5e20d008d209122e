#include "formats/array_tree/frame.h"

#include "base/dtype.h"
#include "formats/array_tree/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void pf_series_free(pf_series *column) {
    pf_vector_free(&column->values);
    pf_vector_free(&column->mask);
    pf_names_free(&column->categories);
    *column = (pf_series){0};
}

static bool holds_integers(const pf_vector *vector) {
    return vector->numbers && !vector->type.rank && pf_dtype_is_integer(vector->type.dtype);
}

static int64_t integer_at(const pf_vector *vector, size_t at) {
    return pf_load_integer(vector->numbers, vector->type.dtype, at);
}

/* As Python prints it, so that equal categories in different files get equal names. */
static void format_number(const pf_vector *vector, size_t at, char *text, size_t size) {
    pinfeed_dtype dtype = vector->type.dtype;
    if (dtype == PINFEED_BOOL) {
        snprintf(text, size, "%s", integer_at(vector, at) ? "True" : "False");
    } else if (pf_dtype_is_integer(dtype)) {
        snprintf(text, size, dtype == PINFEED_UINT64 ? "%" PRIu64 : "%" PRId64,
                 integer_at(vector, at));
    } else {
        double value = pf_load_real(vector->numbers, dtype, at);
        if (fabs(value) < 1e16 && value == floor(value)) {
            snprintf(text, size, "%.1f", value);
            return;
        }
        for (int digits = 1; digits <= 17; digits++) {
            snprintf(text, size, "%.*g", digits, value);
            if (strtod(text, NULL) == value)
                return;
        }
    }
}

/* Moves or prints a vector into an empty list. */
static pinfeed_status take_as_names(pf_vector *vector, pf_names *names, pinfeed_error *error) {
    if (!vector->numbers) {
        *names = vector->strings;
        vector->strings = (pf_names){0};
        return PINFEED_OK;
    }
    if (vector->type.rank || pf_dtype_is_complex(vector->type.dtype))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "its labels are not text or real numbers");
    for (size_t i = 0; i < vector->count; i++) {
        char text[40];
        format_number(vector, i, text, sizeof text);
        PF_TRY(pf_names_add(names, text, sizeof text, error));
    }
    return PINFEED_OK;
}

/* The first row whose code names no category, or the number of rows. */
static size_t first_bad_code(const pf_series *column) {
    size_t row = 0;
    int64_t least = column->values.type.dtype == PINFEED_UINT64 ? 0 : -1;
    while (row < column->values.count && integer_at(&column->values, row) >= least &&
           integer_at(&column->values, row) < (int64_t)column->categories.count)
        row++;
    return row;
}

static pinfeed_status check_codes(pf_series *column, pinfeed_error *error) {
    if (!holds_integers(&column->values))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its category codes are not integers");
    size_t row = first_bad_code(column);
    if (row < column->values.count)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "row %zu: the code %" PRId64 " names none of the %zu categories", row,
                       integer_at(&column->values, row), column->categories.count);
    column->is_categorical = true;
    return PINFEED_OK;
}

static pinfeed_status load_nullable(pf_anndata *file, const char *path, pf_series *column,
                                    pinfeed_error *error) {
    PF_TRY(pf_anndata_child_vector(file, path, "values", &column->values, error));
    pf_member_path mask_path = pf_member_in(path, "mask");
    pf_node mask;
    PF_TRY(pf_anndata_find(file, mask_path.text, &mask, error));
    if (!mask.exists)
        return PINFEED_OK;
    PF_TRY(pf_anndata_vector(file, mask_path.text, NULL, &column->mask, error));
    bool usable = holds_integers(&column->mask) ||
                  (column->mask.type.dtype == PINFEED_BOOL && !column->mask.type.rank);
    if (!usable || column->mask.count != column->values.count)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its mask does not match its values");
    return PINFEED_OK;
}

static pinfeed_status load_categories(pf_anndata *file, const char *path, pf_node node,
                                      pf_series *column, pinfeed_error *error) {
    pf_series labels = {0};
    pinfeed_status status = node.is_group
                                ? load_nullable(file, path, &labels, error)
                                : pf_anndata_vector(file, path, NULL, &labels.values, error);
    if (status == PINFEED_OK)
        status = take_as_names(&labels.values, &column->categories, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "categories");
    pf_series_free(&labels);
    return status;
}

/* Since anndata 0.8: a categorical or nullable column. */
static pinfeed_status load_group(pf_anndata *file, const char *path, pf_series *column,
                                 pinfeed_error *error) {
    pf_member_path categories_path = pf_member_in(path, "categories");
    pf_node categories;
    PF_TRY(pf_anndata_find(file, categories_path.text, &categories, error));
    if (!categories.exists)
        return load_nullable(file, path, column, error);
    PF_TRY(pf_anndata_child_vector(file, path, "codes", &column->values, error));
    PF_TRY(load_categories(file, categories_path.text, categories, column, error));
    return check_codes(column, error);
}

/* In anndata 0.7, codes refer to their categories with an attribute. */
static pinfeed_status load_dataset(pf_anndata *file, const char *path, pf_series *column,
                                   pinfeed_error *error) {
    PF_TRY(pf_anndata_vector(file, path, NULL, &column->values, error));
    pf_vector labels = {0};
    pinfeed_status status = pf_anndata_attribute_referent(file, path, "categories", &labels, error);
    if (status == PINFEED_OK && labels.type.size)
        status = take_as_names(&labels, &column->categories, error);
    if (status == PINFEED_OK && labels.type.size)
        status = check_codes(column, error);
    pf_vector_free(&labels);
    return status;
}

/* Before 0.7, categories lie in uns under the column's name, and count only if the codes fit. */
static pinfeed_status add_loose_categories(pf_anndata *file, const char *name, pf_series *column,
                                           pinfeed_error *error) {
    char path[sizeof(pf_member_path)];
    snprintf(path, sizeof path, "uns/%s_categories", name);
    pf_node categories;
    PF_TRY(pf_anndata_find(file, path, &categories, error));
    if (!categories.exists || !holds_integers(&column->values))
        return PINFEED_OK;
    PF_TRY(load_categories(file, path, categories, column, error));
    column->is_categorical = first_bad_code(column) == column->values.count;
    return PINFEED_OK;
}

/* Leaves the values' size at 0 if there is no such column. */
static pinfeed_status load_column(pf_anndata *file, const char *frame, const char *name,
                                  pf_series *column, pinfeed_error *error) {
    pf_node node;
    PF_TRY(pf_anndata_find(file, frame, &node, error));
    if (node.exists && !node.is_group) {
        PF_TRY(pf_anndata_vector(file, frame, name, &column->values, error));
        return add_loose_categories(file, name, column, error);
    }
    pf_member_path path = pf_member_in(frame, name);
    PF_TRY(pf_anndata_find(file, path.text, &node, error));
    if (!node.exists)
        return PINFEED_OK;
    return node.is_group ? load_group(file, path.text, column, error)
                         : load_dataset(file, path.text, column, error);
}

static pinfeed_status no_such_column(pf_anndata *file, const char *frame, pinfeed_error *error) {
    pf_names columns = {0};
    pinfeed_status status = pf_frame_columns(file, frame, &columns, error);
    if (status == PINFEED_OK) {
        status =
            PF_FAIL(error, PINFEED_ERROR_DATA, "no such column; the columns of %s are: ", frame);
        pf_names_append_to_error(&columns, error);
    }
    pf_names_free(&columns);
    return status;
}

pinfeed_status pf_frame_column(pf_anndata *file, const char *frame, const char *name,
                               pf_series *column, pinfeed_error *error) {
    PF_TRY(load_column(file, frame, name, column, error));
    if (!column->values.type.size)
        return no_such_column(file, frame, error);
    if (column->values.type.rank)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "each of its values is an array");
    return PINFEED_OK;
}

static bool is_missing(const pf_series *column, size_t row) {
    return column->mask.numbers && integer_at(&column->mask, row);
}

static void replace_values(pf_series *column, void *numbers, pinfeed_dtype dtype) {
    size_t count = column->values.count;
    pf_vector_free(&column->values);
    column->values =
        (pf_vector){.type = {.dtype = dtype, .size = 8}, .count = count, .numbers = numbers};
}

static pinfeed_status encode_strings(const pf_series *column, pf_names *classes, int64_t *codes,
                                     pinfeed_error *error) {
    for (size_t row = 0; row < column->values.count; row++) {
        codes[row] = -1;
        if (!is_missing(column, row))
            PF_TRY(pf_names_intern(classes, pf_names_at(&column->values.strings, row), &codes[row],
                                   error));
    }
    return PINFEED_OK;
}

static pinfeed_status encode_categories(const pf_series *column, pf_names *classes, int64_t *codes,
                                        pinfeed_error *error) {
    int64_t *shared = calloc(column->categories.count + 1, sizeof *shared);
    pinfeed_status status = shared ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; status == PINFEED_OK && i < column->categories.count; i++)
        status = pf_names_intern(classes, pf_names_at(&column->categories, i), &shared[i], error);
    for (size_t row = 0; status == PINFEED_OK && row < column->values.count; row++) {
        int64_t code = integer_at(&column->values, row);
        codes[row] = code < 0 ? -1 : shared[code];
    }
    free(shared);
    return status;
}

pinfeed_status pf_series_encode(pf_series *column, pf_names *classes, pinfeed_error *error) {
    int64_t *codes = calloc(column->values.count + 1, sizeof *codes);
    if (!codes)
        return PF_NO_MEMORY(error);
    pinfeed_status status = column->is_categorical
                                ? encode_categories(column, classes, codes, error)
                                : encode_strings(column, classes, codes, error);
    replace_values(column, codes, PINFEED_INT64);
    return status;
}

pinfeed_status pf_series_apply_mask(pf_series *column, pinfeed_error *error) {
    const pf_vector *values = &column->values;
    size_t row = 0;
    while (row < column->mask.count && !is_missing(column, row))
        row++;
    if (row == column->mask.count)
        return PINFEED_OK;
    if (pf_dtype_is_complex(values->type.dtype))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it is complex, with missing values");
    double *numbers = calloc(values->count + 1, sizeof *numbers);
    if (!numbers)
        return PF_NO_MEMORY(error);
    for (row = 0; row < values->count; row++) {
        numbers[row] =
            is_missing(column, row) ? NAN : pf_load_real(values->numbers, values->type.dtype, row);
        if (holds_integers(values) && fabs(numbers[row]) >= 0x1p53) {
            free(numbers);
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "row %zu: missing values make the column float64, which cannot hold "
                           "this integer exactly; fill them in",
                           row);
        }
    }
    replace_values(column, numbers, PINFEED_FLOAT64);
    return PINFEED_OK;
}

/* The index's name is first in `names` afterwards, if the frame has one. */
static pinfeed_status name_index(pf_anndata *file, const char *frame, pf_names *names,
                                 pinfeed_error *error) {
    pf_node node;
    PF_TRY(pf_anndata_find(file, frame, &node, error));
    if (!node.is_group)
        return pf_anndata_children(file, frame, names, error);
    PF_TRY(pf_anndata_attribute_strings(file, frame, "_index", names, error));
    return pf_names_add(names, "_index", SIZE_MAX, error);
}

pinfeed_status pf_frame_columns(pf_anndata *file, const char *frame, pf_names *columns,
                                pinfeed_error *error) {
    pf_names children = {0}, index = {0};
    pinfeed_status status = pf_anndata_children(file, frame, &children, error);
    if (status == PINFEED_END)
        status = pf_anndata_attribute_strings(file, frame, "column-order", &children, error);
    if (status == PINFEED_OK)
        status = name_index(file, frame, &index, error);
    for (size_t i = 0; status == PINFEED_OK && i < children.count; i++) {
        const char *name = pf_names_at(&children, i);
        if (strcmp(name, "__categories") != 0 && strcmp(name, pf_names_at(&index, 0)) != 0)
            status = pf_names_add(columns, name, SIZE_MAX, error);
    }
    pf_names_free(&children);
    pf_names_free(&index);
    return status;
}

static pinfeed_status take_labels(pf_series *column, pf_names *labels, pinfeed_error *error) {
    if (!column->is_categorical)
        return take_as_names(&column->values, labels, error);
    for (size_t row = 0; row < column->values.count; row++) {
        int64_t code = integer_at(&column->values, row);
        PF_TRY(pf_names_add(labels, code < 0 ? "" : pf_names_at(&column->categories, code),
                            SIZE_MAX, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_frame_labels(pf_anndata *file, const char *frame, const char *name,
                               pf_names *labels, pinfeed_error *error) {
    pf_series column = {0};
    pinfeed_status status = pf_frame_column(file, frame, name, &column, error);
    if (status == PINFEED_OK)
        status = take_labels(&column, labels, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", name);
    pf_series_free(&column);
    return status;
}

pinfeed_status pf_frame_index(pf_anndata *file, const char *frame, pf_names *labels, bool *exists,
                              pinfeed_error *error) {
    pf_names names = {0};
    pf_series column = {0};
    pinfeed_status status = name_index(file, frame, &names, error);
    if (status == PINFEED_OK && names.count)
        status = load_column(file, frame, pf_names_at(&names, 0), &column, error);
    *exists = column.values.type.size != 0;
    if (status == PINFEED_OK && *exists)
        status = take_labels(&column, labels, error);
    pf_series_free(&column);
    pf_names_free(&names);
    return status;
}
