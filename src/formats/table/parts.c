#include "formats/table/parts.h"

#include "base/progress.h"
#include "base/util.h"
#include "formats/file_role.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static pinfeed_status add_groups(pf_table_parts *parts, const pinfeed_table *table,
                                 const char *name, pinfeed_error *error) {
    if (!table->schema || !table->load || (table->group_count && !table->group_rows))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s needs a schema, its groups' rows and load()", name);
    if (!parts->starts.size && !pf_bytes_append(&parts->starts, &parts->rows, sizeof parts->rows))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < table->group_count; i++, parts->group_count++) {
        if (table->group_rows[i] < 0 ||
            __builtin_add_overflow(parts->rows, table->group_rows[i], &parts->rows))
            return PF_FAIL(error, PINFEED_ERROR_DATA, "%s claims a group of %" PRId64 " rows", name,
                           table->group_rows[i]);
        if (!pf_bytes_append(&parts->starts, &parts->rows, sizeof parts->rows))
            return PF_NO_MEMORY(error);
    }
    return PINFEED_OK;
}

pinfeed_status pf_parts_add(pf_table_parts *parts, const pinfeed_table *table, const char *name,
                            pf_storage *storage, pf_file *file, pinfeed_error *error) {
    pf_table_part part = {*table, strdup(name), storage, file, .first_group = parts->group_count};
    if (!part.name || !pf_bytes_append(&parts->parts, &part, sizeof part)) {
        free(part.name);
        if (table->destroy)
            table->destroy(table->user);
        return PF_NO_MEMORY(error);
    }
    pf_storage_retain(storage);
    pf_file_retain(file);
    return add_groups(parts, table, name, error);
}

static void free_selection(pf_selection *selection) {
    if (selection)
        free(selection->tops);
    free(selection);
}

static void drop_selections(pf_table_parts *parts) {
    for (size_t at = pf_part_count(parts); at--;) {
        pf_table_part *part = pf_part_at(parts, at);
        if (!at || part->selection != part[-1].selection)
            free_selection(part->selection);
        part->selection = NULL;
    }
}

void pf_parts_end(pf_table_parts *parts) {
    drop_selections(parts);
    for (size_t at = 0; at < pf_part_count(parts); at++) {
        pf_table_part *part = pf_part_at(parts, at);
        if (part->table.destroy)
            part->table.destroy(part->table.user);
        pf_file_release(part->file);
        pf_storage_release(part->storage);
        free(part->name);
    }
    free(parts->parts.data);
    free(parts->starts.data);
}

/* Both searches find the last that begins in time, and so pass over the empty ones. */
size_t pf_group_of_row(const pf_table_parts *parts, int64_t row) {
    size_t last = 0;
    for (size_t count = parts->group_count; count > 1; count -= count / 2)
        last += pf_group_start(parts, last + count / 2) <= row ? count / 2 : 0;
    return last;
}

const pf_table_part *pf_part_of_group(const pf_table_parts *parts, size_t group) {
    const pf_table_part *last = pf_part_at(parts, 0);
    for (size_t count = pf_part_count(parts); count > 1; count -= count / 2)
        last += last[count / 2].first_group <= group ? count / 2 : 0;
    return last;
}

static bool same_note(const pf_schema *schema, const pf_table_part *first, const char *topic,
                      const char *column) {
    pf_encoded own = pf_schema_note(schema->arrow, topic, column);
    pf_encoded other = pf_schema_note(first->table.schema, topic, column);
    return own.size == other.size && (!own.size || !memcmp(own.bytes, other.bytes, own.size));
}

static pinfeed_status find_place(pf_schema *schema, const pf_table_column *column,
                                 const pf_table_part *first, pf_column_place *place,
                                 pinfeed_error *error) {
    int64_t at;
    PF_TRY(pf_names_find(&schema->names, column->name, &at, error));
    const pf_schema_column *found = at < 0 ? NULL : pf_schema_at(schema, (size_t)at);
    const char *difference =
        !found ? "is missing"
        : found->refusal || memcmp(&found->type, &column->stored, sizeof found->type) != 0
            ? "has another type"
        : !same_note(schema, first, "classes", column->name) ? "has other classes"
        : !same_note(schema, first, "shape", column->name)   ? "has another shape"
                                                             : NULL;
    if (difference)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "column '%s' %s, unlike in %s; write the files alike, or leave it out of "
                       "`columns`",
                       column->name, difference, first->name);
    *place = (pf_column_place){found->route, found->path_route};
    place->path_route.top = place->route.top;
    return PINFEED_OK;
}

static bool is_placed(const pf_column_place *place) {
    return place->route.length || place->path_route.length;
}

/* From the numbers of the table's columns to those of a load's. */
static pinfeed_status number_loaded(pf_selection *selection, size_t table_columns,
                                    pinfeed_error *error) {
    uint32_t *numbers = calloc(table_columns + 1, sizeof *numbers);
    if (!numbers)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < selection->count; i++)
        numbers[selection->places[i].route.top] |= is_placed(&selection->places[i]);
    for (size_t top = 0; top < table_columns; top++)
        if (numbers[top]) {
            numbers[top] = (uint32_t)selection->top_count;
            selection->tops[selection->top_count++] = top;
        }
    for (pf_column_place *place = selection->places; place < selection->places + selection->count;
         place++)
        place->route.top = place->path_route.top = is_placed(place) ? numbers[place->route.top] : 0;
    free(numbers);
    return PINFEED_OK;
}

