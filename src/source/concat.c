/* The samples of several sources, one after the other.
 *
 * A loop that appends to a concatenation nests one level for each part, and the fingerprint depends
 * on that nesting. So the levels are kept, and each reader gets a flat concatenation of their
 * parts.
 */
#include "source/combine.h"

#include "base/random.h"
#include "base/util.h"
#include "source/classes.h"
#include "source/fields.h"
#include "source/merge.h"
#include "source/spare_label.h"
#include "source/widen.h"

#include <stdlib.h>
#include <string.h>

typedef struct concat_source {
    pf_combined combined;
    pinfeed_field *fields;
    int64_t *starts;     /* of each part */
    size_t *positions;   /* [part][field]: where the part has that field */
    pf_classes *classes; /* for each field; empty unless its names differ between parts */
    const struct concat_source *inner; /* the spine, if that is a concatenation */
    size_t inner_part;                 /* its number, or else the count of the parts */
    size_t flat_count; /* of the parts, with those of the inner levels in its place */
} concat_source;

/* The last part that starts at or before the index, so never an empty one. */
static size_t part_of(const concat_source *self, int64_t index) {
    size_t first = 0;
    for (size_t count = self->combined.part_count; count > 1; count -= count / 2)
        first += self->starts[first + count / 2] <= index ? count / 2 : 0;
    return first;
}

typedef struct scratch {
    pf_sample *grouped;
    size_t *part_of_sample;
    size_t *parts_met;
    pf_sink **sinks;
    pf_recoding_sink *recoders;
} scratch;

static bool borrow_scratch(pf_combined_reader *reader, size_t samples, size_t fields,
                           scratch *room) {
    room->grouped =
        pf_combined_scratch(reader, samples * (sizeof(pf_sample) + 2 * sizeof(size_t)) +
                                        fields * (sizeof(pf_sink *) + sizeof(pf_recoding_sink)));
    if (!room->grouped)
        return false;
    room->part_of_sample = (size_t *)(room->grouped + samples);
    room->parts_met = room->part_of_sample + samples;
    room->sinks = (pf_sink **)(room->parts_met + samples);
    room->recoders = (pf_recoding_sink *)(room->sinks + fields);
    return true;
}

/* A counting sort whose cost does not depend on the number of parts. It leaves the end of each
 * part's samples in its tally, and returns the number of parts met. */
static size_t group_by_part(const concat_source *self, pf_combined_reader *reader,
                            const pf_request *request, const scratch *room) {
    size_t met = 0;
    for (size_t i = 0; i < request->count; i++) {
        size_t part = room->part_of_sample[i] = part_of(self, request->samples[i].index);
        if (reader->parts[part].tally++ == 0)
            room->parts_met[met++] = part;
    }
    for (size_t i = 0, start = 0; i < met; i++) {
        size_t *tally = &reader->parts[room->parts_met[i]].tally, count = *tally;
        *tally = start;
        start += count;
    }
    for (size_t i = 0; i < request->count; i++) {
        size_t part = room->part_of_sample[i];
        pf_sample *sample = &room->grouped[reader->parts[part].tally++];
        *sample = request->samples[i];
        sample->index -= self->starts[part];
    }
    return met;
}

static pinfeed_status read_part(const concat_source *self, pf_combined_reader *reader, size_t part,
                                pf_request request, const scratch *room, pinfeed_error *error) {
    size_t field_count = self->combined.base.field_count;
    for (size_t i = 0; i < field_count; i++) {
        pf_sink *sink = request.sinks[i];
        room->recoders[i].met_unnamed_code = false;
        if (sink && self->classes[i].recodings && self->classes[i].recodings[part].codes) {
            pf_recoding_sink_init(&room->recoders[i], sink, self->classes[i].recodings[part]);
            sink = &room->recoders[i].base;
        }
        room->sinks[self->positions[part * field_count + i]] = sink;
    }
    request.sinks = room->sinks;
    PF_TRY(pf_combined_read(&self->combined, reader, part, &request, error));
    for (size_t i = 0; i < field_count; i++)
        if (room->recoders[i].met_unnamed_code)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "field '%s' of source %zu has a code with no class name, so it cannot "
                           "be matched with the other sources; name every class",
                           self->fields[i].name, part);
    return PINFEED_OK;
}

