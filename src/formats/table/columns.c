#include "formats/table/columns.h"

#include "base/dtype.h"
#include "base/util.h"
#include "codec/sound/codec.h"
#include "source/source.h"

#include <stdio.h>
#include <stdlib.h>

static pinfeed_status leave_out(pf_table_columns *columns, const char *name, const char *why,
                                pinfeed_error *error) {
    if (columns->are_named)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "column '%s' can be no field, since it has %s; convert it, or leave it out "
                       "of `columns`",
                       name, why);
    char entry[256];
    snprintf(entry, sizeof entry, "%.100s (%s)", name, why);
    return pf_names_add(&columns->refused, entry, SIZE_MAX, error);
}

pinfeed_status pf_columns_refuse(pf_table_columns *columns, pf_table_column *column,
                                 const char *why, pinfeed_error *error) {
    column->is_unfit = true;
    return leave_out(columns, column->name, why, error);
}

/* Each name ends with a NUL. */
static pinfeed_status take_classes(pf_table_column *column, pf_encoded note, pinfeed_error *error) {
    for (size_t at = 0; at < note.size;
         at += strnlen((const char *)note.bytes + at, note.size - at) + 1)
        PF_TRY(
            pf_names_add(&column->classes, (const char *)note.bytes + at, note.size - at, error));
    return PINFEED_OK;
}

/* Lengths with commas between them: one for each level of lists, or the axes of one fixed list. */
static pinfeed_status take_shape(pf_table_column *column, pf_encoded note, pinfeed_error *error) {
    pf_column_type *type = &column->type;
    uint32_t axes = 1;
    size_t count = 0;
    bool fits = true;
    for (size_t at = 0; at < note.size && fits; at++) {
        unsigned digit = note.bytes[at] - (unsigned)'0';
        int64_t *length = &column->shape[axes - 1];
        fits = note.bytes[at] == ',' ? ++axes <= PF_MOST_LEVELS
                                     : digit < 10 && (*length = *length * 10 + digit) <= INT32_MAX;
    }
    fits = fits && pf_shape_bytes(PINFEED_UINT8, column->shape, axes, &count) && count;
    if (fits && type->levels == 1 && type->lengths[0] == (int64_t)count) {
        column->axes = axes;
        return PINFEED_OK;
    }
    for (uint32_t level = 0; fits && level < axes; level++) {
        fits = axes == type->levels &&
               (type->lengths[level] == PF_VARIES || type->lengths[level] == column->shape[level]);
        type->lengths[level] = column->shape[level];
    }
    return fits ? PINFEED_OK
                : PF_FAIL(error, PINFEED_ERROR_DATA,
                          "its metadata gives column '%s' a shape that its lists cannot have",
                          column->name);
}

static pinfeed_status take_media_notes(pf_table_column *column, const struct ArrowSchema *schema,
                                       pinfeed_error *error) {
    pf_encoded unmet = pf_schema_note(schema, "unmet", column->name);
    if (unmet.size)
        memcpy(column->unmet, unmet.bytes, PF_MIN(unmet.size, sizeof column->unmet - 1));
    column->is_mono = pf_schema_note(schema, "mono", column->name).size;
    pf_encoded rate = pf_schema_note(schema, "sample_rate", column->name);
    for (size_t at = 0; at < rate.size; at++) {
        unsigned digit = rate.bytes[at] - (unsigned)'0';
        if (digit > 9 ||
            (column->sample_rate = column->sample_rate * 10 + digit) > PF_MAX_SAMPLE_RATE)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "its metadata gives column '%s' a sample rate that no sound can have",
                           column->name);
    }
    return PINFEED_OK;
}

static pinfeed_status take_notes(pf_table_column *column, const struct ArrowSchema *schema,
                                 pinfeed_error *error) {
    pf_column_type *type = &column->type;
    pf_encoded media = pf_schema_note(schema, "media", column->name);
    if (type->content >= PF_CONTENT_BYTES && PF_STARTS_WITH(media.bytes, media.size, "image"))
        type->content = PF_CONTENT_IMAGES;
    if (type->content >= PF_CONTENT_BYTES && PF_STARTS_WITH(media.bytes, media.size, "sound"))
        type->content = PF_CONTENT_SOUNDS;
    if (type->content >= PF_CONTENT_BYTES)
        PF_TRY(take_media_notes(column, schema, error));
    if (type->content == PF_CONTENT_NUMBERS && pf_dtype_is_integer(type->dtype))
        PF_TRY(take_classes(column, pf_schema_note(schema, "classes", column->name), error));
    pf_encoded shape = pf_schema_note(schema, "shape", column->name);
    return shape.size ? take_shape(column, shape, error) : PINFEED_OK;
}