static pinfeed_status select_in(pf_table_part *part, const pf_table_part *first,
                                const pf_table_columns *columns, pf_column_test *wanted,
                                pinfeed_error *error) {
    pf_selection *selection = part->selection =
        calloc(1, sizeof *selection + columns->count * sizeof *selection->places);
    if (!selection || !(selection->tops = calloc(columns->count + 1, sizeof *selection->tops)))
        return PF_NO_MEMORY(error);
    selection->count = columns->count;
    pf_schema schema;
    pinfeed_status status = pf_schema_read(&schema, part->table.schema, error);
    for (size_t i = 0; i < columns->count && status == PINFEED_OK; i++)
        if (!wanted || wanted(&columns->at[i]))
            status = find_place(&schema, &columns->at[i], first, &selection->places[i], error);
    pf_schema_end(&schema);
    PF_TRY(status);
    return number_loaded(selection, (size_t)PF_MAX(part->table.schema->n_children, 0), error);
}

static bool same_selection(const pf_selection *a, const pf_selection *b) {
    return !memcmp(a->places, b->places, a->count * sizeof *a->places) &&
           !memcmp(a->tops, b->tops, a->count * sizeof *a->tops);
}

pinfeed_status pf_parts_select(pf_table_parts *parts, const pf_table_columns *columns,
                               pf_column_test *wanted, pinfeed_error *error) {
    drop_selections(parts);
    for (size_t at = 0; at < pf_part_count(parts); at++) {
        pf_table_part *part = pf_part_at(parts, at);
        if (select_in(part, pf_part_at(parts, 0), columns, wanted, error) != PINFEED_OK) {
            pf_error_prefix(error, "%s", part->name);
            return error->status;
        }
        if (at && same_selection(part->selection, part[-1].selection)) {
            free_selection(part->selection);
            part->selection = part[-1].selection;
        }
    }
    return PINFEED_OK;
}

void pf_release_group(struct ArrowArray *array) {
    if (array->release)
        array->release(array);
    array->release = NULL;
}

static pinfeed_status check_group(const pf_selection *selection, const struct ArrowArray *array,
                                  int64_t rows, pinfeed_error *error) {
    if (!array->release || array->length != rows ||
        array->n_children != (int64_t)selection->top_count)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it has %" PRId64 " rows of %" PRId64 " columns, and not the %" PRId64
                       " of %zu that were announced",
                       array->length, array->n_children, rows, selection->top_count);
    for (size_t i = 0; i < selection->count; i++)
        if (is_placed(&selection->places[i]))
            PF_TRY(pf_check_arrays(array, &selection->places[i], error));
    return PINFEED_OK;
}

pinfeed_status pf_load_group(const pf_table_parts *parts, size_t group, bool brief,
                             pinfeed_group_load *load, pinfeed_error *error) {
    const pf_table_part *part = pf_part_of_group(parts, group);
    const pf_selection *selection = part->selection;
    size_t own = group - part->first_group;
    *load = (pinfeed_group_load){own, selection->tops, selection->top_count, .brief = brief};
    PF_TRY(pf_progress_check(error));
    pinfeed_status status =
        pf_callback_status(part->table.load(part->table.user, load, pf_cleared(error)), error);
    if (status == PINFEED_OK)
        status = check_group(selection, &load->array, pf_group_rows(parts, group), error);
    if (status != PINFEED_OK) {
        pf_release_group(&load->array);
        pf_error_prefix(error, "%s, the group from row %" PRId64, part->name,
                        pf_group_start(parts, group) - pf_group_start(parts, part->first_group));
    }
    return status;
}

pinfeed_status pf_blame_cell(const pf_table_parts *parts, const pf_table_column *column,
                             int64_t row, pinfeed_status status, pinfeed_error *error) {
    if (status < 0) {
        const pf_table_part *part = pf_part_of_group(parts, pf_group_of_row(parts, row));
        pf_error_prefix(error, "%s, column '%s', row %" PRId64, part->name, column->name,
                        row - pf_group_start(parts, part->first_group));
    }
    return status;
}

pinfeed_status pf_load_named_file(const pf_table_part *part, pf_table_cell cell, size_t most,
                                  pf_bytes *room, pf_encoded *content, pinfeed_error *error) {
    char path[PATH_MAX];
    size_t folder = part->file ? (size_t)(pf_own_name(part->name) - part->name) : 0;
    if (folder + cell.size >= sizeof path || memchr(cell.bytes, 0, cell.size))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has no bytes, and its path is none");
    *(char *)mempcpy(mempcpy(path, part->name, folder), cell.bytes, cell.size) = '\0';
    /* Beside the table, or else from the working folder, which is where `datasets` looks. */
    const char *own = path + folder;
    pinfeed_status status = PINFEED_ERROR_DATA;
    if (folder && !pf_storage_is_absolute(part->storage, own))
        status = pf_storage_load(part->storage, path, most, room, content, error);
    if (status == PINFEED_ERROR_DATA)
        status = pf_storage_load(part->storage, own, most, room, content, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "it has no bytes, and %s cannot be read", own);
    return status;
}
