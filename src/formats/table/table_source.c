#include "formats/table/table_source.h"

#include "base/random.h"
#include "base/util.h"
#include "formats/table/fill.h"
#include "formats/table/groups.h"
#include "formats/table/survey.h"
#include "source/fields.h"

#include <stdlib.h>

/* Saved state depends on these. Few places, since each may cost a group's decoding. */
enum { FINGERPRINT_PLACES = 5, FINGERPRINT_ROWS = 16, FINGERPRINT_CELL_BYTES = 4096 };

typedef struct table_source {
    pinfeed_source base;
    pf_table_parts parts;
    pf_table_columns columns;
    pf_groups *groups;
    size_t *item_bytes; /* for each field: of one step along a sequence */
    uint64_t length_bytes;
    _Atomic uint64_t fingerprint; /* or 0 */
} table_source;

typedef struct table_reader {
    const pf_rows *rows; /* held, or NULL */
    pf_bytes scratch, file;
} table_reader;

static void let_go(table_reader *reader) {
    pf_groups_drop(reader->rows);
    reader->rows = NULL;
}

static void clear_reader(pinfeed_source *source, void *reader) {
    (void)source;
    table_reader *own = reader;
    let_go(own);
    free(own->scratch.data);
    free(own->file.data);
}

static pinfeed_status hold(table_source *self, table_reader *reader, int64_t row, bool needs_group,
                           pf_read_context *context, pinfeed_error *error) {
    const pf_rows *rows = reader->rows;
    if (rows && !needs_group && (uint64_t)(row - rows->first) < (uint64_t)rows->count)
        return PINFEED_OK;
    let_go(reader);
    return pf_groups_hold(self->groups, row, needs_group, context, &reader->rows, error);
}

/* The reader holds the row. */
static pinfeed_status find_cell(table_source *self, table_reader *reader, int64_t row, size_t field,
                                pf_read_context *context, pf_table_cell *cell,
                                pinfeed_error *error) {
    if (reader->rows->slice) {
        if (pf_slice_read(reader->rows->slice, row - reader->rows->first, field, cell))
            return PINFEED_OK;
        PF_TRY(hold(self, reader, row, true, context, error)); /* which knows what is wrong */
    }
    const pf_rows *rows = reader->rows;
    return pf_read_cell(&self->columns.at[field], &rows->part->selection->places[field],
                        &rows->array, row - rows->first, &reader->scratch, cell, error);
}

/* Of a cell that holds its file's bytes. */
static uint64_t version_of_cell(const table_source *self, const pf_table_part *part, size_t field,
                                int64_t row) {
    uint64_t file = part->file ? pf_file_version(part->file) : 0;
    row -= pf_group_start(&self->parts, part->first_group);
    return file ? pf_hash_text(pf_derive(file, (uint64_t)row), self->columns.at[field].name) : 0;
}

static pinfeed_status version_of(pinfeed_source *source, void *reader, size_t field, int64_t row,
                                 uint64_t *version, pinfeed_error *error) {
    (void)reader, (void)error;
    const table_source *self = (const table_source *)source;
    *version = version_of_cell(
        self, pf_part_of_group(&self->parts, pf_group_of_row(&self->parts, row)), field, row);
    return PINFEED_OK;
}

static pinfeed_status read_cell(table_source *self, table_reader *reader, const pf_sample *sample,
                                size_t field, const pf_request *request, pinfeed_error *error) {
    pf_sink *sink = request->sinks[field];
    pf_table_cell cell;
    PF_TRY(find_cell(self, reader, sample->index, field, request->context, &cell, error));
    if (!pf_holds_media(&self->columns.at[field])) {
        pf_put_row(sink, &self->base.fields[field], sample->row,
                   (uint32_t)(cell.size / self->item_bytes[field]), 0, cell.bytes);
        return PINFEED_OK;
    }
    pf_encoded content = {cell.bytes, cell.size, true};
    if (cell.is_path)
        PF_TRY(pf_load_named_file(reader->rows->part, cell, sink->wanted_bytes, &reader->file,
                                  &content, error));
    sink->version =
        cell.is_path ? 0 : version_of_cell(self, reader->rows->part, field, sample->index);
    return sink->put_encoded(sink, sample->row, &content, error);
}

