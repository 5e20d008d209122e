#include "source/cut.h"

#include "base/util.h"
#include "source/cutter.h"
#include "source/fields.h"
#include "source/measure.h"

#include <stdlib.h>

static void *open_part(pf_sink *sink, uint32_t row, uint32_t length, pf_items *wanted) {
    pf_cutter *self = (pf_cutter *)sink;
    self->is_whole = false;
    return pf_open_sequence(self->next, row, PF_MIN(length, (uint32_t)self->field->shape[0]),
                            wanted);
}

static void *open_row(pf_sink *sink, uint32_t row, uint32_t length, uint32_t width) {
    pf_cutter *self = (pf_cutter *)sink;
    self->is_whole = length > self->field->shape[0];
    return self->is_whole ? self->whole : self->next->open(self->next, row, length, width);
}

static void close_row(pf_sink *sink, uint32_t row) {
    const pf_cutter *self = (const pf_cutter *)sink;
    if (self->is_whole)
        pf_put_row(self->next, self->field, row, (uint32_t)self->field->shape[0], 0, self->whole);
    else
        self->next->close(self->next, row);
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    pf_sink sink = {.open = open_row, .close = close_row, .open_part = open_part};
    return pf_cutting_start(source, reader, sink, NULL, error);
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    PF_TRY(pf_wrapper_measure(source, reader, field, samples, count, lengths, error));
    for (size_t i = 0; i < count; i++)
        lengths[i] = PF_MIN(lengths[i], (uint32_t)source->fields[field].shape[0]);
    return PINFEED_OK;
}

static const pf_source_ops cut_ops = {.destroy = pf_combined_destroy_with_fields,
                                      .start_reader = start_reader,
                                      .clear_reader = pf_cutting_clear,
                                      .read = pf_cutting_read,
                                      .hint = pf_wrapper_hint,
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
    *out = self;
    return PINFEED_OK;
}
