#include "source/cutter.h"

#include "source/fields.h"

#include <stdlib.h>
#include <string.h>

static pinfeed_source *inner_of(const pinfeed_source *source) {
    return ((const pf_combined *)source)->parts[0];
}

bool pf_same_row_shape(const pinfeed_field *a, const pinfeed_field *b) {
    return a->ndim == b->ndim && !memcmp(a->shape, b->shape, a->ndim * sizeof *a->shape);
}

pinfeed_status pf_cutting_start(pinfeed_source *source, pf_cutting_reader *reader, pf_sink sink,
                                pf_source_test *needs_room, pinfeed_error *error) {
    pinfeed_source *inner = inner_of(source);
    if (!(reader->sinks = calloc(source->field_count, sizeof *reader->sinks)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < source->field_count; i++) {
        const pinfeed_field *stored = &inner->fields[i];
        if (pf_same_row_shape(stored, &source->fields[i]))
            continue;
        reader->cutters[i] = (pf_cutter){sink, source, stored, .field = &source->fields[i]};
        if ((!needs_room || pf_source_has_part(inner, needs_room, stored)) &&
            !(reader->cutters[i].whole = malloc(pf_field_bytes(stored))))
            return PF_NO_MEMORY(error);
    }
    return pf_source_create_reader(inner, &reader->inner, error);
}

void pf_cutting_clear(pinfeed_source *source, void *opaque) {
    pf_cutting_reader *reader = opaque;
    pf_source_destroy_reader(inner_of(source), reader->inner);
    for (size_t i = 0; i < source->field_count; i++)
        free(reader->cutters[i].whole);
    free(reader->sinks);
}

pinfeed_status pf_cutting_read(pinfeed_source *source, void *opaque, const pf_request *request,
                               pinfeed_error *error) {
    pf_cutting_reader *reader = opaque;
    for (size_t i = 0; i < source->field_count; i++) {
        pf_cutter *cutter = &reader->cutters[i];
        pf_sink *next = reader->sinks[i] = request->sinks[i];
        if (!next || !cutter->field)
            continue;
        cutter->request = request;
        cutter->next = next;
        cutter->sink.trail = next->trail;
        cutter->sink.pad_value = next->pad_value;
        reader->sinks[i] = &cutter->sink;
    }
    pf_request own = {request->samples, request->count, reader->sinks, request->context};
    return pf_source_read(inner_of(source), reader->inner, &own, error);
}

void pf_cutting_hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_source_hint(inner_of(source), ((pf_cutting_reader *)reader)->inner, samples, count);
}

pinfeed_status pf_cutting_measure(pinfeed_source *source, void *reader, size_t field,
                                  const pf_sample *samples, size_t count, uint32_t *lengths,
                                  pinfeed_error *error) {
    return pf_source_measure(inner_of(source), ((pf_cutting_reader *)reader)->inner, field, samples,
                             count, lengths, error);
}
