/* Owns the packed fields, and copies each piece that packing.c names into its place in a row. */
#include "source/pack.h"

#include "base/dtype.h"
#include "base/random.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/fields.h"
#include "source/packing.h"

#include <inttypes.h>
#include <stdlib.h>

enum { POSITIONS, SEGMENTS, ADDED_FIELDS };
static const char *const added_names[] = {"position_ids", "segment_ids"};
/* Below this, rows that are many enough to be filled get a warning. */
#define POOR_FILL 0.9
enum { MANY_ROWS = 100 };

typedef struct pack_source {
    pf_combined combined;
    pinfeed_source *inner;
    pf_packing *packing;
    uint32_t row_length;
    pinfeed_field *fields; /* the packed ones, and then the added ones */
    size_t *origins;       /* of each packed field, in the inner source */
    size_t packed_count;
} pack_source;

/* Takes one field of a row's documents. */
typedef struct piece_sink {
    pf_sink sink;
    const pinfeed_field *from;
    bool widens;       /* to int64 */
    size_t item_bytes; /* in the output */
    const pf_packed_row *row;
    char *output;
    void *whole;   /* room for a document, for a source that cannot give part of one */
    bool is_whole; /* the open one is there */
    uint32_t whole_length;
    const pf_sample *changed; /* a document whose length is not the measured one, or NULL */
} piece_sink;

typedef struct pack_reader {
    pf_measurer measurer;
    pf_packed_row row;
    piece_sink *sinks;
    pf_sink **inner_sinks;
} pack_reader;

static void *open_part(pf_sink *sink, uint32_t number, uint32_t length, pf_items *wanted) {
    piece_sink *self = (piece_sink *)sink;
    const pf_piece *piece = &self->row->pieces[number];
    self->is_whole = false;
    *wanted = (pf_items){piece->start, piece->length};
    if (length != self->row->lengths[piece->document]) {
        self->changed = &self->row->documents[number];
        *wanted = (pf_items){0};
    }
    return self->output + piece->offset * self->item_bytes;
}

static void *open_whole(pf_sink *sink, uint32_t number, uint32_t length, uint32_t width) {
    (void)number, (void)width;
    piece_sink *self = (piece_sink *)sink;
    self->is_whole = true;
    self->whole_length = length;
    return self->whole;
}

static void close_piece(pf_sink *sink, uint32_t number) {
    piece_sink *self = (piece_sink *)sink;
    const pf_piece *piece = &self->row->pieces[number];
    if (self->is_whole) {
        pf_put_row(sink, self->from, number, self->whole_length, 0, self->whole);
    } else if (self->widens && !self->changed) {
        /* In place, and so from the end. */
        int64_t *values = (int64_t *)(self->output + piece->offset * self->item_bytes);
        for (size_t i = piece->length * self->item_bytes / sizeof *values; i--;)
            values[i] = pf_load_integer(values, self->from->dtype, i);
    }
}

static pinfeed_status start_reader(pinfeed_source *source, void *opaque, pinfeed_error *error) {
    const pack_source *self = (const pack_source *)source;
    pack_reader *reader = opaque;
    reader->measurer.source = self->inner;
    reader->sinks = calloc(self->packed_count, sizeof *reader->sinks);
    reader->inner_sinks = calloc(self->inner->field_count, sizeof *reader->inner_sinks);
    if (!reader->sinks || !reader->inner_sinks)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < self->packed_count; i++) {
        const pinfeed_field *from = &self->inner->fields[self->origins[i]], *to = &self->fields[i];
        reader->sinks[i] =
            (piece_sink){{.open = open_whole, .close = close_piece, .open_part = open_part},
                         .from = from,
                         .widens = from->dtype != to->dtype,
                         .item_bytes = pf_field_bytes(to) / self->row_length,
                         .row = &reader->row,
                         .whole = malloc(pf_field_bytes(from))};
        if (!reader->sinks[i].whole)
            return PF_NO_MEMORY(error);
    }
    return pf_source_create_reader(self->inner, &reader->measurer.reader, error);
}

static void clear_reader(pinfeed_source *source, void *opaque) {
    const pack_source *self = (const pack_source *)source;
    pack_reader *reader = opaque;
    pf_source_destroy_reader(self->inner, reader->measurer.reader);
    pf_measurer_clear(&reader->measurer);
    pf_packed_row_clear(&reader->row);
    for (size_t i = 0; reader->sinks && i < self->packed_count; i++)
        free(reader->sinks[i].whole);
    free(reader->sinks);
    free(reader->inner_sinks);
}

static uint32_t count_filled(const pf_packed_row *row) {
    return row->pieces[row->count - 1].offset + row->pieces[row->count - 1].length;
}