static pinfeed_status concat_read(pinfeed_source *source, void *opaque, const pf_request *request,
                                  pinfeed_error *error) {
    const concat_source *self = (const concat_source *)source;
    pf_combined_reader *reader = opaque;
    scratch room;
    if (!borrow_scratch(reader, request->count, source->field_count, &room))
        return PF_NO_MEMORY(error);
    size_t met = group_by_part(self, reader, request, &room);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0, start = 0; i < met; i++) {
        size_t part = room.parts_met[i];
        pf_request own = *request;
        own.samples = room.grouped + start;
        own.count = reader->parts[part].tally - start;
        start += own.count;
        reader->parts[part].tally = 0;
        if (status == PINFEED_OK)
            status = read_part(self, reader, part, own, &room, error);
    }
    return status;
}

/* Renumbers the leading samples that lie in one part into `run`, and returns that part. */
static size_t take_run(const concat_source *self, const pf_sample *samples, size_t count,
                       pf_sample *run, size_t *length) {
    size_t part = part_of(self, samples[0].index), at = 0;
    int64_t start = self->starts[part], end = start + self->combined.parts[part]->length;
    for (; at < count && samples[at].index >= start && samples[at].index < end; at++) {
        run[at] = samples[at];
        run[at].index -= start;
    }
    *length = at;
    return part;
}

/* Neighbours in one part go together, so that the storage can merge their ranges. */
static void concat_hint(pinfeed_source *source, void *reader, const pf_sample *samples,
                        size_t count) {
    const concat_source *self = (const concat_source *)source;
    pf_sample *run = pf_combined_scratch(reader, count * sizeof *run);
    for (size_t at = 0, length; run && at < count; at += length) {
        size_t part = take_run(self, samples + at, count - at, run, &length);
        pf_combined_hint(&self->combined, reader, part, run, length);
    }
}

static pinfeed_status concat_measure(pinfeed_source *source, void *reader, size_t field,
                                     const pf_sample *samples, size_t count, uint32_t *lengths,
                                     pinfeed_error *error) {
    const concat_source *self = (const concat_source *)source;
    pf_sample *run = pf_combined_scratch(reader, count * sizeof *run);
    if (!run)
        return PF_NO_MEMORY(error);
    for (size_t at = 0, length; at < count; at += length) {
        size_t part = take_run(self, samples + at, count - at, run, &length);
        PF_TRY(pf_combined_measure(&self->combined, reader, part,
                                   self->positions[part * source->field_count + field], run, length,
                                   lengths + at, error));
    }
    return PINFEED_OK;
}

/* One level on the way down. Its parts fill the flat list from `front` up to `back`. */
typedef struct level {
    const concat_source *source;
    size_t front;
    size_t back;
} level;

static level top_level(const concat_source *self) {
    return (level){self, 0, self->flat_count};
}

static level next_level(level at) {
    const concat_source *self = at.source;
    return (level){self->inner, at.front + self->inner_part,
                   at.back + self->inner_part + 1 - self->combined.part_count};
}

static size_t flat_place(level at, size_t part) {
    return part < at.source->inner_part ? at.front + part
                                        : at.back - (at.source->combined.part_count - part);
}

/* Borrowed, in an array to free. NULL when out of memory. */
static pinfeed_source **list_flat_parts(const concat_source *self) {
    pinfeed_source **parts = calloc(self->flat_count, sizeof *parts);
    for (level at = top_level(self); parts && at.source; at = next_level(at))
        for (size_t part = 0; part < at.source->combined.part_count; part++)
            if (part != at.source->inner_part)
                parts[flat_place(at, part)] = at.source->combined.parts[part];
    return parts;
}

enum { REHEARSALS_AT_ONCE = 32 }; /* each asks for many ranges */

static pinfeed_status rehearse_fingerprint(void *parts, size_t index, pinfeed_error *error) {
    pinfeed_source *part = ((pinfeed_source **)parts)[index];
    return part->traits.hints == PF_HINTS_ALWAYS && !part->traits.side_effects &&
                   !part->traits.costly_readers
               ? part->ops->fingerprint(part, &(uint64_t){0}, error)
               : PINFEED_OK;
}

