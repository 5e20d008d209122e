#include "source/cutter.h"

#include "source/fields.h"

#include <stdlib.h>
#include <string.h>

/* The reader's scratch holds a cutter for each field, and then the sinks for the part. */
static pf_sink **sinks_of(const pinfeed_source *source, pf_cutter *cutters) {
    return (pf_sink **)(cutters + source->field_count);
}

bool pf_same_row_shape(const pinfeed_field *a, const pinfeed_field *b) {
    return a->ndim == b->ndim && !memcmp(a->shape, b->shape, a->ndim * sizeof *a->shape);
}

pinfeed_status pf_cutting_start(pinfeed_source *source, pf_combined_reader *reader, pf_sink sink,
                                pf_source_test *needs_room, pinfeed_error *error) {
    pinfeed_source *inner = ((const pf_combined *)source)->parts[0];
    size_t bytes = source->field_count * (sizeof(pf_cutter) + sizeof(pf_sink *));
    pf_cutter *cutters = pf_combined_scratch(reader, bytes);
    if (!cutters)
        return PF_NO_MEMORY(error);
    memset(cutters, 0, bytes);
    for (size_t i = 0; i < source->field_count; i++) {
        const pinfeed_field *stored = &inner->fields[i];
        if (pf_same_row_shape(stored, &source->fields[i]))
            continue;
        cutters[i] = (pf_cutter){sink, source, stored, .field = &source->fields[i]};
        if ((!needs_room || pf_source_has_part(inner, needs_room, stored)) &&
            !(cutters[i].whole = malloc(pf_field_bytes(stored))))
            return PF_NO_MEMORY(error);
    }
    return pf_source_create_reader(inner, &reader->parts[0].reader, error);
}

void pf_cutting_clear(pinfeed_source *source, void *reader) {
    const pf_cutter *cutters = ((pf_combined_reader *)reader)->scratch;
    for (size_t i = 0; cutters && i < source->field_count; i++)
        free(cutters[i].whole);
    pf_combined_clear_reader(source, reader);
}

pinfeed_status pf_cutting_read(pinfeed_source *source, void *reader, const pf_request *request,
                               pinfeed_error *error) {
    pf_cutter *cutters = ((pf_combined_reader *)reader)->scratch;
    pf_sink **sinks = sinks_of(source, cutters);
    for (size_t i = 0; i < source->field_count; i++) {
        pf_cutter *cutter = &cutters[i];
        pf_sink *next = sinks[i] = request->sinks[i];
        if (!next || !cutter->field)
            continue;
        cutter->request = request;
        cutter->next = next;
        cutter->sink.trail = next->trail;
        cutter->sink.pad_value = next->pad_value;
        sinks[i] = &cutter->sink;
    }
    pf_request own = {request->samples, request->count, sinks, request->context};
    return pf_combined_read((const pf_combined *)source, reader, 0, &own, error);
}
