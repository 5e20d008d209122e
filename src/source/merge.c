#include "source/merge.h"

#include "base/dtype.h"
#include "base/util.h"
#include "source/fields.h"

#include <string.h>

static bool same_names(const char *const *a, const char *const *b, size_t count) {
    for (size_t i = 0; a != b && i < count; i++)
        if (strcmp(a[i], b[i]) != 0)
            return false;
    return true;
}

static bool is_code(const pinfeed_field *field) {
    return field->dtype == PINFEED_INT64 && field->ndim == 0;
}

bool pf_classes_clash(const pinfeed_field *a, const pinfeed_field *b) {
    return a->class_count && b->class_count &&
           (a->class_count != b->class_count ||
            !same_names(a->class_names, b->class_names, a->class_count));
}

void pf_append_part_label(pinfeed_error *error, const char *const *labels, size_t part) {
    if (labels)
        pf_error_append(error, "%s", labels[part]);
    else
        pf_error_append(error, "source %zu", part);
}

static void append_field(pinfeed_error *error, const pinfeed_field *field) {
    static const char *const kinds[] = {"", "mixed-size ", "sparse ", "variable-length "};
    pf_error_append(error, " has %s%s rows of shape %s", kinds[field->kind],
                    pinfeed_dtype_name(field->dtype),
                    pf_shape_text(field->shape, field->ndim).text);
}

static bool same_layout(const pinfeed_field *a, const pinfeed_field *b) {
    if (a->kind != b->kind || a->dtype != b->dtype || a->ndim != b->ndim)
        return false;
    for (uint32_t axis = pf_varying_axes(a); axis < a->ndim; axis++)
        if (a->shape[axis] != b->shape[axis])
            return false;
    return true;
}

static pinfeed_status match_sound(const pinfeed_field *merged, const pinfeed_field *own,
                                  const char *const *labels, size_t part, pinfeed_error *error) {
    bool of_rates = merged->sample_rate != own->sample_rate;
    if (!of_rates && merged->shape[1] == own->shape[1])
        return PINFEED_OK;
    pf_error_set(error, PINFEED_ERROR_DATA, "the sounds of '%s' have mixed %s (", own->name,
                 of_rates ? "sample rates" : "numbers of channels");
    pf_append_part_label(error, labels, 0);
    pf_error_append(error, ": %u; ", of_rates ? merged->sample_rate : (uint32_t)merged->shape[1]);
    pf_append_part_label(error, labels, part);
    pf_error_append(error, ": %u); give them all %s",
                    of_rates ? own->sample_rate : (uint32_t)own->shape[1],
                    of_rates ? "one `sample_rate`" : "`mono`");
    return PINFEED_ERROR_DATA;
}

pinfeed_status pf_merge_field(pinfeed_field *merged, const pinfeed_field *own,
                              const char *const *labels, size_t part, pinfeed_error *error) {
    if (merged->sample_rate && own->sample_rate)
        PF_TRY(match_sound(merged, own, labels, part, error));
    if (!same_layout(merged, own)) {
        pf_error_set(error, PINFEED_ERROR_DATA, "cannot concatenate field '%s': ", own->name);
        pf_append_part_label(error, labels, 0);
        append_field(error, merged);
        pf_error_append(error, ", but ");
        pf_append_part_label(error, labels, part);
        append_field(error, own);
        pf_error_append(error, "; give them one dtype and shape, or name them as separate fields, "
                               "as in x=PATH y=PATH");
        return PINFEED_ERROR_DATA;
    }
    bool columns_clash =
        merged->column_names && own->column_names && own->ndim &&
        !same_names(merged->column_names, own->column_names, (size_t)own->shape[own->ndim - 1]);
    if (columns_clash || (pf_classes_clash(merged, own) && !is_code(own))) {
        pf_error_set(error, PINFEED_ERROR_DATA, "cannot concatenate field '%s': ", own->name);
        pf_append_part_label(error, labels, part);
        pf_error_append(error,
                        " has other %s names than the inputs before it; give them the same "
                        "names, in the same order",
                        columns_clash ? "column" : "class");
        return PINFEED_ERROR_DATA;
    }
    for (uint32_t axis = 0; axis < pf_varying_axes(own); axis++)
        merged->shape[axis] = PF_MAX(merged->shape[axis], own->shape[axis]);
    merged->max_stored_values = PF_MAX(merged->max_stored_values, own->max_stored_values);
    merged->sample_rate = PF_MAX(merged->sample_rate, own->sample_rate);
    if (!merged->column_names)
        merged->column_names = own->column_names;
    if (!merged->class_count) {
        merged->class_names = own->class_names;
        merged->class_count = own->class_count;
    }
    return PINFEED_OK;
}