/* Each level folds in its length, and then its parts. */
static pinfeed_status concat_fingerprint(pinfeed_source *source, uint64_t *hash,
                                         pinfeed_error *error) {
    const concat_source *self = (const concat_source *)source;
    pinfeed_source **parts = list_flat_parts(self);
    pinfeed_status status = parts ? PINFEED_OK : PF_NO_MEMORY(error);
    /* Each hash needs the one before, but remote parts can fetch their bytes side by side. */
    if (parts && source->traits.hints == PF_HINTS_ALWAYS)
        status = pf_overlap(self->flat_count, REHEARSALS_AT_ONCE, "hashing", rehearse_fingerprint,
                            (void *)parts, error);
    level at = top_level(self);
    for (size_t i = 0; i < self->flat_count && status == PINFEED_OK; i++) {
        for (; at.source && at.front == i; at = next_level(at))
            *hash = pf_derive(*hash, (uint64_t)at.source->combined.base.length);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every place has a part
        status = parts[i]->ops->fingerprint(parts[i], hash, error);
    }
    free(parts);
    return status;
}

static uint64_t concat_held_bytes(pinfeed_source *source) {
    uint64_t bytes = 0;
    for (const concat_source *self = (const concat_source *)source; self; self = self->inner)
        for (size_t part = 0; part < self->combined.part_count; part++)
            if (part != self->inner_part)
                bytes += pf_source_held_bytes(self->combined.parts[part]);
    return bytes;
}

static void concat_destroy(pinfeed_source *source) {
    concat_source *self = (concat_source *)source;
    for (size_t i = 0; self->classes && i < source->field_count; i++)
        pf_classes_end(&self->classes[i]);
    free(self->classes);
    free(self->fields);
    free(self->starts);
    free(self->positions);
    pf_combined_destroy(source);
}

static const pf_source_ops concat_ops = {.destroy = concat_destroy,
                                         .clear_reader = pf_combined_clear_reader,
                                         .read = concat_read,
                                         .hint = concat_hint,
                                         .measure = concat_measure,
                                         .fingerprint = concat_fingerprint,
                                         .held_bytes = concat_held_bytes,
                                         .reads_sections = true};

/* It has the first source's fields, and room for the rest. *out is set even after a failure. */
static pinfeed_status create(pinfeed_source *const *sources, size_t count, concat_source **out,
                             pinfeed_error *error) {
    concat_source *self = *out = pf_combined_create(sizeof *self, &concat_ops, sources, count);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_source *base = &self->combined.base;
    size_t fields = base->field_count = sources[0]->field_count;
    base->fields = self->fields = pf_duplicate(sources[0]->fields, fields, sizeof *self->fields);
    self->starts = calloc(count, sizeof *self->starts);
    self->positions = calloc(count, fields * sizeof *self->positions);
    self->classes = calloc(fields, sizeof *self->classes);
    self->inner_part = self->flat_count = count;
    return self->fields && self->starts && self->positions && self->classes ? PINFEED_OK
                                                                            : PF_NO_MEMORY(error);
}

/* Reading nested levels. */

/* NULL if this level leaves the field's codes as they are. */
static const pf_recoding *recodings_of(const concat_source *self, const char *field) {
    return self->classes[pf_field_position(&self->combined.base, field)].recodings;
}

/* Gives each part of `flat` the one recoding that does what the levels above it do in turn. */
static pinfeed_status compose_recodings(const concat_source *top, concat_source *flat, size_t field,
                                        pinfeed_error *error) {
    const char *name = flat->fields[field].name;
    size_t room = 0;
    for (const concat_source *self = top; self; self = self->inner) {
        const pf_recoding *own = recodings_of(self, name);
        for (size_t part = 0; own && part < self->combined.part_count; part++)
            room += own[part].count;
    }
    if (!room)
        return PINFEED_OK;
    pf_recoding *composed = flat->classes[field].recodings =
        calloc(top->flat_count, sizeof *composed);
    int64_t *codes = flat->classes[field].codes = calloc(room, sizeof *codes);
    if (!composed || !codes)
        return PF_NO_MEMORY(error);
    pf_recoding below = {0};
    for (level at = top_level(top); at.source; at = next_level(at)) {
        const pf_recoding *own = recodings_of(at.source, name), above = below;
        for (size_t part = 0; part < at.source->combined.part_count; part++) {
            pf_recoding *to =
                part == at.source->inner_part ? &below : &composed[flat_place(at, part)];
            *to = own ? (pf_recoding){codes, own[part].count} : above;
            for (size_t i = 0; own && i < own[part].count; i++)
                *codes++ = above.codes ? above.codes[own[part].codes[i]] : own[part].codes[i];
        }
    }
    return PINFEED_OK;
}

