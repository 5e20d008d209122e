#include "source/spare_label.h"

#include "source/combine.h"
#include "source/fields.h"

#include <stdlib.h>
#include <string.h>

typedef struct unlabelled {
    pf_combined combined;
    size_t label; /* its place among the part's fields */
} unlabelled;

static pinfeed_status read_rest(pinfeed_source *source, void *reader, const pf_request *request,
                                pinfeed_error *error) {
    const unlabelled *self = (const unlabelled *)source;
    pf_sink **sinks = pf_combined_scratch(reader, (source->field_count + 1) * sizeof *sinks);
    if (!sinks)
        return PF_NO_MEMORY(error);
    sinks[self->label] = NULL;
    for (size_t i = 0; i < source->field_count; i++)
        sinks[i + (i >= self->label)] = request->sinks[i];
    pf_request own = *request;
    own.sinks = sinks;
    return pf_combined_read(&self->combined, reader, 0, &own, error);
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    const unlabelled *self = (const unlabelled *)source;
    return pf_combined_measure(&self->combined, reader, 0, field + (field >= self->label), samples,
                               count, lengths, error);
}

static const pf_source_ops unlabelled_ops = {.destroy = pf_combined_destroy_with_fields,
                                             .clear_reader = pf_combined_clear_reader,
                                             .read = read_rest,
                                             .hint = pf_wrapper_hint,
                                             .measure = measure,
                                             .fingerprint = pf_combined_fingerprint,
                                             .held_bytes = pf_combined_held_bytes};

bool pf_differs_by_spare_label(const pinfeed_source *source, const pinfeed_source *other) {
    if (!source->traits.has_spare_label || source->field_count != other->field_count + 1)
        return false;
    for (size_t i = 0; i < other->field_count; i++)
        if (!strcmp(other->fields[i].name, "label") ||
            pf_field_position(source, other->fields[i].name) == source->field_count)
            return false;
    return true;
}

pinfeed_status pf_drop_spare_label(pinfeed_source **source, pinfeed_error *error) {
    pinfeed_source *part = *source;
    pinfeed_field *fields = calloc(part->field_count, sizeof *fields);
    unlabelled *self = fields ? pf_combined_create(sizeof *self, &unlabelled_ops, source, 1) : NULL;
    if (!self) {
        free(fields);
        return PF_NO_MEMORY(error);
    }
    pinfeed_source *base = &self->combined.base;
    self->label = pf_field_position(part, "label");
    for (size_t i = 0; i < part->field_count; i++)
        if (i != self->label)
            fields[base->field_count++] = part->fields[i];
    base->fields = fields;
    base->length = part->length;
    base->traits.has_spare_label = false;
    pinfeed_source_release(part);
    *source = base;
    return PINFEED_OK;
}

pinfeed_status pf_lose_spare_label(pinfeed_source **source, pinfeed_error *error) {
    PF_TRY(pf_drop_spare_label(source, error));
    return pf_warn(&(*source)->warnings, error,
                   "a tar's labels are left out, since it is concatenated with samples that have "
                   "none; label those too, or read the tar without labels, as in PATH:image");
}
