/* Makes one field out of its parts in each file. */
#include "base/dtype.h"
#include "base/util.h"
#include "formats/array_tree/cells.h"
#include "formats/array_tree/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Renumbers the codes so that they do not depend on the order of rows or files, as pandas does. */
static pinfeed_status sort_classes(const pf_cells *cells, pf_cell_field *field,
                                   pinfeed_error *error) {
    size_t count = field->labels.count;
    int64_t *renumbered = calloc(count + 1, sizeof *renumbered);
    pinfeed_status status = renumbered ? PINFEED_OK : PF_NO_MEMORY(error);
    qsort(field->names, count, sizeof *field->names, pf_compare_strings);
    for (size_t i = 0; status == PINFEED_OK && i < count; i++) {
        int64_t old;
        status = pf_names_find(&field->labels, field->names[i], &old, error);
        if (status == PINFEED_OK)
            renumbered[old] = (int64_t)i;
    }
    for (size_t i = 0; status == PINFEED_OK && i < cells->file_count; i++) {
        int64_t *codes = (int64_t *)field->parts[i].values.memory;
        for (size_t row = 0; row < field->parts[i].rows; row++)
            codes[row] = codes[row] < 0 ? -1 : renumbered[codes[row]];
    }
    free(renumbered);
    return status;
}

static uint32_t row_shape(const pf_cell_field *field, const pf_matrix *part, int64_t *shape) {
    if (field->genes || part->pointers) {
        shape[0] = (int64_t)(field->genes ? field->genes->width : part->width);
        return 1;
    }
    for (size_t axis = 1; axis < part->values.rank; axis++)
        shape[axis - 1] = (int64_t)part->values.shape[axis];
    return (uint32_t)part->values.rank - 1;
}

static pinfeed_status merge_part(const pf_cell_field *field, const pf_matrix *part,
                                 const char *first_path, pinfeed_field *out, pinfeed_error *error) {
    int64_t shape[PF_COUNT(out->shape)] = {0};
    uint32_t ndim = row_shape(field, part, shape);
    if (ndim != out->ndim || memcmp(shape, out->shape, sizeof shape) != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its rows have the shape %s, but %s in %s",
                       pf_shape_text(shape, ndim).text, pf_shape_text(out->shape, out->ndim).text,
                       first_path);
    pinfeed_dtype dtype = pf_matrix_dtype(part), common = pf_common_dtype(out->dtype, dtype);
    if (!common)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it holds %s, but %s in %s",
                       pinfeed_dtype_name(dtype), pinfeed_dtype_name(out->dtype), first_path);
    out->dtype = common;
    if (part->pointers)
        out->kind = PINFEED_FIELD_CSR;
    int64_t most = part->pointers ? (int64_t)part->longest_row : shape[0];
    out->max_stored_values = PF_MAX(out->max_stored_values, most);
    return PINFEED_OK;
}

static pinfeed_status attach_names(const pf_cells *cells, pf_cell_field *field, pinfeed_field *out,
                                   pinfeed_error *error) {
    const pf_names *names = field->genes ? &field->genes->kept : &field->labels;
    if (!names->count)
        return PINFEED_OK;
    field->names = pf_names_pointers(names);
    if (!field->names)
        return PF_NO_MEMORY(error);
    if (!field->has_classes) {
        out->column_names = field->names;
        return PINFEED_OK;
    }
    out->class_names = field->names;
    out->class_count = names->count;
    return field->keeps_class_order ? PINFEED_OK : sort_classes(cells, field, error);
}

pinfeed_status pf_cells_describe(pf_cells *cells, size_t number, pinfeed_error *error) {
    pf_cell_field *field = &cells->details[number];
    pinfeed_field *out = &cells->fields[number];
    *out = PINFEED_FIELD(.name = field->name, .dtype = pf_matrix_dtype(&field->parts[0]));
    out->ndim = row_shape(field, &field->parts[0], out->shape);
    for (size_t i = 0; i < cells->file_count; i++) {
        pf_matrix *part = &field->parts[i];
        if (field->genes)
            part->places = field->genes->lists[field->genes->list_of_file[i]].places;
        pinfeed_status status = merge_part(field, part, cells->files[0].name, out, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "%s: %s", cells->files[i].name, field->member);
            return status;
        }
    }
    if (out->kind == PINFEED_FIELD_CSR)
        out->dtype = PINFEED_FLOAT32;
    else
        out->max_stored_values = 0;
    return attach_names(cells, field, out, error);
}
