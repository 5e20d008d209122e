/* A walk takes a range of elements down a route. Its output stays a pointer into the arrays for as
 * long as it is one run of bytes there, and only then moves to the scratch. */
#include "formats/table/cells.h"

#include "base/dtype.h"
#include "base/util.h"
#include "formats/table/fill.h"

#include <inttypes.h>

typedef struct ArrowArray array;

enum { VIEW_BYTES = 16, MOST_INLINE_BYTES = 12 };

typedef struct walk {
    const pf_table_column *column;
    int64_t *learned; /* or NULL */
    bool only_measures;
    bool is_null; /* the whole of a sequence, or a file */
    int64_t length;
    const uint8_t *run; /* follows what the scratch holds */
    size_t run_size;
    pf_bytes *scratch;
    pinfeed_error *error;
} walk;

/* Elements of an array, counted from its offset. */
typedef struct range {
    const array *array;
    int64_t first, count;
} range;

static pinfeed_status damaged(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "an offset or an index leads outside its array; the data is damaged");
}

static bool has_bit(const void *bits, int64_t at) {
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

static bool is_valid(const array *of, int64_t at) {
    return !of->null_count || !of->buffers[0] || has_bit(of->buffers[0], of->offset + at);
}

/* Buffers need not be aligned. */
static int64_t offset_at(const void *offsets, uint32_t dtype, int64_t at) {
    int32_t narrow;
    int64_t wide;
    if (dtype == PINFEED_INT32)
        return memcpy(&narrow, (const char *)offsets + at * 4, 4), narrow;
    return memcpy(&wide, (const char *)offsets + at * 8, 8), wide;
}

static const array *next_array(const array *from, pf_hop hop) {
    return hop.kind == PF_HOP_DICTIONARY
               ? from->dictionary
               : from->children[hop.kind == PF_HOP_MEMBER ? hop.detail : 0];
}

static bool fits(const array *at, pf_hop hop) {
    static const int64_t buffers[] = {
        [PF_HOP_MEMBER] = 1,    [PF_HOP_FIXED_LIST] = 1, [PF_HOP_LIST] = 2,
        [PF_HOP_LIST_VIEW] = 3, [PF_HOP_DICTIONARY] = 2, [PF_HOP_VALUES] = 2,
        [PF_HOP_BITS] = 2,      [PF_HOP_BYTES] = 3,      [PF_HOP_BYTE_VIEWS] = 3};
    /* Within this, no product of a position and a size overflows. */
    const int64_t most = (int64_t)1 << 40;
    if (!at || !at->buffers || at->length < 0 || at->offset < 0 || at->length > most ||
        at->offset > most)
        return false;
    if (hop.kind == PF_HOP_BYTE_VIEWS ? at->n_buffers < 3 : at->n_buffers != buffers[hop.kind])
        return false;
    if (at->length && ((at->n_buffers > 1 && !at->buffers[1]) ||
                       (hop.kind == PF_HOP_LIST_VIEW && !at->buffers[2])))
        return false;
    if (hop.kind == PF_HOP_FIXED_LIST || hop.kind == PF_HOP_VALUES)
        if (at->length + at->offset > INT64_MAX / hop.detail)
            return false;
    int64_t child = hop.kind == PF_HOP_MEMBER ? hop.detail : 0;
    return hop.kind >= PF_HOP_DICTIONARY ? !at->dictionary == (hop.kind != PF_HOP_DICTIONARY)
                                         : at->children && child < at->n_children;
}

static bool route_fits(const array *group, const pf_route *route) {
    pf_hop hop = {PF_HOP_MEMBER, route->top};
    for (uint32_t i = 0; fits(group, hop); hop = route->hops[i++]) {
        if (i == route->length)
            return true;
        group = next_array(group, hop);
    }
    return false;
}

pinfeed_status pf_check_arrays(const struct ArrowArray *group, const pf_column_place *place,
                               pinfeed_error *error) {
    return route_fits(group, &place->route) && route_fits(group, &place->path_route)
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_DATA, "its arrays are not those of its type");
}

/* Room at the end of the output. NULL when out of memory. */
static uint8_t *extend(walk *self, size_t bytes) {
    pf_bytes *scratch = self->scratch;
    if (!pf_bytes_reserve(scratch, scratch->size + self->run_size + bytes + 1))
        return NULL;
    uint8_t *end = (uint8_t *)scratch->data + scratch->size;
    if (self->run_size)
        end = mempcpy(end, self->run, self->run_size);
    scratch->size += self->run_size + bytes;
    self->run_size = 0;
    return end;
}

static pinfeed_status put_run(walk *self, const uint8_t *bytes, size_t size) {
    if (self->run_size && self->run + self->run_size != bytes && !extend(self, 0))
        return PF_NO_MEMORY(self->error);
    self->run = self->run_size ? self->run : bytes;
    self->run_size += size;
    return PINFEED_OK;
}