static pinfeed_status take(pf_table_columns *columns, const pf_schema *schema, size_t at,
                           pinfeed_error *error) {
    const pf_schema_column *found = pf_schema_at(schema, at);
    const char *name = pf_names_at(&schema->names, at);
    if (found->refusal)
        return leave_out(columns, name, found->refusal, error);
    if (found->type.content == PF_CONTENT_TIMES && !columns->are_named)
        return leave_out(columns, name, "times, which it gives as integers if it is named", error);
    for (size_t i = 0; columns->are_named && i < columns->count; i++)
        if (columns->at[i].name && !strcmp(columns->at[i].name, name))
            return PINFEED_OK;
    pf_table_column *column = &columns->at[columns->count++];
    column->stored = column->type = found->type;
    column->name = strdup(name);
    return column->name ? take_notes(column, schema->arrow, error) : PF_NO_MEMORY(error);
}

static pinfeed_status take_named(pf_table_columns *columns, const pf_schema *schema,
                                 const char *name, pinfeed_error *error) {
    size_t count = schema->names.count, length = strlen(name), members = 0;
    for (size_t at = 0; at < count; at++)
        if (!strcmp(pf_names_at(&schema->names, at), name))
            return take(columns, schema, at, error);
    for (size_t at = 0; at < count; at++) {
        const char *other = pf_names_at(&schema->names, at);
        if (!strncmp(other, name, length) && other[length] == '.' && ++members)
            PF_TRY(take(columns, schema, at, error));
    }
    if (members)
        return PINFEED_OK;
    if (name[0] == ' ') /* as in "a, b" */
        return take_named(columns, schema, name + strspn(name, " "), error);
    pf_error_set(error, PINFEED_ERROR_DATA, "it has no column '%s'; its columns are ", name);
    pf_names_append_to_error(&schema->names, error);
    return PINFEED_ERROR_DATA;
}

pinfeed_status pf_columns_choose(pf_table_columns *columns, const pf_schema *schema,
                                 const char *const *names, size_t count, pinfeed_error *error) {
    if (!(columns->at = calloc(schema->names.count + 1, sizeof *columns->at)))
        return PF_NO_MEMORY(error);
    columns->are_named = count;
    for (size_t i = 0; i < count; i++)
        PF_TRY(take_named(columns, schema, names[i], error));
    for (size_t at = 0; !count && at < schema->names.count; at++)
        PF_TRY(take(columns, schema, at, error));
    return PINFEED_OK;
}

static void end_column(pf_table_column *column) {
    free(column->name);
    free(column->field_name);
    pf_names_free(&column->classes);
    free(column->class_names);
    free(column->fill_text);
    free(column->lengths);
}

void pf_columns_end(pf_table_columns *columns) {
    for (size_t i = 0; i < columns->count; i++)
        end_column(&columns->at[i]);
    free(columns->at);
    pf_names_free(&columns->refused);
}

static pinfeed_status describe(pf_table_column *column, pinfeed_field *field,
                               pinfeed_error *error) {
    const pf_column_type *type = &column->type;
    *field = PINFEED_FIELD(.name = column->field_name ? column->field_name : column->name);
    if (pf_holds_media(column)) {
        field->kind =
            type->content == PF_CONTENT_IMAGES ? PF_FIELD_ENCODED : PF_FIELD_ENCODED_SOUND;
        if (type->content == PF_CONTENT_SOUNDS) { /* the defaults of its stage */
            field->sample_rate = column->sample_rate;
            field->shape[1] = column->is_mono;
        }
        return PINFEED_OK;
    }
    field->dtype = type->dtype;
    field->role = type->content == PF_CONTENT_TEXT ? PINFEED_ROLE_TEXT : PINFEED_ROLE_NONE;
    field->ndim = column->axes ? column->axes : type->levels;
    memcpy(field->shape, column->axes ? column->shape : type->lengths,
           field->ndim * sizeof *field->shape);
    if (type->value_width)
        field->shape[field->ndim++] = type->value_width;
    if (pf_is_sequence(column)) {
        field->kind = PINFEED_FIELD_SEQUENCE;
        field->ndim = PF_MAX(field->ndim, 1);
        field->shape[0] = PF_MAX(column->longest, 1);
    }
    size_t bytes;
    if (!pf_shape_bytes(field->dtype, field->shape, field->ndim, &bytes) || bytes > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "rows of column '%s' are too large, with the shape %s", column->name,
                       pf_shape_text(field->shape, field->ndim).text);
    field->class_count = column->classes.count;
    if (field->class_count &&
        !(field->class_names = column->class_names = pf_names_pointers(&column->classes)))
        return PF_NO_MEMORY(error);
    return PINFEED_OK;
}

