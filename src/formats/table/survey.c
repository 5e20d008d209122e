#include "formats/table/survey.h"

#include "base/progress.h"
#include "base/util.h"
#include "codec/image.h"
#include "codec/sound/sound.h"

#include <stdlib.h>

/* A column is taken for images or sound if one of its first values is that. */
enum { SAMPLED_VALUES = 8, SAMPLED_GROUPS = 4 };

typedef struct survey {
    pf_table_parts *parts;
    pf_table_columns *columns;
    size_t group;
    const struct ArrowArray *array;
    pf_bytes scratch, room;
} survey;

typedef pinfeed_status column_visitor(survey *self, pf_table_column *column,
                                      const pf_column_place *place, pinfeed_error *error);

static bool has_any(const pf_table_columns *columns, pf_column_test *test) {
    for (size_t i = 0; i < columns->count; i++)
        if (test(&columns->at[i]))
            return true;
    return false;
}

static pinfeed_status visit_group(survey *self, pf_column_test *wanted, column_visitor *visit,
                                  pinfeed_error *error) {
    const pf_table_part *part = pf_part_of_group(self->parts, self->group);
    pinfeed_group_load load;
    pf_progress_path(part->name);
    PF_TRY(pf_progress_step("measuring columns", self->group, self->parts->group_count, error));
    PF_TRY(pf_load_group(self->parts, self->group, true, &load, error));
    self->array = &load.array;
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < self->columns->count && status == PINFEED_OK; i++)
        if (wanted(&self->columns->at[i]))
            status = visit(self, &self->columns->at[i], &part->selection->places[i], error);
    self->array = NULL;
    pf_release_group(&load.array);
    return status;
}

/* Goes on for as long as a column is `wanted`. None may become so on the way. */
static pinfeed_status visit_groups(survey *self, pf_column_test *wanted, column_visitor *visit,
                                   size_t most, pinfeed_error *error) {
    if (has_any(self->columns, wanted))
        PF_TRY(pf_parts_select(self->parts, self->columns, wanted, error));
    for (self->group = 0;
         most && self->group < self->parts->group_count && has_any(self->columns, wanted);
         self->group++)
        if (pf_group_rows(self->parts, self->group) && most--)
            PF_TRY(visit_group(self, wanted, visit, error));
    return PINFEED_OK;
}

static bool may_be_media(const pf_table_column *column) {
    return column->type.content == PF_CONTENT_BYTES || column->type.content == PF_CONTENT_FILES;
}

static pinfeed_status recognise_value(survey *self, pf_table_column *column, pf_table_cell cell,
                                      pinfeed_error *error) {
    pf_encoded content = {cell.bytes, cell.size, true};
    if (cell.is_path)
        PF_TRY(pf_load_named_file(pf_part_of_group(self->parts, self->group), cell, SIZE_MAX,
                                  &self->room, &content, error));
    /* The headers, and not just the signatures, which other bytes may have by chance. */
    pinfeed_status status = pf_image_read_header(&content, true, &(pf_image_header){0}, error);
    pf_content found = PF_CONTENT_IMAGES;
    if (status == PINFEED_ERROR_DATA && pf_is_sound(content.bytes, content.size)) {
        status = pf_sound_read_header(&content, &(pf_sound_header){0}, error);
        found = PF_CONTENT_SOUNDS;
    }
    if (status != PINFEED_OK && status != PINFEED_ERROR_UNSUPPORTED)
        return status;
    column->type.content = found;
    return PINFEED_OK;
}

static pinfeed_status recognise_media(survey *self, pf_table_column *column,
                                      const pf_column_place *place, pinfeed_error *error) {
    pf_table_column files = {.type.content = PF_CONTENT_FILES};
    for (int64_t row = 0, seen = 0;
         row < self->array->length && seen < SAMPLED_VALUES && may_be_media(column); row++) {
        pf_table_cell cell;
        pinfeed_status status =
            pf_read_cell(&files, place, self->array, row, &self->scratch, &cell, error);
        if (status == PINFEED_OK && ++seen)
            status = recognise_value(self, column, cell, error);
        if (status != PINFEED_ERROR_DATA)
            PF_TRY(status);
    }
    return PINFEED_OK;
}

static bool has_inner_lists(const pf_column_type *type) {
    for (uint32_t level = 1; level < type->levels; level++)
        if (type->lengths[level] == PF_VARIES)
            return true;
    return false;
}