static pinfeed_status put_nulls(walk *self, uint32_t level, int64_t count) {
    const pf_table_column *column = self->column;
    self->is_null |= pf_holds_media(column) || (!level && pf_is_sequence(column));
    if (self->only_measures || self->is_null)
        return PINFEED_OK;
    if (!column->has_fill)
        return pf_refuse_null(column, self->error);
    size_t values = (size_t)count * PF_MAX(column->type.value_width, 1);
    size_t size = pinfeed_dtype_size(column->type.dtype);
    for (; level < column->type.levels; level++)
        values *= (size_t)column->type.lengths[level];
    uint8_t *to = extend(self, values * size);
    for (size_t i = 0; to && i < values; i++)
        memcpy(to + i * size, column->fill, size);
    return to ? PINFEED_OK : PF_NO_MEMORY(self->error);
}

/* `at` includes the array's offset. */
static bool find_bytes(const array *from, pf_hop hop, int64_t at, pf_encoded *value) {
    const void *const *buffers = from->buffers;
    int64_t start, end, limit;
    const uint8_t *data;
    if (hop.kind == PF_HOP_BYTES) {
        start = offset_at(buffers[1], hop.detail, at);
        end = offset_at(buffers[1], hop.detail, at + 1);
        limit = offset_at(buffers[1], hop.detail, from->offset + from->length);
        data = buffers[2];
    } else {
        /* A length, and then the bytes; or a prefix, a buffer's number and a place in it. The last
         * buffer has the sizes of those. */
        const uint8_t *view = data = (const uint8_t *)buffers[1] + at * VIEW_BYTES;
        int64_t length = offset_at(view, PINFEED_INT32, 0),
                number = offset_at(view, PINFEED_INT32, 2);
        start = sizeof(int32_t);
        limit = VIEW_BYTES;
        if (length > MOST_INLINE_BYTES) {
            const void *sizes = buffers[from->n_buffers - 1];
            if (number < 0 || number >= from->n_buffers - 3 || !sizes)
                return false;
            start = offset_at(view, PINFEED_INT32, 3);
            limit = offset_at(sizes, PINFEED_INT64, number);
            data = buffers[2 + number];
        }
        end = start + length;
    }
    if (start < 0 || end < start || end > limit || (end > start && !data))
        return false;
    *value =
        (pf_encoded){end > start ? data + start : (const uint8_t *)"", (size_t)(end - start), true};
    return true;
}

static pinfeed_status put_code(walk *self, pf_encoded name) {
    int64_t code = pf_names_look_up(&self->column->classes, (const char *)name.bytes, name.size);
    if (code < 0)
        return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                       "it has a category that it did not have when it was opened");
    uint8_t *to = extend(self, sizeof code);
    return to ? (memcpy(to, &code, sizeof code), PINFEED_OK) : PF_NO_MEMORY(self->error);
}

static pinfeed_status take_length(walk *self, uint32_t level, int64_t length) {
    const pf_table_column *column = self->column;
    int64_t expected = column->type.levels ? column->type.lengths[level] : PF_VARIES;
    if (!level && expected == PF_VARIES) {
        int64_t most = self->only_measures || pf_holds_media(column) ? INT32_MAX : column->longest;
        if ((self->length = length) <= most)
            return PINFEED_OK;
        return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                       "its length is %" PRId64 ", past the limit of %" PRId64 "%s", length, most,
                       most < INT32_MAX ? "; raise `longest_row`, or leave that out" : "");
    }
    if (self->learned && level) {
        self->learned[level] = self->learned[level] == PF_VARIES ? length : self->learned[level];
        return self->learned[level] == length ? PINFEED_OK : PINFEED_END;
    }
    if (length == expected)
        return PINFEED_OK;
    return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                   "it has a list of %" PRId64 ", where the column's shape needs %" PRId64, length,
                   expected);
}

static pinfeed_status visit(walk *self, const pf_hop *hop, uint32_t level, range elements);

static pinfeed_status visit_one(walk *self, const pf_hop *hop, uint32_t level, const array *from,
                                int64_t at) {
    const void *const *buffers = from->buffers;
    if (hop->kind == PF_HOP_DICTIONARY) {
        int64_t index = pf_load_integer(buffers[1], (pinfeed_dtype)hop->detail, (size_t)at);
        return visit(self, hop + 1, level, (range){from->dictionary, index, 1});
    }
    if (hop->kind >= PF_HOP_BYTES) {
        pf_encoded value;
        if (!find_bytes(from, *hop, at, &value))
            return damaged(self->error);
        if (self->column->type.content == PF_CONTENT_CATEGORIES)
            return put_code(self, value);
        PF_TRY(take_length(self, level, (int64_t)value.size));
        return put_run(self, value.bytes, value.size);
    }
    int64_t start = offset_at(buffers[1], hop->detail, at);
    int64_t next = hop->kind == PF_HOP_LIST ? offset_at(buffers[1], hop->detail, at + 1)
                                            : offset_at(buffers[2], hop->detail, at);
    if (start < 0 || next < (hop->kind == PF_HOP_LIST ? start : 0))
        return damaged(self->error);
    int64_t length = hop->kind == PF_HOP_LIST ? next - start : next;
    if (length > from->children[0]->length)
        return damaged(self->error);
    PF_TRY(take_length(self, level, length));
    return visit(self, hop + 1, level + 1, (range){from->children[0], start, length});
}