typedef struct nested_reader {
    concat_source *flat;
    void *reader;
} nested_reader;

static pinfeed_status nested_start_reader(pinfeed_source *source, void *reader,
                                          pinfeed_error *error) {
    const concat_source *self = (const concat_source *)source;
    nested_reader *own = reader;
    pinfeed_source **parts = list_flat_parts(self);
    pinfeed_status status =
        parts ? create(parts, self->flat_count, &own->flat, error) : PF_NO_MEMORY(error);
    free(parts);
    PF_TRY(status);
    concat_source *flat = own->flat;
    size_t fields = source->field_count;
    for (size_t part = 0; part < self->flat_count; part++) {
        const pinfeed_source *each = flat->combined.parts[part];
        flat->starts[part] = flat->combined.base.length;
        flat->combined.base.length += each->length;
        for (size_t field = 0; field < fields; field++)
            flat->positions[part * fields + field] =
                pf_field_position(each, self->fields[field].name);
    }
    for (size_t field = 0; field < fields; field++)
        PF_TRY(compose_recodings(self, flat, field, error));
    return pf_source_create_reader(&flat->combined.base, &own->reader, error);
}

static void nested_clear_reader(pinfeed_source *source, void *reader) {
    (void)source;
    const nested_reader *own = reader;
    pf_source_destroy_reader((pinfeed_source *)own->flat, own->reader);
    pinfeed_source_release((pinfeed_source *)own->flat);
}

static pinfeed_status nested_read(pinfeed_source *source, void *reader, const pf_request *request,
                                  pinfeed_error *error) {
    (void)source;
    const nested_reader *own = reader;
    return concat_read(&own->flat->combined.base, own->reader, request, error);
}

static void nested_hint(pinfeed_source *source, void *reader, const pf_sample *samples,
                        size_t count) {
    (void)source;
    const nested_reader *own = reader;
    concat_hint(&own->flat->combined.base, own->reader, samples, count);
}

static pinfeed_status nested_measure(pinfeed_source *source, void *reader, size_t field,
                                     const pf_sample *samples, size_t count, uint32_t *lengths,
                                     pinfeed_error *error) {
    (void)source;
    const nested_reader *own = reader;
    return concat_measure(&own->flat->combined.base, own->reader, field, samples, count, lengths,
                          error);
}

static const pf_source_ops nested_ops = {.destroy = concat_destroy,
                                         .start_reader = nested_start_reader,
                                         .clear_reader = nested_clear_reader,
                                         .read = nested_read,
                                         .hint = nested_hint,
                                         .measure = nested_measure,
                                         .fingerprint = concat_fingerprint,
                                         .held_bytes = concat_held_bytes,
                                         .reads_sections = true};

static void note_nesting(concat_source *self) {
    pinfeed_source *base = &self->combined.base;
    if (base->spine->ops != &concat_ops && base->spine->ops != &nested_ops)
        return;
    base->ops = &nested_ops;
    base->reader_bytes = sizeof(nested_reader);
    base->depth = base->spine->depth;
    self->inner = (const concat_source *)base->spine;
    self->flat_count += self->inner->flat_count - 1;
    for (size_t part = self->combined.part_count; part--;)
        if (self->combined.parts[part] == base->spine &&
            self->inner_part == self->combined.part_count)
            self->inner_part = part;
        else
            base->depth = PF_MAX(base->depth, self->combined.parts[part]->depth + 1);
}

/* Matching the parts' fields. */

