#include "source/cut.h"

#include "base/util.h"
#include "source/combine.h"
#include "source/fields.h"
#include "source/measure.h"

#include <stdlib.h>

/* Stands before the sink of a field that has rows to cut. */
typedef struct cutting_sink {
    pf_sink sink;
    const pinfeed_field *field; /* as it is cut */
    pf_sink *next;
    void *whole;      /* room for a row that is too long; NULL if the field has none */
    bool is_too_long; /* the open row is in that room */
} cutting_sink;

typedef struct cut_reader {
    void *inner;
    pf_sink **sinks;
    cutting_sink cutters[];
} cut_reader;

static pinfeed_source *inner_of(const pinfeed_source *source) {
    return ((const pf_combined *)source)->parts[0];
}

static void *open_part(pf_sink *sink, uint32_t row, uint32_t length, pf_items *wanted) {
    cutting_sink *self = (cutting_sink *)sink;
    self->is_too_long = false;
    return pf_open_sequence(self->next, row, PF_MIN(length, (uint32_t)self->field->shape[0]),
                            wanted);
}

static void *open_row(pf_sink *sink, uint32_t row, uint32_t length, uint32_t width) {
    cutting_sink *self = (cutting_sink *)sink;
    self->is_too_long = length > self->field->shape[0];
    return self->is_too_long ? self->whole : self->next->open(self->next, row, length, width);
}

static void close_row(pf_sink *sink, uint32_t row) {
    const cutting_sink *self = (const cutting_sink *)sink;
    if (self->is_too_long)
        pf_put_row(self->next, self->field, row, (uint32_t)self->field->shape[0], 0, self->whole);
    else
        self->next->close(self->next, row);
}

static pinfeed_status start_reader(pinfeed_source *source, void *opaque, pinfeed_error *error) {
    cut_reader *reader = opaque;
    pinfeed_source *inner = inner_of(source);
    if (!(reader->sinks = calloc(source->field_count, sizeof *reader->sinks)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < source->field_count; i++) {
        if (source->fields[i].shape[0] == inner->fields[i].shape[0])
            continue;
        reader->cutters[i] =
            (cutting_sink){{.open = open_row, .close = close_row, .open_part = open_part},
                           &source->fields[i],
                           .whole = malloc(pf_field_bytes(&inner->fields[i]))};
        if (!reader->cutters[i].whole)
            return PF_NO_MEMORY(error);
    }
    return pf_source_create_reader(inner, &reader->inner, error);
}

static void clear_reader(pinfeed_source *source, void *opaque) {
    cut_reader *reader = opaque;
    pf_source_destroy_reader(inner_of(source), reader->inner);
    for (size_t i = 0; i < source->field_count; i++)
        free(reader->cutters[i].whole);
    free(reader->sinks);
}

static pinfeed_status read_rows(pinfeed_source *source, void *opaque, const pf_request *request,
                                pinfeed_error *error) {
    cut_reader *reader = opaque;
    for (size_t i = 0; i < source->field_count; i++) {
        cutting_sink *cutter = &reader->cutters[i];
        cutter->next = request->sinks[i];
        cutter->sink.trail = cutter->next ? cutter->next->trail : NULL;
        reader->sinks[i] = cutter->next && cutter->whole ? &cutter->sink : cutter->next;
    }
    pf_request own = {request->samples, request->count, reader->sinks, request->context};
    return pf_source_read(inner_of(source), reader->inner, &own, error);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_source_hint(inner_of(source), ((cut_reader *)reader)->inner, samples, count);
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    PF_TRY(pf_source_measure(inner_of(source), ((cut_reader *)reader)->inner, field, samples, count,
                             lengths, error));
    for (size_t i = 0; i < count; i++)
        lengths[i] = PF_MIN(lengths[i], (uint32_t)source->fields[field].shape[0]);
    return PINFEED_OK;
}

static const pf_source_ops cut_ops = {.destroy = pf_combined_destroy_with_fields,
                                      .start_reader = start_reader,
                                      .clear_reader = clear_reader,
                                      .read = read_rows,
                                      .hint = hint,
                                      .measure = measure,
                                      .fingerprint = pf_combined_fingerprint,
                                      .held_bytes = pf_combined_held_bytes};

static bool can_be_cut(const pinfeed_field *field) {
    return field->kind == PINFEED_FIELD_SEQUENCE && field->role != PINFEED_ROLE_TEXT;
}

pinfeed_status pf_source_cut(pinfeed_source *source, uint32_t max_length, pinfeed_source **out,
                             pinfeed_error *error) {
    size_t main, count = source->field_count;
    PF_TRY(pf_combined_check(&source, 1, "cut to a maximum length", error));
    PF_TRY(pf_find_sequence(source, NULL, "max_length", &main, error));
    if (source->fields[main].role == PINFEED_ROLE_TEXT)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`max_length` never cuts text, and '%s' is yet to be tokenised",
                       source->fields[main].name);
    pinfeed_field *fields = pf_duplicate(source->fields, count, sizeof *fields);
    pinfeed_source *self =
        fields ? pf_combined_create(sizeof(pf_combined), &cut_ops, &source, 1) : NULL;
    if (!self) {
        free(fields);
        return PF_NO_MEMORY(error);
    }
    /* Beside sound, the maximum is meant for the tokens. */
    bool has_others = false;
    for (size_t i = 0; i < count; i++)
        has_others |= can_be_cut(&fields[i]) && !fields[i].sample_rate;
    for (size_t i = 0; i < count; i++)
        if (can_be_cut(&fields[i]) && !(has_others && fields[i].sample_rate))
            fields[i].shape[0] = PF_MIN(fields[i].shape[0], max_length);
    self->length = source->length;
    self->fields = fields;
    self->field_count = count;
    self->reader_bytes = sizeof(cut_reader) + count * sizeof(cutting_sink);
    *out = self;
    return PINFEED_OK;
}
