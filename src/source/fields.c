#include "source/fields.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/random.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

pinfeed_status pf_check_field_name(const char *name, pinfeed_error *error) {
    if (!name || !name[0])
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "a field has no name; give it one, like x");
    if (strcmp(name, "index") == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the field name 'index' is reserved for sample numbers; choose another");
    return PINFEED_OK;
}

const char **pf_copy_names(const char *const *names, size_t count) {
    size_t bytes = count * sizeof *names;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(names[i]) + 1;
    const char **copy = malloc(PF_MAX(bytes, 1));
    if (!copy)
        return NULL;
    char *text = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, names[i]) + 1;
    }
    return copy;
}

size_t pf_row_bytes(const pinfeed_field *field, uint32_t height, uint32_t width) {
    size_t bytes = pinfeed_dtype_size(field->dtype);
    uint32_t varying = pf_varying_axes(field);
    for (uint32_t axis = 0; axis < field->ndim; axis++)
        bytes *= axis >= varying ? (size_t)field->shape[axis] : axis ? width : height;
    return bytes;
}

size_t pf_field_bytes(const pinfeed_field *field) {
    return pf_row_bytes(field, (uint32_t)field->shape[0], (uint32_t)field->shape[1]);
}

void pf_put_row(pf_sink *sink, const pinfeed_field *field, uint32_t row, uint32_t height,
                uint32_t width, const void *bytes) {
    if (field->kind == PINFEED_FIELD_DENSE) {
        sink->put(sink, row, bytes);
        return;
    }
    if (field->kind == PINFEED_FIELD_SEQUENCE) {
        pf_items wanted;
        size_t item_bytes = pf_row_bytes(field, 1, 0);
        void *to = pf_open_sequence(sink, row, height, &wanted);
        memcpy(to, (const char *)bytes + wanted.start * item_bytes, wanted.count * item_bytes);
    } else {
        memcpy(sink->open(sink, row, height, width), bytes, pf_row_bytes(field, height, width));
    }
    sink->close(sink, row);
}

void pf_put_zeros(pf_sink *sink, const pinfeed_field *field, uint32_t row) {
    uint32_t side = field->kind != PINFEED_FIELD_SEQUENCE;
    memset(sink->open(sink, row, side, side), 0, pf_row_bytes(field, side, side));
    sink->close(sink, row);
    if (sink->trail)
        sink->trail->is_skipped = true;
}

uint64_t pf_hash_field(uint64_t hash, const pinfeed_field *field) {
    hash = pf_derive(pf_derive(hash, field->kind), field->dtype);
    return pf_hash_bytes(hash, field->shape, field->ndim * sizeof *field->shape);
}

size_t pf_field_position(const pinfeed_source *source, const char *name) {
    size_t at = 0;
    while (at < source->field_count && strcmp(source->fields[at].name, name) != 0)
        at++;
    return at;
}

const pinfeed_field *pinfeed_source_find_field(const pinfeed_source *source, const char *name) {
    return source && name ? pinfeed_source_field(source, pf_field_position(source, name)) : NULL;
}

pinfeed_status pf_find_field(const pinfeed_source *source, const char *name, size_t *index,
                             pinfeed_error *error) {
    *index = pf_field_position(source, name);
    if (*index < source->field_count)
        return PINFEED_OK;
    pf_error_set(error, PINFEED_ERROR_DATA, "there is no field \"%s\"; the data has", name);
    for (size_t i = 0; i < source->field_count; i++)
        pf_error_append(error, "%s \"%s\"", i ? "," : "", source->fields[i].name);
    return PINFEED_ERROR_DATA;
}

pinfeed_status pf_find_stored_field(const pinfeed_source *source, const char *name, size_t *index,
                                    pinfeed_error *error) {
    for (*index = 0; *index < source->field_count; ++*index)
        if (!strcmp(pf_stored_name(&source->fields[*index]), name))
            return PINFEED_OK;
    return pf_find_field(source, name, index, error);
}

size_t pf_count_views(const pinfeed_source *source, size_t field) {
    const char *name = source->fields[field].view_of;
    size_t end = field + 1;
    while (name && end < source->field_count && !strcmp(name, pf_stored_name(&source->fields[end])))
        end++;
    return end - field;
}

pinfeed_role pf_role_of(const pinfeed_settings *settings, const char *name) {
    for (pinfeed_role role = PINFEED_ROLE_MASK; role <= PINFEED_ROLE_BOXES; role++) {
        size_t count;
        const char *const *names =
            pinfeed_settings_texts(settings, role == PINFEED_ROLE_MASK ? "masks" : "boxes", &count);
        for (size_t i = 0; i < count; i++)
            if (!strcmp(names[i], name))
                return role;
    }
    return PINFEED_ROLE_NONE;
}

/* To release 1.0, which has no sequences, input_ids is a name like any other. */
static bool has_usual_name(const pinfeed_field *field, const char *name) {
    return !strcmp(pf_stored_name(field), name) &&
           (field->kind == PINFEED_FIELD_SEQUENCE || strcmp(name, "input_ids") != 0);
}

size_t pf_main_field(const pinfeed_source *source) {
    static const char *const usual[] = {"image", "X", "x", "input_ids", NULL};
    for (size_t i = 0; i < PF_COUNT(usual); i++)
        for (size_t at = 0; at < source->field_count; at++)
            if (source->fields[at].role <= PINFEED_ROLE_IMAGE &&
                (!usual[i] || has_usual_name(&source->fields[at], usual[i])))
                return at;
    return 0;
}

pinfeed_field pf_with_default_padding(const pinfeed_source *source, size_t index) {
    enum { IGNORED_LABEL = -100 };
    pinfeed_field field = source->fields[index];
    if (field.kind != PINFEED_FIELD_SEQUENCE || !pf_dtype_is_integer(field.dtype) ||
        field.pad_value != 0 || strcmp(field.name, "labels") != 0)
        return field;
    for (size_t i = 0; i < source->field_count; i++)
        if (source->fields[i].role == PINFEED_ROLE_BOXES)
            return field;
    field.pad_value = IGNORED_LABEL;
    if (!field.batch_dtype)
        field.batch_dtype = pf_dtype_is_signed(field.dtype) ? field.dtype : PINFEED_INT64;
    return field;
}

bool pf_same_field_names(const pinfeed_source *a, const pinfeed_source *b) {
    if (a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (strcmp(a->fields[i].name, b->fields[i].name) != 0 &&
            pf_field_position(b, a->fields[i].name) == b->field_count)
            return false;
    return true;
}

void pf_append_field_names(pinfeed_error *error, const pinfeed_source *source) {
    enum { MOST_LISTED = 12 };
    for (size_t i = 0; i < PF_MIN(source->field_count, MOST_LISTED); i++)
        pf_error_append(error, "%s%.60s", i ? ", " : "", source->fields[i].name);
    if (source->field_count > MOST_LISTED)
        pf_error_append(error, " and %zu more", source->field_count - MOST_LISTED);
}