static bool needs_every_row(const pf_table_column *column) {
    return !column->is_unfit && (column->type.content == PF_CONTENT_CATEGORIES ||
                                 pf_is_sequence(column) || has_inner_lists(&column->stored));
}

/* With a bound on the lengths, the first inner lists stand for the rest. */
static bool needs_more_rows(const pf_table_column *column) {
    return !column->is_unfit &&
           (column->type.content == PF_CONTENT_CATEGORIES || has_inner_lists(&column->type));
}

static pinfeed_status measure_rows(survey *self, pf_table_column *column,
                                   const pf_column_place *place, pinfeed_error *error) {
    int64_t start = pf_group_start(self->parts, self->group);
    int64_t *inner = has_inner_lists(&column->stored) ? column->type.lengths : NULL;
    if (column->type.content == PF_CONTENT_CATEGORIES)
        PF_TRY(pf_blame_cell(self->parts, column, start,
                             pf_gather_classes(column, place, self->array, error), error));
    for (int64_t row = 0; (inner || pf_is_sequence(column)) && row < self->array->length; row++) {
        uint32_t length;
        pinfeed_status status =
            pf_measure_cell(column, place, self->array, row, inner, &length, error);
        if (status == PINFEED_END)
            return pf_blame_cell(
                self->parts, column, start + row,
                pf_columns_refuse(self->columns, column, "inner lists of mixed length", error),
                error);
        PF_TRY(pf_blame_cell(self->parts, column, start + row, status, error));
        if (length != PF_NULL_LENGTH)
            column->longest = PF_MAX(column->longest, (int64_t)length);
        if (column->lengths)
            column->lengths[start + row] = length;
    }
    return PINFEED_OK;
}

static pinfeed_status make_room_for_lengths(survey *self, uint64_t *room, pinfeed_error *error) {
    bool is_resident = true;
    for (size_t at = 0; at < pf_part_count(self->parts); at++)
        is_resident &= pf_part_at(self->parts, at)->table.resident;
    size_t rows = (size_t)self->parts->rows;
    /* Lists come first, since buckets and packing go by text only where there is no list. */
    size_t count = self->columns->count;
    for (size_t i = 0; i < 2 * count && !is_resident; i++) {
        pf_table_column *column = &self->columns->at[i % count];
        bool has_turn = column->type.levels ? i < count : i >= count;
        if (!has_turn || !pf_is_sequence(column) || rows > *room / sizeof(uint32_t))
            continue;
        if (!(column->lengths = calloc(rows + 1, sizeof(uint32_t))))
            return PF_NO_MEMORY(error);
        *room -= rows * sizeof(uint32_t);
    }
    return PINFEED_OK;
}

static pinfeed_status conclude(pf_table_columns *columns, pf_table_column *column, int64_t longest,
                               pinfeed_error *error) {
    column->longest = longest ? longest : column->longest;
    if (column->type.content == PF_CONTENT_FILES)
        return pf_columns_refuse(columns, column,
                                 "files that are missing, or are neither images nor sound", error);
    for (uint32_t level = 1; level < column->type.levels && !column->is_unfit; level++)
        if (column->type.lengths[level] < 1)
            PF_TRY(pf_columns_refuse(columns, column, "no values in its inner lists", error));
    return PINFEED_OK;
}

static pinfeed_status run(survey *self, int64_t longest, uint64_t *room, pinfeed_error *error) {
    PF_TRY(visit_groups(self, may_be_media, recognise_media, SAMPLED_GROUPS, error));
    if (!longest)
        PF_TRY(make_room_for_lengths(self, room, error));
    PF_TRY(visit_groups(self, longest ? needs_more_rows : needs_every_row, measure_rows, SIZE_MAX,
                        error));
    for (size_t i = 0; i < self->columns->count; i++)
        if (conclude(self->columns, &self->columns->at[i], longest, error) != PINFEED_OK) {
            pf_error_prefix(error, "%s", pf_part_at(self->parts, 0)->name);
            return error->status;
        }
    return PINFEED_OK;
}

pinfeed_status pf_survey_table(pf_table_parts *parts, pf_table_columns *columns, int64_t longest,
                               uint64_t *room, pinfeed_error *error) {
    survey self = {parts, .columns = columns};
    pinfeed_status status = run(&self, longest, room, error);
    free(self.scratch.data);
    free(self.room.data);
    return status;
}
