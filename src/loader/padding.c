#include "loader/padding.h"

#include "base/dtype.h"
#include "base/sized.h"
#include "source/fields.h"

/* NULL stands for the main field, and a stored name for all of its views. */
static bool is_named(const pinfeed_source *source, size_t field, const char *name) {
    name = name ? name : pf_stored_name(&source->fields[pf_main_field(source)]);
    return !strcmp(name, source->fields[field].name) ||
           !strcmp(name, pf_stored_name(&source->fields[field]));
}

pinfeed_status pf_check_pad_values(const pinfeed_source *source,
                                   const pinfeed_loader_options *options, pinfeed_error *error) {
    size_t field;
    for (size_t i = 0; i < options->pad_value_count; i++) {
        const char *name = options->pad_values[i].field;
        if (name && pf_find_stored_field(source, name, &field, error) != PINFEED_OK) {
            pf_error_prefix(error, "`pad`");
            return PINFEED_ERROR_DATA;
        }
    }
    return PINFEED_OK;
}

/* Tokens, their labels and their mask must keep one shape, and a second text's tokens want the same
 * few widths. */
static bool go_together(const pinfeed_field *a, const pinfeed_field *b) {
    return a->kind == PINFEED_FIELD_SEQUENCE && b->kind == PINFEED_FIELD_SEQUENCE &&
           (a->shape[0] == b->shape[0] ||
            (pf_dtype_is_integer(a->dtype) && pf_dtype_is_integer(b->dtype))) &&
           a->role != PINFEED_ROLE_TEXT && b->role != PINFEED_ROLE_TEXT;
}

static pinfeed_status share_divisor(const pinfeed_source *source, size_t field,
                                    const pinfeed_loader_options *options, uint32_t *divisor,
                                    pinfeed_error *error) {
    for (size_t i = 0; i < options->transform_count && !*divisor; i++) {
        pinfeed_transform other;
        PF_TRY(pf_sized_import(&other, sizeof other, pf_sized_at(options->transforms, i),
                               "pinfeed_transform", error));
        for (size_t at = 0; other.pad_divisor && at < source->field_count; at++)
            if (go_together(&source->fields[at], &source->fields[field]) &&
                is_named(source, at, other.field))
                *divisor = other.pad_divisor;
    }
    return PINFEED_OK;
}

pinfeed_status pf_create_padded_plan(const pinfeed_source *source, size_t field,
                                     pinfeed_transform transform,
                                     const pinfeed_loader_options *options, pf_plan **out,
                                     pinfeed_error *error) {
    pinfeed_field padded = pf_with_default_padding(source, field);
    PF_TRY(share_divisor(source, field, options, &transform.pad_divisor, error));
    PF_TRY(pf_plan_create(&padded, &transform, out, error));
    for (size_t i = 0; i < options->pad_value_count; i++)
        if (is_named(source, field, options->pad_values[i].field) &&
            pf_plan_set_pad_value(*out, options->pad_values[i].value, error) != PINFEED_OK) {
            pf_error_prefix(error, "field \"%s\"", padded.name);
            return PINFEED_ERROR_DATA;
        }
    return PINFEED_OK;
}