/* `own` is room for this field as each part describes it. */
static pinfeed_status merge_parts(concat_source *self, size_t field, const pinfeed_field **own,
                                  const char *const *labels, pinfeed_error *error) {
    size_t count = self->combined.part_count, unnamed = count;
    pinfeed_field *merged = &self->fields[field];
    bool recode = false;
    for (size_t part = 0; part < count; part++) {
        const pinfeed_source *source = self->combined.parts[part];
        size_t position = pf_field_position(source, merged->name);
        self->positions[part * source->field_count + field] = position;
        own[part] = &source->fields[position];
        PF_TRY(pf_merge_field(merged, own[part], labels, part, error));
        recode |= pf_classes_clash(merged, own[part]);
        if (!own[part]->class_count && source->length)
            unnamed = part;
    }
    if (!recode)
        return PINFEED_OK;
    if (unnamed < count) {
        pf_error_set(error, PINFEED_ERROR_DATA,
                     "cannot concatenate field '%s': the inputs have different class names, and ",
                     merged->name);
        pf_append_part_label(error, labels, unnamed);
        pf_error_append(error, " has none to match by; give every input the same classes");
        return PINFEED_ERROR_DATA;
    }
    PF_TRY(pf_classes_merge(&self->classes[field], own, count, error));
    merged->class_names = self->classes[field].names;
    merged->class_count = self->classes[field].set.count;
    return PINFEED_OK;
}

static pinfeed_status lay_out(concat_source *self, const pinfeed_field **own,
                              const char *const *labels, pinfeed_error *error) {
    pinfeed_source *base = &self->combined.base, **parts = self->combined.parts;
    size_t count = self->combined.part_count;
    for (size_t part = 0; part < count; part++) {
        if (!pf_same_field_names(parts[0], parts[part])) {
            pf_error_set(error, PINFEED_ERROR_DATA, "cannot concatenate the fields ");
            pf_append_field_names(error, parts[0]);
            pf_error_append(error, " with the fields ");
            pf_append_field_names(error, parts[part]);
            pf_error_append(error, " of ");
            pf_append_part_label(error, labels, part);
            pf_error_append(error, "; every source needs the same ones");
            return PINFEED_ERROR_DATA;
        }
        self->starts[part] = base->length;
        if (__builtin_add_overflow(base->length, parts[part]->length, &base->length))
            return PF_FAIL(error, PINFEED_ERROR_DATA, "the sources have 2^63 samples or more");
    }
    for (size_t field = 0; field < base->field_count; field++)
        PF_TRY(merge_parts(self, field, own, labels, error));
    return PINFEED_OK;
}

static pinfeed_status lose_spare_labels(pinfeed_source **parts, size_t count,
                                        pinfeed_error *error) {
    const pinfeed_source *fewest = parts[0];
    for (size_t i = 1; i < count; i++)
        fewest = parts[i]->field_count < fewest->field_count ? parts[i] : fewest;
    for (size_t i = 0; i < count; i++)
        if (pf_differs_by_spare_label(parts[i], fewest))
            PF_TRY(pf_lose_spare_label(&parts[i], error));
    return PINFEED_OK;
}

static pinfeed_status check_tails(pinfeed_source *const *sources, size_t count,
                                  pinfeed_error *error) {
    for (size_t i = 1; i < count; i++)
        if (!sources[i]->traits.tail != !sources[0]->traits.tail)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "only some of these sources are erased or mixed; give those ops to the "
                           "concatenation");
    return PINFEED_OK;
}

pinfeed_status pf_source_concat(pinfeed_source *const *sources, const char *const *labels,
                                size_t count, pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    PF_TRY(pf_combined_check(sources, count, "concatenated", error));
    if (count == 1) {
        *out = pinfeed_source_retain(sources[0]);
        return PINFEED_OK;
    }
    concat_source *self = NULL;
    const pinfeed_field **own = calloc(count, sizeof *own);
    pinfeed_source **parts = pf_retain_sources(sources, count);
    pinfeed_status status =
        own && parts ? lose_spare_labels(parts, count, error) : PF_NO_MEMORY(error);
    if (status == PINFEED_OK)
        status = pf_agree_on_token_types(parts, count, error);
    if (status == PINFEED_OK)
        status = create(parts, count, &self, error);
    if (status == PINFEED_OK)
        status = lay_out(self, own, labels, error);
    if (status == PINFEED_OK)
        status = check_tails(sources, count, error);
    if (status == PINFEED_OK)
        note_nesting(self);
    pf_release_sources(parts, count);
    free(own);
    return pf_source_finish((pinfeed_source *)self, status, out);
}

pinfeed_status pinfeed_source_concat(pinfeed_source *const *sources, size_t count,
                                     pinfeed_source **out, pinfeed_error *error) {
    return pf_source_concat(sources, NULL, count, out, error);
}