static pinfeed_status read_sample(table_source *self, table_reader *reader, const pf_sample *sample,
                                  const pf_request *request, pinfeed_error *error) {
    PF_TRY(pf_check_stop(request->context, error));
    PF_TRY(hold(self, reader, sample->index, false, request->context, error));
    for (size_t field = 0; field < self->columns.count; field++) {
        pinfeed_status status = request->sinks[field]
                                    ? read_cell(self, reader, sample, field, request, error)
                                    : PINFEED_OK;
        if (status != PINFEED_OK)
            return pf_blame_cell(&self->parts, &self->columns.at[field], sample->index, status,
                                 error);
    }
    return PINFEED_OK;
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    pinfeed_status status = PINFEED_OK;
    size_t count = pf_wants_any(request->sinks, source->field_count) ? request->count : 0;
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = read_sample((table_source *)source, reader, &request->samples[i], request, error);
    pf_groups_count_reads(((table_source *)source)->groups, count);
    /* A scan has no budget to cache from, so it keeps its group until it asks for another. */
    if (request->context->budget && request->context->budget->workers)
        let_go(reader);
    return status;
}

static pinfeed_status measure_row(const table_source *self, size_t field, int64_t row,
                                  uint32_t *length, pinfeed_error *error) {
    const pf_table_column *column = &self->columns.at[field];
    if (column->lengths) {
        *length = column->lengths[row];
    } else {
        const pf_rows *rows = pf_groups_find_kept(self->groups, row);
        PF_TRY(pf_measure_cell(column, &rows->part->selection->places[field], &rows->array,
                               row - rows->first, NULL, length, error));
    }
    if (*length != PF_NULL_LENGTH)
        return PINFEED_OK;
    *length = column->has_fill && !column->type.levels ? (uint32_t)strlen(column->fill_text) : 0;
    return column->has_fill ? PINFEED_OK : pf_refuse_null(column, error);
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    (void)reader;
    const table_source *self = (const table_source *)source;
    const pf_table_column *column = &self->columns.at[field];
    for (size_t i = 0; i < count; i++) {
        int64_t row = samples[i].index;
        if (!pf_is_sequence(column) || !(column->lengths || pf_groups_find_kept(self->groups, row)))
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "only its rows tell their lengths");
        PF_TRY(pf_blame_cell(&self->parts, column, row,
                             measure_row(self, field, row, &lengths[i], error), error));
    }
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    const table_source *self = (const table_source *)source;
    for (size_t i = 0; i < count; i++) {
        const pf_rows *rows = pf_groups_find_kept(self->groups, samples[i].index);
        if (!rows)
            pf_groups_hint(self->groups, samples[i].index);
        pf_file *file = rows ? rows->part->file : NULL;
        for (size_t field = 0; file && pf_file_data(file) && field < source->field_count; field++) {
            pf_table_cell cell;
            pinfeed_error ignored;
            if (pf_read_cell(&self->columns.at[field], &rows->part->selection->places[field],
                             &rows->array, samples[i].index - rows->first,
                             &((table_reader *)reader)->scratch, &cell, &ignored) != PINFEED_OK)
                continue;
            uint64_t offset = (uintptr_t)cell.bytes - (uintptr_t)pf_file_data(file);
            if (offset < pf_file_size(file) && cell.size)
                pf_file_hint(file, offset, cell.size);
        }
    }
}

/* A file counts by its content, wherever it lies. What cannot be read counts as empty. */
static pinfeed_status hash_row(table_source *self, table_reader *reader, int64_t row,
                               uint64_t *hash, pinfeed_error *error) {
    pf_read_context context = {0};
    PF_TRY(hold(self, reader, row, false, &context, error));
    for (size_t field = 0; field < self->columns.count; field++) {
        pf_table_cell cell = {"", .size = 0};
        pinfeed_status status = find_cell(self, reader, row, field, &context, &cell, error);
        pf_encoded content = {cell.bytes, cell.size, true};
        if (status == PINFEED_OK && cell.is_path)
            status = pf_load_named_file(reader->rows->part, cell, FINGERPRINT_CELL_BYTES,
                                        &reader->file, &content, error);
        if (status != PINFEED_ERROR_DATA || !reader->rows)
            PF_TRY(status);
        size_t size = status == PINFEED_OK ? PF_MIN(content.size, FINGERPRINT_CELL_BYTES) : 0;
        *hash = pf_hash_bytes(*hash, size ? content.bytes : (const uint8_t *)"", size);
    }
    return PINFEED_OK;
}

static pinfeed_status hash_table(table_source *self, uint64_t *hash, pinfeed_error *error) {
    int64_t length = self->base.length, rows = PF_MIN(length, FINGERPRINT_ROWS);
    *hash = (uint64_t)length;
    for (size_t i = 0; i < self->base.field_count; i++) {
        pinfeed_field field = self->base.fields[i];
        field.shape[0] *= field.kind != PINFEED_FIELD_SEQUENCE; /* which an option can set */
        *hash = pf_hash_field(*hash, &field);
    }
    table_reader reader = {0};
    pinfeed_status status = PINFEED_OK;
    for (int64_t place = 0; place < FINGERPRINT_PLACES; place++) {
        int64_t first = (int64_t)((__int128)(length - rows) * place / (FINGERPRINT_PLACES - 1));
        for (int64_t row = first; row < first + rows && status == PINFEED_OK; row++)
            status = hash_row(self, &reader, row, hash, error);
    }
    clear_reader(&self->base, &reader);
    return status;
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    table_source *self = (table_source *)source;
    uint64_t own = atomic_load(&self->fingerprint);
    if (!own)
        PF_TRY(hash_table(self, &own, error));
    atomic_store(&self->fingerprint, own);
    *hash = pf_derive(*hash, own);
    return PINFEED_OK;
}

