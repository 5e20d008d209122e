/* The fields of several sources, side by side. */
#include "source/combine.h"

#include "base/random.h"
#include "source/fields.h"
#include "source/spare_label.h"

#include <inttypes.h>
#include <stdlib.h>

static pinfeed_status join_read(pinfeed_source *source, void *reader, const pf_request *request,
                                pinfeed_error *error) {
    const pf_combined *self = (const pf_combined *)source;
    pf_request own = *request;
    for (size_t i = 0; i < self->part_count; i++) {
        size_t fields = self->parts[i]->field_count;
        if (pf_wants_any(own.sinks, fields))
            PF_TRY(pf_combined_read(self, reader, i, &own, error));
        own.sinks += fields;
    }
    return PINFEED_OK;
}

static void join_hint(pinfeed_source *source, void *reader, const pf_sample *samples,
                      size_t count) {
    const pf_combined *self = (const pf_combined *)source;
    for (size_t i = 0; i < self->part_count; i++)
        pf_combined_hint(self, reader, i, samples, count);
}

static pinfeed_status join_measure(pinfeed_source *source, void *reader, size_t field,
                                   const pf_sample *samples, size_t count, uint32_t *lengths,
                                   pinfeed_error *error) {
    const pf_combined *self = (const pf_combined *)source;
    size_t part = 0;
    while (field >= self->parts[part]->field_count)
        field -= self->parts[part++]->field_count;
    return pf_combined_measure(self, reader, part, field, samples, count, lengths, error);
}

/* A sum, because the order in which fields were given does not change the data. */
static pinfeed_status join_fingerprint(pinfeed_source *source, uint64_t *hash,
                                       pinfeed_error *error) {
    const pf_combined *self = (const pf_combined *)source;
    uint64_t sum = 0;
    for (size_t i = 0; i < self->part_count; i++) {
        uint64_t own = 0;
        PF_TRY(self->parts[i]->ops->fingerprint(self->parts[i], &own, error));
        sum += own;
    }
    *hash = pf_derive(*hash, sum);
    return PINFEED_OK;
}

/* By the first part that has names. */
static bool join_name_sample(pinfeed_source *source, int64_t index, pf_bytes *name) {
    pinfeed_source *const *part = ((const pf_combined *)source)->parts;
    while (!(*part)->ops->name_sample)
        part++;
    return (*part)->ops->name_sample(*part, index, name);
}

static const pf_source_ops join_ops = {.destroy = pf_combined_destroy_with_fields,
                                       .clear_reader = pf_combined_clear_reader,
                                       .read = join_read,
                                       .hint = join_hint,
                                       .measure = join_measure,
                                       .fingerprint = join_fingerprint,
                                       .held_bytes = pf_combined_held_bytes,
                                       .reads_sections = true};

static const pf_source_ops named_join_ops = {.destroy = pf_combined_destroy_with_fields,
                                             .clear_reader = pf_combined_clear_reader,
                                             .read = join_read,
                                             .hint = join_hint,
                                             .measure = join_measure,
                                             .fingerprint = join_fingerprint,
                                             .name_sample = join_name_sample,
                                             .held_bytes = pf_combined_held_bytes,
                                             .reads_sections = true};

static void describe_length(pinfeed_error *error, const pinfeed_source *source, const char *label) {
    pf_error_append(error, "'%s'", source->fields[0].name);
    if (label)
        pf_error_append(error, " (%s)", label);
    pf_error_append(error, " has %" PRId64 " rows", source->length);
}

static pinfeed_status add_fields(pf_combined *self, pinfeed_field *fields, size_t part,
                                 const char *const *labels, pinfeed_error *error) {
    const pinfeed_source *source = self->parts[part];
    if (source->length != self->base.length) {
        pf_error_set(error, PINFEED_ERROR_DATA, "the fields have unequal lengths: ");
        describe_length(error, self->parts[0], labels ? labels[0] : NULL);
        pf_error_append(error, ", but ");
        describe_length(error, source, labels ? labels[part] : NULL);
        pf_error_append(error, "; every field needs one row for each sample");
        return PINFEED_ERROR_DATA;
    }
    /* A part's own names differ, so only those of the earlier parts can clash with them. */
    const pinfeed_source earlier = {.fields = fields, .field_count = self->base.field_count};
    for (size_t i = 0; i < source->field_count; i++) {
        if (pf_field_position(&earlier, source->fields[i].name) < earlier.field_count) {
            pf_error_set(error, PINFEED_ERROR_DATA, "the field '%s' appears twice",
                         source->fields[i].name);
            if (labels) {
                pf_error_append(error, ": %s has it among the fields ", labels[part]);
                pf_append_field_names(error, source);
            }
            pf_error_append(error, "; to be joined, inputs need different fields, and to be "
                                   "concatenated, exactly the same ones");
            return PINFEED_ERROR_DATA;
        }
        fields[self->base.field_count++] = source->fields[i];
    }
    return PINFEED_OK;
}

static pinfeed_status join(pinfeed_source *const *sources, const char *const *labels, size_t count,
                           pinfeed_source **out, pinfeed_error *error) {
    size_t field_count = 0;
    const pf_source_ops *ops = &join_ops;
    for (size_t i = 0; i < count; i++) {
        field_count += sources[i]->field_count;
        ops = sources[i]->ops->name_sample ? &named_join_ops : ops;
    }
    pf_combined *self = pf_combined_create(sizeof *self, ops, sources, count);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_field *fields = calloc(field_count + 1, sizeof *fields);
    self->base.fields = fields;
    self->base.length = sources[0]->length;
    pinfeed_status status = fields ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = add_fields(self, fields, i, labels, error);
    return pf_source_finish(&self->base, status, out);
}

/* A label that was asked for stays, or else the first spare one. */
static pinfeed_status drop_spare_labels(pinfeed_source **parts, size_t count,
                                        pinfeed_error *error) {
    bool has_label = false;
    for (size_t i = 0; i < count; i++)
        has_label |=
            !parts[i]->traits.has_spare_label && pinfeed_source_find_field(parts[i], "label");
    for (size_t i = 0; i < count; i++) {
        if (has_label && parts[i]->traits.has_spare_label)
            PF_TRY(pf_drop_spare_label(&parts[i], error));
        has_label |= parts[i]->traits.has_spare_label;
    }
    return PINFEED_OK;
}

pinfeed_status pf_source_join(pinfeed_source *const *sources, const char *const *labels,
                              size_t count, pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    PF_TRY(pf_combined_check(sources, count, "joined", error));
    if (count == 1) {
        *out = pinfeed_source_retain(sources[0]);
        return PINFEED_OK;
    }
    pinfeed_source **parts = pf_retain_sources(sources, count);
    pinfeed_status status = parts ? drop_spare_labels(parts, count, error) : PF_NO_MEMORY(error);
    if (status == PINFEED_OK)
        status = join(parts, labels, count, out, error);
    pf_release_sources(parts, count);
    return status;
}

pinfeed_status pinfeed_source_join(pinfeed_source *const *sources, size_t count,
                                   pinfeed_source **out, pinfeed_error *error) {
    return pf_source_join(sources, NULL, count, out, error);
}
