#include "source/widen.h"

#include "base/dtype.h"
#include "base/integers.h"
#include "source/combine.h"
#include "source/fields.h"

#include <stdlib.h>

/* Its part, with one field in a wider type. */
typedef struct widened {
    pf_combined combined;
    size_t field;
    pinfeed_field fields[];
} widened;

typedef struct widening_sink {
    pf_sink base;
    pf_sink *next;
    const pinfeed_field *stored;
    pinfeed_dtype dtype;
    void *room; /* for a stored row */
    /* Of the open row: where its values go, and how many there are. */
    void *wide;
    size_t count;
} widening_sink;

static void *open_row(pf_sink *sink, uint32_t row, uint32_t length, uint32_t width) {
    widening_sink *self = (widening_sink *)sink;
    const pinfeed_field *stored = self->stored;
    self->wide = self->next->open(self->next, row, length, width);
    self->count = stored->kind == PINFEED_FIELD_SEQUENCE ? length : 1;
    for (uint32_t axis = pf_varying_axes(stored); axis < stored->ndim; axis++)
        self->count *= (size_t)stored->shape[axis];
    return self->room;
}

static void finish_row(const widening_sink *self, uint32_t row, const void *bytes) {
    pf_cast_integers(self->wide, self->dtype, bytes, self->stored->dtype, self->count, 0, false);
    self->next->close(self->next, row);
}

static void close_row(pf_sink *sink, uint32_t row) {
    finish_row((widening_sink *)sink, row, ((widening_sink *)sink)->room);
}

static void put(pf_sink *sink, uint32_t row, const void *bytes) {
    open_row(sink, row, 0, 0);
    finish_row((widening_sink *)sink, row, bytes);
}

static pinfeed_status read_widened(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    const widened *self = (const widened *)source;
    const pinfeed_field *stored = &self->combined.parts[0]->fields[self->field];
    size_t sink_bytes = source->field_count * sizeof *request->sinks;
    pf_sink **sinks = pf_combined_scratch(reader, sink_bytes + pf_field_bytes(stored));
    if (!sinks)
        return PF_NO_MEMORY(error);
    widening_sink sink = {.base = {put, pf_gather_by_putting, open_row, .close = close_row},
                          .next = request->sinks[self->field],
                          .stored = stored,
                          .dtype = self->fields[self->field].dtype,
                          .room = sinks + source->field_count};
    memcpy(sinks, request->sinks, sink_bytes);
    sink.base.pad_value = sink.next ? sink.next->pad_value : 0;
    sinks[self->field] = sink.next ? &sink.base : NULL;
    pf_request own = *request;
    own.sinks = sinks;
    return pf_combined_read(&self->combined, reader, 0, &own, error);
}

static const pf_source_ops widened_ops = {.destroy = pf_combined_destroy,
                                          .clear_reader = pf_combined_clear_reader,
                                          .read = read_widened,
                                          .hint = pf_wrapper_hint,
                                          .measure = pf_wrapper_measure,
                                          .fingerprint = pf_combined_fingerprint,
                                          .held_bytes = pf_combined_held_bytes};

static pinfeed_status widen(pinfeed_source **source, size_t field, pinfeed_dtype dtype,
                            pinfeed_error *error) {
    pinfeed_source *part = *source;
    size_t field_bytes = part->field_count * sizeof *part->fields;
    widened *self = pf_combined_create(sizeof *self + field_bytes, &widened_ops, source, 1);
    if (!self)
        return PF_NO_MEMORY(error);
    memcpy(self->fields, part->fields, field_bytes);
    pinfeed_field *wide = &self->fields[self->field = field];
    wide->dtype = dtype;
    if (wide->batch_dtype && !pf_integers_fit(wide->batch_dtype, dtype))
        wide->batch_dtype = dtype;
    *source = &self->combined.base;
    (*source)->fields = self->fields;
    (*source)->field_count = part->field_count;
    (*source)->length = part->length;
    pinfeed_source_release(part);
    return PINFEED_OK;
}

/* Other arrays of different types are more likely a mistake, and are refused. */
static bool holds_tokens(const pinfeed_source *part, const pinfeed_field *field) {
    bool is_dense = field->kind == PINFEED_FIELD_DENSE;
    return pf_dtype_is_integer(field->dtype) && pf_integers_fit(PINFEED_INT64, field->dtype) &&
           !field->role && !field->class_names &&
           (is_dense ? field->batch_dtype || part->traits.is_packed
                     : field->kind == PINFEED_FIELD_SEQUENCE);
}

/* PINFEED_DTYPE_AUTO if there is nothing to do, or nothing that can be done. */
static pinfeed_dtype common_type(pinfeed_source *const *parts, size_t count,
                                 const pinfeed_field *first) {
    pinfeed_dtype common = PINFEED_INT32;
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        const pinfeed_field *own = pinfeed_source_find_field(parts[i], first->name);
        if (!own || !holds_tokens(parts[i], own))
            return PINFEED_DTYPE_AUTO;
        differ |= own->dtype != first->dtype;
        common = pf_integers_fit(common, own->dtype) ? common : PINFEED_INT64;
    }
    return differ ? common : PINFEED_DTYPE_AUTO;
}

pinfeed_status pf_agree_on_token_types(pinfeed_source **parts, size_t count, pinfeed_error *error) {
    for (size_t field = 0; field < parts[0]->field_count; field++) {
        const pinfeed_field *first = &parts[0]->fields[field];
        pinfeed_dtype common = common_type(parts, count, first);
        for (size_t i = 0; common && i < count; i++) {
            size_t own = pf_field_position(parts[i], first->name);
            if (parts[i]->fields[own].dtype != common)
                PF_TRY(widen(&parts[i], own, common, error));
        }
    }
    return PINFEED_OK;
}