/* None of the elements is null. */
static pinfeed_status visit_valid(walk *self, const pf_hop *hop, uint32_t level, range elements) {
    const array *from = elements.array;
    int64_t at = from->offset + elements.first, count = elements.count, size = hop->detail;
    switch (hop->kind) {
    case PF_HOP_MEMBER:
        return visit(self, hop + 1, level, (range){from->children[size], at, count});
    case PF_HOP_FIXED_LIST:
        return visit(self, hop + 1, level + 1, (range){from->children[0], at * size, count * size});
    case PF_HOP_VALUES:
        return put_run(self, (const uint8_t *)from->buffers[1] + at * size, (size_t)(count * size));
    case PF_HOP_BITS: {
        uint8_t *to = extend(self, (size_t)count);
        for (int64_t i = 0; to && i < count; i++)
            to[i] = has_bit(from->buffers[1], at + i);
        return to ? PINFEED_OK : PF_NO_MEMORY(self->error);
    }
    default:
        for (int64_t i = 0; i < count; i++)
            PF_TRY(visit_one(self, hop, level, from, at + i));
        return PINFEED_OK;
    }
}

/* `level` counts the lists that the elements lie in. */
static pinfeed_status visit(walk *self, const pf_hop *hop, uint32_t level, range elements) {
    const array *from = elements.array;
    if (!elements.count)
        return PINFEED_OK;
    if (elements.first < 0 || elements.count > from->length - elements.first)
        return damaged(self->error);
    if (self->only_measures && level && (!self->learned || level == self->column->type.levels))
        return PINFEED_OK;
    if (!from->null_count || !from->buffers[0])
        return visit_valid(self, hop, level, elements);
    for (int64_t at = elements.first, end = at + elements.count, count; at < end; at += count) {
        bool valid = is_valid(from, at);
        for (count = 1; at + count < end && is_valid(from, at + count) == valid;)
            count++;
        PF_TRY(valid ? visit_valid(self, hop, level, (range){from, at, count})
                     : put_nulls(self, level, count));
    }
    return PINFEED_OK;
}

static pinfeed_status visit_row(walk *self, const pf_route *route, const array *group,
                                int64_t row) {
    if (!route->length || !is_valid(group, row))
        return put_nulls(self, 0, 1);
    return visit(self, route->hops, 0,
                 (range){group->children[route->top], group->offset + row, 1});
}

pinfeed_status pf_read_cell(const pf_table_column *column, const pf_column_place *place,
                            const struct ArrowArray *group, int64_t row, pf_bytes *scratch,
                            pf_table_cell *cell, pinfeed_error *error) {
    walk self = {column, .scratch = scratch, .error = error};
    scratch->size = 0;
    PF_TRY(visit_row(&self, &place->route, group, row));
    bool is_path = self.is_null && place->path_route.length;
    if (is_path) {
        self.is_null = false;
        PF_TRY(visit_row(&self, &place->path_route, group, row));
    }
    if (self.is_null && !column->has_fill)
        return pf_refuse_null(column, error);
    if (self.is_null && !column->type.levels)
        PF_TRY(put_run(&self, (const uint8_t *)column->fill_text, strlen(column->fill_text)));
    if (scratch->size && !extend(&self, 0))
        return PF_NO_MEMORY(error);
    *cell = scratch->size ? (pf_table_cell){scratch->data, scratch->size, is_path}
                          : (pf_table_cell){self.run_size ? self.run : (const uint8_t *)"",
                                            self.run_size, is_path};
    return PINFEED_OK;
}

pinfeed_status pf_measure_cell(const pf_table_column *column, const pf_column_place *place,
                               const struct ArrowArray *group, int64_t row, int64_t *lengths,
                               uint32_t *length, pinfeed_error *error) {
    walk self = {column, .only_measures = true, .scratch = &(pf_bytes){0}, .error = error};
    self.learned = lengths;
    PF_TRY(visit_row(&self, &place->route, group, row));
    *length = self.is_null ? PF_NULL_LENGTH : (uint32_t)self.length;
    return PINFEED_OK;
}

pinfeed_status pf_gather_classes(pf_table_column *column, const pf_column_place *place,
                                 const struct ArrowArray *group, pinfeed_error *error) {
    const pf_route *route = &place->route;
    const array *names = group->children[route->top];
    for (uint32_t i = 0; i + 1 < route->length; i++)
        names = next_array(names, route->hops[i]);
    for (int64_t at = 0, code; at < names->length; at++) {
        pf_encoded name;
        if (!is_valid(names, at))
            continue;
        if (!find_bytes(names, route->hops[route->length - 1], names->offset + at, &name))
            return damaged(error);
        if (memchr(name.bytes, 0, name.size))
            return PF_FAIL(error, PINFEED_ERROR_DATA, "the name of a category has a NUL in it");
        PF_TRY(pf_names_intern_part(&column->classes, (const char *)name.bytes, name.size, &code,
                                    error));
    }
    /* Any look-up completes the index, which threads can then share. */
    return pf_names_find(&column->classes, "", &(int64_t){0}, error);
}