static bool has_column(const pf_table_columns *columns, const char *name) {
    for (size_t i = 0; i < columns->count; i++)
        if (!strcmp(columns->at[i].name, name))
            return true;
    return false;
}

/* What the loader's own field of that name holds, or NULL if it has none. */
static const char *reserved_for(const pf_table_columns *columns, const char *name) {
    if (!strcmp(name, "index"))
        return "sample numbers";
    const char *end = strrchr(name, '_');
    bool is_length = end && !strcmp(end, "_length"), is_size = end && !strcmp(end, "_size");
    for (size_t i = 0; (is_length || is_size) && i < columns->count; i++) {
        const pf_table_column *other = &columns->at[i];
        if (strlen(other->name) != (size_t)(end - name) ||
            strncmp(other->name, name, (size_t)(end - name)) != 0)
            continue;
        if (is_length && (pf_is_sequence(other) || other->type.content == PF_CONTENT_SOUNDS))
            return "lengths";
        if (is_size && other->type.content == PF_CONTENT_IMAGES)
            return "sizes of images";
    }
    return NULL;
}

static pinfeed_status rename_reserved(pf_table_columns *columns, const char *table,
                                      pf_warnings *warnings, pinfeed_error *error) {
    pinfeed_error notice = {0};
    for (pf_table_column *column = columns->at; column < columns->at + columns->count; column++) {
        const char *use = reserved_for(columns, column->name);
        if (!use)
            continue;
        size_t length = strlen(column->name);
        if (!(column->field_name = calloc(length + columns->count + 1, 1)))
            return PF_NO_MEMORY(error);
        memcpy(column->field_name, column->name, length);
        while (has_column(columns, column->field_name))
            column->field_name[length++] = '_';
        pf_error_append(&notice,
                        "%scolumn '%s' is renamed '%s', since batches have that name for %s",
                        notice.message[0] ? "; " : "", column->name, column->field_name, use);
    }
    return notice.message[0] ? pf_warn(warnings, error, "%s: the %s", table, notice.message)
                             : PINFEED_OK;
}

static pinfeed_status drop_unfit(pf_table_columns *columns, const char *table,
                                 pf_warnings *warnings, pinfeed_error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->at[i].is_unfit)
            end_column(&columns->at[i]);
        else
            columns->at[kept++] = columns->at[i];
    columns->count = kept;
    pinfeed_error list = {0};
    pf_names_append_to_error(&columns->refused, &list);
    if (!kept)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s has no column that can be a field; it has %s",
                       table, list.message);
    if (!columns->refused.count)
        return PINFEED_OK;
    return pf_warn(
        warnings, error,
        "%s: columns that can be no fields are left out: %s; choose others with `columns`", table,
        list.message);
}

static pinfeed_status warn_of_unmet(const pf_table_columns *columns, const char *table,
                                    pf_warnings *warnings, pinfeed_error *error) {
    pinfeed_error list = {0};
    for (const pf_table_column *at = columns->at; at < columns->at + columns->count; at++)
        if (at->unmet[0])
            pf_error_append(&list, "%s%s of column '%s'", list.message[0] ? ", " : "", at->unmet,
                            at->name);
    if (!list.message[0])
        return PINFEED_OK;
    return pf_warn(warnings, error,
                   "%s: its metadata asks for what is not applied: %s. Images arrive as RGB, and "
                   "sound with its file's channels or as `mono`; convert the batches",
                   table, list.message);
}

pinfeed_status pf_columns_describe(pf_table_columns *columns, const char *field_name,
                                   pinfeed_field *fields, const char *table, pf_warnings *warnings,
                                   pinfeed_error *error) {
    PF_TRY(drop_unfit(columns, table, warnings, error));
    PF_TRY(warn_of_unmet(columns, table, warnings, error));
    if (field_name && columns->count > 1)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s gives %zu columns, so they cannot all be called '%s'; leave that name "
                       "out, or choose one column, as in %s=PATH:%s",
                       table, columns->count, field_name, field_name, columns->at->name);
    if (!field_name)
        PF_TRY(rename_reserved(columns, table, warnings, error));
    else if (!(columns->at->field_name = strdup(field_name)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < columns->count; i++)
        if (describe(&columns->at[i], &fields[i], error) != PINFEED_OK) {
            pf_error_prefix(error, "%s", table);
            return error->status;
        }
    return PINFEED_OK;
}
