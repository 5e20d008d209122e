#include "source/measure.h"

#include "base/util.h"
#include "source/fields.h"

#include <stdlib.h>

enum { RUN = 256 };

/* How likely a field is the one whose lengths matter. Of equals, the first is taken. */
static uint64_t score_of(const pinfeed_field *field) {
    enum { LONGEST = INT32_MAX };
    if (field->kind != PINFEED_FIELD_SEQUENCE)
        return 0;
    if (field->role == PINFEED_ROLE_TEXT) /* prose is longer than an id */
        return 1 + (uint64_t)PF_MIN(field->shape[0], LONGEST);
    bool is_usual = !strcmp(field->name, "x") || !strcmp(field->name, "input_ids");
    return (uint64_t)LONGEST + (is_usual ? 4 : field->sample_rate ? 3 : 2);
}

pinfeed_status pf_find_sequence(const pinfeed_source *source, const char *name, const char *option,
                                size_t *field, pinfeed_error *error) {
    const pinfeed_field *fields = source->fields;
    *field = 0;
    if (name)
        PF_TRY(pf_find_field(source, name, field, error));
    for (size_t i = 1; !name && i < source->field_count; i++)
        *field = score_of(&fields[i]) > score_of(&fields[*field]) ? i : *field;
    if (fields[*field].kind == PINFEED_FIELD_SEQUENCE)
        return PINFEED_OK;
    pf_error_set(error, PINFEED_ERROR_DATA, "`%s` needs a field whose rows differ in length, but ",
                 option);
    if (name)
        pf_error_append(error, "'%s' is not such", name);
    else
        pf_error_append(error, "the data has none");
    pf_error_append(error, "; its fields are ");
    pf_append_field_names(error, source);
    return PINFEED_ERROR_DATA;
}

typedef struct length_sink {
    pf_sink sink;
    uint32_t *lengths;
    void *room;
} length_sink;

static void *note_length(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)width;
    ((length_sink *)sink)->lengths[row] = height;
    return ((length_sink *)sink)->room;
}

static void *want_nothing(pf_sink *sink, uint32_t row, uint32_t length, pf_items *wanted) {
    wanted->count = 0;
    return note_length(sink, row, length, 0);
}

static void close_row(pf_sink *sink, uint32_t row) {
    (void)sink, (void)row;
}

static void ignore_skip(pf_read_context *context, uint32_t row, const pinfeed_error *reason) {
    (void)context, (void)row, (void)reason;
}

static pinfeed_status read_lengths(pf_measurer *self, size_t field, const pf_sample *samples,
                                   size_t count, uint32_t *lengths, pinfeed_error *error) {
    pinfeed_source *source = self->source;
    size_t sink_bytes = pf_round_up(source->field_count * sizeof(pf_sink *), 16);
    if (!pf_bytes_reserve(&self->room, sink_bytes + pf_field_bytes(&source->fields[field])))
        return PF_NO_MEMORY(error);
    length_sink sink = {{.open = note_length, .close = close_row, .open_part = want_nothing},
                        .room = (char *)self->room.data + sink_bytes};
    pf_sink **sinks = memset(self->room.data, 0, sink_bytes);
    sinks[field] = &sink.sink;
    atomic_bool never = false;
    pf_budget nothing = {0};
    pf_read_context context = {.stop = self->context ? self->context->stop : &never,
                               .budget = self->context ? self->context->budget : &nothing,
                               .warnings = self->context ? self->context->warnings : NULL,
                               .skip = ignore_skip};
    self->has_read = true;
    for (size_t first = 0; first < count; first += RUN) {
        pf_sample run[RUN];
        pf_request request = {run, PF_MIN(count - first, RUN), sinks, &context};
        for (uint32_t row = 0; row < request.count; row++)
            run[row] = (pf_sample){samples[first + row].index, samples[first + row].random_key,
                                   .row = row};
        sink.lengths = lengths + first;
        PF_TRY(pf_check_stop(&context, error));
        PF_TRY(pf_source_read(source, self->reader, &request, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_measure(pf_measurer *self, size_t field, const pf_sample *samples, size_t count,
                          uint32_t *lengths, pinfeed_error *error) {
    pinfeed_status status =
        pf_source_measure(self->source, self->reader, field, samples, count, lengths, error);
    return status == PINFEED_ERROR_UNSUPPORTED
               ? read_lengths(self, field, samples, count, lengths, error)
               : status;
}

pinfeed_status pf_measure_leniently(pf_measurer *self, size_t field, const pf_sample *samples,
                                    size_t count, uint32_t *lengths, pinfeed_error *error) {
    pinfeed_status status = pf_measure(self, field, samples, count, lengths, error);
    if (status != PINFEED_ERROR_DATA)
        return status;
    *lengths = 0;
    if (count == 1)
        return PINFEED_OK;
    size_t half = count / 2;
    PF_TRY(pf_measure_leniently(self, field, samples, half, lengths, error));
    return pf_measure_leniently(self, field, samples + half, count - half, lengths + half, error);
}

void pf_measurer_clear(pf_measurer *self) {
    free(self->room.data);
}