static uint64_t held_bytes(pinfeed_source *source) {
    table_source *self = (table_source *)source;
    return self->length_bytes + pf_groups_held_bytes(self->groups);
}

static void destroy(pinfeed_source *source) {
    table_source *self = (table_source *)source;
    pf_groups_destroy(self->groups);
    pf_parts_end(&self->parts);
    pf_columns_end(&self->columns);
    free((void *)source->fields);
    free(self->item_bytes);
    free(self);
}

static const pf_source_ops table_ops = {.destroy = destroy,
                                        .clear_reader = clear_reader,
                                        .read = read_samples,
                                        .hint = hint,
                                        .fingerprint = fingerprint,
                                        .measure = measure,
                                        .version_of = version_of,
                                        .held_bytes = held_bytes};

static pinfeed_status choose_columns(table_source *self, const char *only,
                                     const pinfeed_settings *settings, pinfeed_error *error) {
    const pf_table_part *first = pf_part_at(&self->parts, 0);
    size_t count = 1;
    const char *const *names = only ? &only : pinfeed_settings_texts(settings, "columns", &count);
    pf_schema schema;
    pinfeed_status status = pf_schema_read(&schema, first->table.schema, error);
    if (status == PINFEED_OK)
        status = pf_columns_choose(&self->columns, &schema, names, count, error);
    pf_schema_end(&schema);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", first->name);
    return status;
}

static pinfeed_status build(table_source *self, const char *only, const char *field_name,
                            pf_open_context *context, pinfeed_error *error) {
    const pinfeed_settings *settings = context->settings;
    pf_table_parts *parts = &self->parts;
    pf_table_columns *columns = &self->columns;
    PF_TRY(choose_columns(self, only, settings, error));
    uint64_t share = context->budget_left / 8, room = share;
    PF_TRY(pf_survey_table(parts, columns, (int64_t)pinfeed_settings_whole(settings, "longest_row"),
                           &room, error));
    context->budget_left -= self->length_bytes = share - room;
    size_t count;
    const char *const *fills = pinfeed_settings_texts(settings, "fill_null", &count);
    PF_TRY(pf_columns_set_fills(columns, fills, count, error));

    pinfeed_field *fields = calloc(columns->count + 1, sizeof *fields);
    if (!(self->base.fields = fields) ||
        !(self->item_bytes = calloc(columns->count + 1, sizeof *self->item_bytes)))
        return PF_NO_MEMORY(error);
    PF_TRY(pf_columns_describe(columns, field_name, fields, pf_part_at(parts, 0)->name,
                               &context->warnings, error));
    for (; self->base.field_count < columns->count; self->base.field_count++)
        self->item_bytes[self->base.field_count] = pf_row_bytes(fields++, 1, 0);
    for (size_t at = 0; at < pf_part_count(parts); at++) {
        const pf_table_part *part = pf_part_at(parts, at);
        if (part->file)
            PF_TRY(pf_source_keep_file(&self->base, part->file,
                                       pf_group_start(parts, part->first_group), error));
    }
    const pf_table_part *first = pf_part_at(parts, 0);
    self->base.shelf = pf_shelf_of(first->storage->disk_cache, first->name,
                                   first[pf_part_count(parts) - 1].name, only);
    PF_TRY(pf_parts_select(parts, columns, NULL, error));
    return pf_groups_create(parts, columns, &self->groups, error);
}

pinfeed_status pf_table_source_create(pf_table_parts *parts, const char *format, const char *column,
                                      const char *field_name, pf_open_context *context,
                                      pinfeed_source **out, pinfeed_error *error) {
    table_source *self = calloc(1, sizeof *self);
    if (!self) {
        pf_parts_end(parts);
        return PF_NO_MEMORY(error);
    }
    pf_source_init(&self->base, &table_ops, format);
    self->parts = *parts;
    self->base.length = parts->rows;
    self->base.reader_bytes = sizeof(table_reader);
    self->base.traits.costly_readers = true;
    self->base.traits.unhashed_images = true; /* a stage's own places would cost more groups */
    return pf_source_finish(&self->base, build(self, column, field_name, context, error), out);
}
