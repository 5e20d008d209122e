/* Samples that the program computes, by index or as a stream. */
#include "base/dtype.h"
#include "base/error.h"
#include "base/random.h"
#include "base/sized.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct callback_source {
    pinfeed_source base;
    pinfeed_callbacks callbacks;
    pinfeed_field *fields;
} callback_source;

typedef struct field_scratch {
    void *room; /* made when first needed */
    bool in_sink;
} field_scratch;

typedef struct callback_reader {
    pinfeed_row *rows;
    field_scratch fields[];
} callback_reader;

static void callbacks_clear_reader(pinfeed_source *source, void *opaque) {
    callback_reader *reader = opaque;
    for (size_t i = 0; i < source->field_count; i++)
        free(reader->fields[i].room);
    free(reader->rows);
}

static pinfeed_status callbacks_start_reader(pinfeed_source *source, void *opaque,
                                             pinfeed_error *error) {
    callback_reader *reader = opaque;
    reader->rows = calloc(source->field_count, sizeof *reader->rows);
    return reader->rows ? PINFEED_OK : PF_NO_MEMORY(error);
}

/* A row goes straight into its sink, unless its size or its existence is not yet known. */
static pinfeed_status lend_rows(const callback_source *self, callback_reader *reader,
                                pf_sink *const *sinks, uint32_t row, pinfeed_error *error) {
    for (size_t i = 0; i < self->base.field_count; i++) {
        field_scratch *scratch = &reader->fields[i];
        scratch->in_sink =
            sinks[i] && self->callbacks.read && self->fields[i].kind == PINFEED_FIELD_DENSE;
        if (!scratch->in_sink && !scratch->room &&
            !(scratch->room = pf_alloc_aligned(pf_field_bytes(&self->fields[i]))))
            return PF_NO_MEMORY(error);
        reader->rows[i] = (pinfeed_row){
            .data = scratch->in_sink ? sinks[i]->open(sinks[i], row, 0, 0) : scratch->room};
    }
    return PINFEED_OK;
}

static pinfeed_status check_size(const pinfeed_field *field, const pinfeed_row *written,
                                 pinfeed_error *error) {
    if (field->kind == PINFEED_FIELD_SEQUENCE && written->height > field->shape[0])
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "the callback gave field '%s' the length %u; set a height from 0 to %" PRId64,
            field->name, written->height, field->shape[0]);
    if (field->kind == PINFEED_FIELD_RAGGED &&
        (!written->height || !written->width || written->height > field->shape[0] ||
         written->width > field->shape[1]))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the callback gave field '%s' the size %ux%u; set a height and width from "
                       "1x1 to %" PRId64 "x%" PRId64,
                       field->name, written->height, written->width, field->shape[0],
                       field->shape[1]);
    return PINFEED_OK;
}

static pinfeed_status read_sample(const callback_source *self, callback_reader *reader,
                                  const pf_sample *sample, pf_sink *const *sinks,
                                  pinfeed_error *error) {
    const pinfeed_callbacks *calls = &self->callbacks;
    PF_TRY(lend_rows(self, reader, sinks, sample->row, error));
    error->message[0] = '\0';
    pinfeed_status status = calls->read ? calls->read(calls->user, sample->index,
                                                      sample->random_key, reader->rows, error)
                                        : calls->next(calls->user, reader->rows, error);
    if (status == PINFEED_END && calls->next)
        return PF_FAIL(error, PINFEED_END, "the stream is over");
    PF_TRY(pf_callback_status(status, error));

    for (size_t i = 0; i < self->base.field_count; i++) {
        const field_scratch *scratch = &reader->fields[i];
        if (!sinks[i])
            continue;
        const pinfeed_row *written = &reader->rows[i];
        PF_TRY(check_size(&self->fields[i], written, error));
        if (scratch->in_sink)
            sinks[i]->close(sinks[i], sample->row);
        else
            pf_put_row(sinks[i], &self->fields[i], sample->row, written->height, written->width,
                       scratch->room);
    }
    return PINFEED_OK;
}

static pinfeed_status callbacks_read(pinfeed_source *source, void *reader,
                                     const pf_request *request, pinfeed_error *error) {
    for (size_t i = 0; i < request->count; i++) {
        PF_TRY(pf_check_stop(request->context, error));
        pinfeed_status status = read_sample((const callback_source *)source, reader,
                                            &request->samples[i], request->sinks, error);
        if (status < 0)
            pf_error_prefix(error, "sample %" PRId64, request->samples[i].index);
        PF_TRY(status);
    }
    return PINFEED_OK;
}

static pinfeed_status callbacks_restart(pinfeed_source *source, uint64_t epoch,
                                        pinfeed_error *error) {
    const pinfeed_callbacks *calls = &((const callback_source *)source)->callbacks;
    if (!calls->restart)
        return PINFEED_OK;
    return pf_callback_status(calls->restart(calls->user, epoch, pf_cleared(error)), error);
}

static pinfeed_status callbacks_fingerprint(pinfeed_source *source, uint64_t *hash,
                                            pinfeed_error *error) {
    (void)error;
    *hash = pf_derive(*hash, ((const callback_source *)source)->callbacks.fingerprint);
    *hash = pf_derive(*hash, (uint64_t)source->length);
    for (size_t i = 0; i < source->field_count; i++)
        *hash = pf_hash_field(*hash, &source->fields[i]);
    return PINFEED_OK;
}