/* Fills the row from the item `first` on. */
static pinfeed_status pad(const pinfeed_field *field, double value, char *row, uint32_t first,
                          pinfeed_error *error) {
    size_t size = pinfeed_dtype_size(field->dtype), end = pf_field_bytes(field);
    size_t at = end / (size_t)field->shape[0] * first;
    char element[16];
    if (!pf_encode_real(value, field->dtype, element))
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "'%s' is packed as %s, which cannot hold the pad value %.17g; choose another",
            field->name, pinfeed_dtype_name(field->dtype), value);
    if (at < end)
        memcpy(row + at, element, size);
    for (size_t done = size; at + done < end; done *= 2)
        memcpy(row + at + done, row + at, PF_MIN(done, end - at - done));
    return PINFEED_OK;
}

static void number_tokens(const pf_packed_row *row, size_t kind, int32_t *numbers) {
    for (uint32_t i = 0; i < row->count; i++) {
        int32_t *own = numbers + row->pieces[i].offset, length = (int32_t)row->pieces[i].length;
        for (int32_t at = 0; at < length; at++)
            own[at] = kind == POSITIONS ? at : (int32_t)i + 1;
    }
}

static pinfeed_status read_row(const pack_source *self, pack_reader *reader,
                               const pf_request *request, const pf_sample *sample,
                               pinfeed_error *error) {
    const pf_packed_row *row = &reader->row;
    size_t field_count = self->combined.base.field_count;
    PF_TRY(pf_packing_find_row(self->packing, &reader->measurer, sample, &reader->row, error));
    for (size_t i = 0; i < field_count; i++) {
        pf_sink *sink = request->sinks[i];
        if (i < self->packed_count)
            reader->inner_sinks[self->origins[i]] = sink ? &reader->sinks[i].sink : NULL;
        if (!sink)
            continue;
        void *output = sink->open(sink, sample->row, 0, 0);
        PF_TRY(pad(&self->fields[i], sink->pad_value, output, count_filled(row), error));
        if (i < self->packed_count) {
            reader->sinks[i].output = output;
            reader->sinks[i].changed = NULL;
        } else {
            number_tokens(row, i - self->packed_count, output);
        }
    }
    pf_request inner = {row->documents, row->count, reader->inner_sinks, request->context};
    PF_TRY(pf_source_read(self->inner, reader->measurer.reader, &inner, error));
    for (size_t i = 0; i < field_count; i++) {
        if (!request->sinks[i])
            continue;
        if (i < self->packed_count && reader->sinks[i].changed)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "sample %" PRId64 " of '%s' has another length than when it was packed; "
                           "`pack` needs the same lengths at every read",
                           reader->sinks[i].changed->index, self->fields[i].name);
        request->sinks[i]->close(request->sinks[i], sample->row);
    }
    return PINFEED_OK;
}

static pinfeed_status read_rows(pinfeed_source *source, void *opaque, const pf_request *request,
                                pinfeed_error *error) {
    pack_reader *reader = opaque;
    for (size_t i = 0; i < request->count; i++) {
        PF_TRY(pf_check_stop(request->context, error));
        PF_TRY(read_row((const pack_source *)source, reader, request, &request->samples[i], error));
    }
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *opaque, const pf_sample *samples, size_t count) {
    const pack_source *self = (const pack_source *)source;
    pack_reader *reader = opaque;
    pf_packed_row *row = &reader->row;
    pinfeed_error ignored;
    for (size_t i = 0; i < count; i++)
        if (!pf_packing_find_row(self->packing, &reader->measurer, &samples[i], row, &ignored))
            pf_source_hint(self->inner, reader->measurer.reader, row->documents, row->count);
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    *hash = pf_derive(pf_hash_field(*hash, &source->fields[0]), (uint64_t)source->length);
    return pf_combined_fingerprint(source, hash, error);
}

static uint64_t held_bytes(pinfeed_source *source) {
    return pf_combined_held_bytes(source) + pf_packing_held_bytes(((pack_source *)source)->packing);
}

static void destroy(pinfeed_source *source) {
    pack_source *self = (pack_source *)source;
    pf_packing_destroy(self->packing);
    free(self->fields);
    free(self->origins);
    pf_combined_destroy(source);
}

static const pf_source_ops pack_ops = {.destroy = destroy,
                                       .start_reader = start_reader,
                                       .clear_reader = clear_reader,
                                       .read = read_rows,
                                       .hint = hint,
                                       .fingerprint = fingerprint,
                                       .held_bytes = held_bytes};

static void add_packed(pack_source *self, size_t origin) {
    pinfeed_field *field = &self->fields[self->packed_count];
    self->origins[self->packed_count++] = origin;
    *field = pf_with_default_padding(self->inner, origin);
    if (field->pad_value < 0 && !pf_dtype_is_signed(field->dtype) &&
        pf_dtype_is_integer(field->dtype))
        field->dtype = PINFEED_INT64;
    field->kind = PINFEED_FIELD_DENSE;
    field->shape[0] = self->row_length;
}