static void callbacks_destroy(pinfeed_source *source) {
    callback_source *self = (callback_source *)source;
    if (self->callbacks.destroy)
        self->callbacks.destroy(self->callbacks.user);
    for (size_t i = 0; self->fields && i < source->field_count; i++) {
        free((void *)self->fields[i].name);
        free((void *)self->fields[i].class_names);
        free((void *)self->fields[i].column_names);
    }
    free(self->fields);
    free(self);
}

static const pf_source_ops callbacks_ops = {.destroy = callbacks_destroy,
                                            .start_reader = callbacks_start_reader,
                                            .clear_reader = callbacks_clear_reader,
                                            .read = callbacks_read,
                                            .restart = callbacks_restart,
                                            .fingerprint = callbacks_fingerprint};

static bool all_named(const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!names || !names[i])
            return false;
    return true;
}

static size_t column_count(const pinfeed_field *field) {
    return field->column_names && field->ndim ? (size_t)field->shape[field->ndim - 1] : 0;
}

static const char *field_problem(const pinfeed_source *source, const pinfeed_field *field) {
    size_t bytes;
    if (pf_field_position(source, field->name) < source->field_count)
        return "appears twice; give each field its own name";
    if (field->kind != PINFEED_FIELD_DENSE && !pf_varying_axes(field))
        return "must be dense or ragged, or a sequence";
    if (!pinfeed_dtype_size(field->dtype))
        return "has no valid dtype; set one";
    if (field->ndim >= PINFEED_MAX_DIMS)
        return "has too many axes; a row may have 15";
    if (!pf_shape_bytes(field->dtype, field->shape, field->ndim, &bytes) || !bytes)
        return "has an impossible shape; each axis must be at least 1";
    if (field->kind == PINFEED_FIELD_RAGGED &&
        (field->ndim != 3 || field->shape[0] > INT32_MAX || field->shape[1] > INT32_MAX))
        return "is ragged, so its shape must be the largest height and width, and the channels";
    if (field->kind == PINFEED_FIELD_SEQUENCE && (!field->ndim || field->shape[0] > INT32_MAX))
        return "is a sequence, so its shape must begin with the largest length";
    if (!all_named(field->class_names, field->class_count) ||
        !all_named(field->column_names, column_count(field)))
        return "has a NULL among its class or column names";
    return NULL;
}

static pinfeed_status add_field(callback_source *self, const void *sized, pinfeed_error *error) {
    pinfeed_field given;
    PF_TRY(pf_sized_import(&given, sizeof given, sized, "pinfeed_field", error));
    PF_TRY(pf_check_field_name(given.name, error));
    const char *problem = field_problem(&self->base, &given);
    if (problem)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "field '%s' %s", given.name, problem);

    size_t columns = column_count(&given);
    pinfeed_field *field = &self->fields[self->base.field_count++];
    *field = given;
    field->max_stored_values = 0;
    field->role = PINFEED_ROLE_NONE;
    field->view_of = NULL;
    field->batch_dtype = PINFEED_DTYPE_AUTO;
    field->sample_rate = 0;
    field->name = strdup(given.name);
    field->class_names =
        given.class_count ? pf_copy_names(given.class_names, given.class_count) : NULL;
    field->column_names = columns ? pf_copy_names(given.column_names, columns) : NULL;
    if (!field->name || (given.class_count && !field->class_names) ||
        (columns && !field->column_names))
        return PF_NO_MEMORY(error);
    return PINFEED_OK;
}

static const char *callbacks_problem(const pinfeed_callbacks *calls) {
    if (!calls->read == !calls->next)
        return "set either `read` or, for a stream, `next`";
    if (!calls->fields || !calls->field_count)
        return "describe at least one field";
    if (calls->read && calls->length < 0)
        return "`read` needs a length; for a stream of unknown length, set `next`";
    if (calls->read && calls->restart)
        return "`restart` is for streams; leave it NULL with `read`";
    if (calls->next && calls->length != 0 && calls->length != PINFEED_LENGTH_UNKNOWN)
        return "a stream has no length; leave it zero";
    return calls->reserved ? "leave `reserved` zero" : NULL;
}

pinfeed_status pinfeed_source_from_callbacks(const pinfeed_callbacks *callbacks,
                                             pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    pinfeed_callbacks calls;
    PF_TRY(pf_sized_import(&calls, sizeof calls, callbacks, "pinfeed_callbacks", error));
    const char *problem = callbacks_problem(&calls);
    if (problem)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "pinfeed_callbacks: %s", problem);

    callback_source *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &callbacks_ops, calls.read ? "callback" : "stream");
    self->base.fields = self->fields = calloc(calls.field_count, sizeof *self->fields);
    pinfeed_status status = self->fields ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < calls.field_count && status == PINFEED_OK; i++)
        status = add_field(self, pf_sized_at(calls.fields, i), error);
    if (status != PINFEED_OK) {
        callbacks_destroy(&self->base);
        return status;
    }
    self->callbacks = calls;
    self->base.reader_bytes = sizeof(callback_reader) + calls.field_count * sizeof(field_scratch);
    self->base.length = calls.read ? calls.length : PINFEED_LENGTH_UNKNOWN;
    self->base.traits = (pf_source_traits){.costly_samples = true, .side_effects = true};
    *out = &self->base;
    return PINFEED_OK;
}