static bool is_added(const char *name) {
    return !strcmp(name, added_names[POSITIONS]) || !strcmp(name, added_names[SEGMENTS]);
}

static pinfeed_status choose_fields(pack_source *self, pf_measurer *measurer, size_t lead,
                                    pinfeed_error *error) {
    pinfeed_source *base = &self->combined.base;
    pinfeed_error left_out = {0};
    add_packed(self, lead);
    for (size_t i = 0; i < self->inner->field_count; i++) {
        const pinfeed_field *field = &self->inner->fields[i];
        bool is_sequence = field->kind == PINFEED_FIELD_SEQUENCE && !field->role;
        int64_t unequal = -1;
        if (i == lead || is_added(field->name))
            continue;
        if (is_sequence)
            PF_TRY(pf_packing_compare(self->packing, measurer, i, &unequal, error));
        if (is_sequence && unequal < 0) {
            add_packed(self, i);
            if (!strcmp(field->name, "attention_mask"))
                PF_TRY(pf_warn(&base->warnings, error,
                               "under `pack`, 'attention_mask' marks only the padding, so a model "
                               "that is given it lets documents attend to each other; leave it "
                               "out, and keep them apart by position_ids or segment_ids"));
            continue;
        }
        pf_error_append(&left_out, "%s'%.60s'", left_out.message[0] ? ", " : "", field->name);
        if (is_sequence)
            pf_error_append(&left_out, " (its length differs in sample %" PRId64 ")", unequal);
    }
    base->field_count = self->packed_count;
    for (size_t i = 0; i < ADDED_FIELDS; i++)
        self->fields[base->field_count++] =
            PINFEED_FIELD(.name = added_names[i], .dtype = PINFEED_INT32, .ndim = 1,
                          .shape = {self->row_length}, .batch_dtype = PINFEED_INT64);
    if (!left_out.message[0])
        return PINFEED_OK;
    return pf_warn(&base->warnings, error,
                   "`pack` keeps only the fields with a value for each token of '%s', and leaves "
                   "out %s",
                   self->fields[0].name, left_out.message);
}

static pinfeed_status describe(pack_source *self, pf_measurer *measurer, size_t lead,
                               pinfeed_error *error) {
    pinfeed_source *base = &self->combined.base;
    size_t most_fields = self->inner->field_count + ADDED_FIELDS;
    base->fields = self->fields = calloc(most_fields, sizeof *self->fields);
    if (!self->fields || !(self->origins = calloc(most_fields, sizeof *self->origins)))
        return PF_NO_MEMORY(error);
    PF_TRY(pf_source_create_reader(self->inner, &measurer->reader, error));
    PF_TRY(pf_packing_create(measurer, lead, self->row_length, &self->packing, error));
    base->length = (int64_t)pf_packing_rows(self->packing);
    double fill = pf_packing_fill(self->packing);
    if (fill < POOR_FILL && base->length >= MANY_ROWS)
        PF_TRY(pf_warn(&base->warnings, error,
                       "`pack=%u` fills only %.0f%% of its rows, since too few documents are short "
                       "enough to fill the gaps; longer rows fill better",
                       self->row_length, 100 * fill));
    return choose_fields(self, measurer, lead, error);
}

pinfeed_status pf_source_pack(pinfeed_source *source, const char *name, uint32_t row_length,
                              pinfeed_source **out, pinfeed_error *error) {
    size_t lead;
    PF_TRY(pf_combined_check(&source, 1, "packed", error));
    PF_TRY(pf_find_sequence(source, name, "pack", &lead, error));
    const pinfeed_field *field = &source->fields[lead];
    if (field->role || is_added(field->name))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`pack` takes tokens, but '%s' holds %s; name the tokens with `pack_by`",
                       field->name,
                       field->role == PINFEED_ROLE_TEXT ? "text that is yet to be tokenised"
                                                        : "something else");
    if (source->traits.skips_samples)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`pack` cannot go with `on_error=skip`, since a document that is skipped "
                       "would move the others");
    pack_source *self = pf_combined_create(sizeof *self, &pack_ops, &source, 1);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_source *base = &self->combined.base;
    base->reader_bytes = sizeof(pack_reader);
    /* What is true of images went with their fields. */
    base->traits = (pf_source_traits){.costly_samples = true,
                                      .side_effects = base->traits.side_effects,
                                      .is_packed = true,
                                      .cuts_documents = field->shape[0] > row_length,
                                      .hints = base->traits.hints,
                                      .lists_contents = base->traits.lists_contents};
    self->inner = source;
    self->row_length = row_length;
    pf_measurer measurer = {.source = source};
    pinfeed_status status = describe(self, &measurer, lead, error);
    pf_source_destroy_reader(source, measurer.reader);
    pf_measurer_clear(&measurer);
    return pf_source_finish(base, status, out);
}
