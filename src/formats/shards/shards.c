/* WebDataset shards: each column of their index is a field of images, labels or arrays. */
#include "base/dtype.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"
#include "codec/inflate.h"
#include "container/tar.h"
#include "formats/label_text.h"
#include "formats/npy.h"
#include "formats/shards/index.h"
#include "source/fields.h"

#include <stdlib.h>
#include <string.h>

#define MAX_INFLATED_BYTES (256 * PF_MIB)
enum { MAX_LABEL_BYTES = 256, LABEL_BYTES_SHOWN = 40, FINGERPRINT_ARRAYS = 16 };

typedef struct shards {
    pinfeed_source source;
    pf_shard_index index;
    pinfeed_field *fields; /* one for each column */
    char *given_name;
    int64_t *labels;
} shards;

/* One thread's memory. It starts zeroed. */
typedef struct cell_reader {
    pf_bytes stored;
    pf_bytes inflated;
    pf_inflater *inflater;
} cell_reader;

static void clear_reader(pinfeed_source *source, void *opaque) {
    (void)source;
    cell_reader *reader = opaque;
    free(reader->stored.data);
    free(reader->inflated.data);
    pf_inflater_destroy(reader->inflater);
}

static pinfeed_status missing(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "this member is missing, though other samples have theirs; add it, or remove "
                   "the sample");
}

static pinfeed_status gunzip(cell_reader *reader, pf_encoded *content, pinfeed_error *error) {
    pf_deflated data = {PF_GZIP, content->bytes, content->size};
    pinfeed_status status = pf_inflate_unsized(&reader->inflater, data, pf_gzip_claim(data),
                                               MAX_INFLATED_BYTES, &reader->inflated);
    *content = (pf_encoded){reader->inflated.data, reader->inflated.size, true};
    if (status == PINFEED_END)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "it inflates past the limit of %s; unless it is damaged, store it without gzip",
            pf_size_text(MAX_INFLATED_BYTES).text);
    if (status == PINFEED_ERROR_DATA)
        return PF_FAIL(error, status, "the gzip data is damaged or truncated; fetch it again");
    return status == PINFEED_OK ? status : PF_NO_MEMORY(error);
}

static pinfeed_status load_cell(const shards *self, size_t sample, size_t column, size_t enough,
                                cell_reader *reader, pf_encoded *content, pinfeed_error *error) {
    const pf_cell *cell = pf_shard_cell(&self->index, sample, column);
    if (!cell->offset)
        return missing(error);
    if (cell->size > PF_MAX_ENCODED_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the member is %s, past the limit of %s",
                       pf_size_text(cell->size).text, pf_size_text(PF_MAX_ENCODED_BYTES).text);
    bool gzipped = pf_shard_cell_is_gzipped(&self->index, cell);
    pf_file *shard = pf_shard_of(&self->index, sample);
    const uint8_t *mapped = pf_file_data(shard);
    size_t size = gzipped || mapped ? cell->size : PF_MIN(cell->size, enough);
    if (!mapped) {
        if (!pf_bytes_reserve(&reader->stored, size))
            return PF_NO_MEMORY(error);
        PF_TRY(pf_file_read(shard, cell->offset, reader->stored.data, size, error));
    }
    if (enough < size)
        pf_file_expect(shard, cell->offset, enough);
    pf_file_fault_in(shard, cell->offset, PF_MIN(size, enough));
    *content = (pf_encoded){mapped ? mapped + cell->offset : reader->stored.data, size,
                            size == cell->size};
    return gzipped ? gunzip(reader, content, error) : PINFEED_OK;
}

static pinfeed_status load_label(const shards *self, size_t sample, size_t column,
                                 cell_reader *reader, int64_t *label, pinfeed_error *error) {
    pf_encoded text;
    PF_TRY(load_cell(self, sample, column, MAX_LABEL_BYTES + 1, reader, &text, error));
    if (text.size <= MAX_LABEL_BYTES &&
        pf_parse_integer((const char *)text.bytes, text.size, label))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the label \"%.*s\" is not an integer; write each class's number as text",
                   (int)PF_MIN(text.size, LABEL_BYTES_SHOWN), (const char *)text.bytes);
}

static pinfeed_status load_array(const shards *self, size_t sample, size_t column,
                                 cell_reader *reader, pf_npy_header *header, const uint8_t **data,
                                 pinfeed_error *error) {
    pf_encoded content;
    PF_TRY(load_cell(self, sample, column, SIZE_MAX, reader, &content, error));
    PF_TRY(pf_npy_parse(content.bytes, content.size, header, error));
    if (header->data_bytes > content.size - header->array.offset)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the array is truncated; write it again");
    *data = content.bytes + header->array.offset;
    return PINFEED_OK;
}

static pinfeed_status check_array(const pinfeed_field *field, const pf_stored *array,
                                  pinfeed_error *error) {
    if (array->dtype == field->dtype && array->ndim == field->ndim &&
        !memcmp(array->shape, field->shape, field->ndim * sizeof field->shape[0]))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the array is %s of shape %s, but the first sample's is %s of shape %s; make "
                   "them alike",
                   pinfeed_dtype_name(array->dtype), pf_shape_text(array->shape, array->ndim).text,
                   pinfeed_dtype_name(field->dtype), pf_shape_text(field->shape, field->ndim).text);
}

static void put_in_c_order(uint8_t *to, const uint8_t *from, const pf_stored *array, size_t bytes) {
    size_t element = pinfeed_dtype_size(array->dtype);
    for (size_t i = 0; i < bytes / element; i++) {
        size_t offset = 0, rest = i;
        for (uint32_t axis = array->ndim; axis--; rest /= (size_t)array->shape[axis])
            offset += rest % (size_t)array->shape[axis] * (size_t)array->strides[axis];
        memcpy(to + i * element, from + offset, element);
    }
}

static pinfeed_status read_array(const shards *self, const pf_sample *sample, size_t field,
                                 cell_reader *reader, pf_sink *sink, pinfeed_error *error) {
    pf_npy_header header;
    const uint8_t *data;
    PF_TRY(load_array(self, (size_t)sample->index, field, reader, &header, &data, error));
    PF_TRY(check_array(&self->fields[field], &header.array, error));
    if (!header.fortran_order && !header.array.big_endian) {
        sink->put(sink, sample->row, data);
        return PINFEED_OK;
    }
    uint8_t *row = sink->open(sink, sample->row, 0, 0);
    if (header.fortran_order) {
        put_in_c_order(row, data, &header.array, header.data_bytes);
        data = row;
    }
    if (header.array.big_endian)
        pf_swap_bytes(row, data, header.array.dtype, header.data_bytes);
    sink->close(sink, sample->row);
    return PINFEED_OK;
}

static pinfeed_status read_encoded(const shards *self, const pf_sample *sample, size_t field,
                                   cell_reader *reader, pf_sink *sink, pinfeed_error *error) {
    pf_encoded content;
    PF_TRY(
        load_cell(self, (size_t)sample->index, field, sink->wanted_bytes, reader, &content, error));
    return sink->put_encoded(sink, sample->row, &content, error);
}

static pinfeed_status read_fields(pinfeed_source *source, void *reader, const pf_request *request,
                                  pinfeed_error *error) {
    const shards *self = (const shards *)source;
    for (size_t field = 0; field < source->field_count; field++) {
        pf_sink *sink = request->sinks[field];
        pf_shard_column_kind kind = self->index.columns[field].kind;
        if (sink && kind == PF_COLUMN_LABEL) {
            sink->gather(sink, self->labels, sizeof *self->labels, request->samples,
                         request->count);
            continue;
        }
        for (size_t i = 0; sink && i < request->count; i++) {
            const pf_sample *sample = &request->samples[i];
            pinfeed_status status = kind == PF_COLUMN_ARRAY
                                        ? read_array(self, sample, field, reader, sink, error)
                                        : read_encoded(self, sample, field, reader, sink, error);
            if (status < 0)
                pf_shard_blame(&self->index, (size_t)sample->index, field, error);
            PF_TRY(status);
        }
    }
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    (void)reader;
    const pf_shard_index *index = &((shards *)source)->index;
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < index->column_count; column++) {
            size_t sample = (size_t)samples[i].index;
            const pf_cell *cell = pf_shard_cell(index, sample, column);
            if (index->columns[column].kind != PF_COLUMN_LABEL && cell->size)
                pf_file_hint(pf_shard_of(index, sample), cell->offset, cell->size);
        }
}

/* Every member's size and label, and the content of a few. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    shards *self = (shards *)source;
    const pf_shard_index *index = &self->index;
    size_t spacing = pf_divide_up(index->sample_count, FINGERPRINT_ARRAYS);
    for (size_t sample = 0; sample < index->sample_count; sample++)
        for (size_t column = 0; column < index->column_count; column++) {
            const pf_cell *cell = pf_shard_cell(index, sample, column);
            pf_shard_column_kind kind = index->columns[column].kind;
            *hash = pf_derive(*hash, kind == PF_COLUMN_LABEL ? (uint64_t)self->labels[sample]
                                                             : cell->size);
            if (kind == PF_COLUMN_ARRAY && sample % spacing == 0)
                PF_TRY(pf_file_fingerprint(pf_shard_of(index, sample), cell->offset, cell->size,
                                           hash, error));
        }
    return PINFEED_OK;
}

static void destroy(pinfeed_source *source) {
    shards *self = (shards *)source;
    pf_shard_index_free(&self->index);
    free(self->fields);
    free(self->given_name);
    free(self->labels);
    free(self);
}

static const pf_source_ops shards_ops = {.destroy = destroy,
                                         .clear_reader = clear_reader,
                                         .read = read_fields,
                                         .hint = hint,
                                         .fingerprint = fingerprint};

static pinfeed_status describe_array(shards *self, size_t column, cell_reader *reader,
                                     pinfeed_error *error) {
    pinfeed_field *field = &self->fields[column];
    pf_npy_header header;
    const uint8_t *data;
    PF_TRY(load_array(self, 0, column, reader, &header, &data, error));
    if (header.array.ndim >= PINFEED_MAX_DIMS || !header.data_bytes)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its shape %s is empty, or past the limit of %d axes; reshape it",
                       pf_shape_text(header.array.shape, header.array.ndim).text,
                       PINFEED_MAX_DIMS - 1);
    field->dtype = header.array.dtype;
    field->ndim = header.array.ndim;
    memcpy(field->shape, header.array.shape, field->ndim * sizeof field->shape[0]);
    return PINFEED_OK;
}

static pinfeed_status check_cell(shards *self, size_t sample, size_t column, bool skips_images,
                                 cell_reader *reader, pinfeed_error *error) {
    PF_TRY(pf_progress_step("checking samples", sample, self->index.sample_count, error));
    pf_shard_column_kind kind = self->index.columns[column].kind;
    if (!pf_shard_cell(&self->index, sample, column)->offset)
        return kind == PF_COLUMN_IMAGE && skips_images ? PINFEED_OK : missing(error);
    if (kind == PF_COLUMN_LABEL)
        return load_label(self, sample, column, reader, &self->labels[sample], error);
    if (kind == PF_COLUMN_ARRAY && sample == 0)
        return describe_array(self, column, reader, error);
    return PINFEED_OK;
}

static pinfeed_status check_cells(shards *self, bool skips_images, pinfeed_error *error) {
    cell_reader reader = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t sample = 0; sample < self->index.sample_count && status == PINFEED_OK; sample++)
        for (size_t column = 0; column < self->index.column_count && status == PINFEED_OK;
             column++) {
            status = check_cell(self, sample, column, skips_images, &reader, error);
            if (status != PINFEED_OK)
                pf_shard_blame(&self->index, sample, column, error);
        }
    clear_reader(&self->source, &reader);
    return status;
}

static pinfeed_status name_fields(shards *self, const pf_input *input, pinfeed_error *error) {
    pinfeed_source *source = &self->source;
    const pf_shard_column *columns = self->index.columns;
    for (size_t field = 0; field < source->field_count; field++)
        self->fields[field] =
            PINFEED_FIELD(.kind = columns[field].kind == PF_COLUMN_IMAGE ? PF_FIELD_ENCODED
                                                                         : PINFEED_FIELD_DENSE,
                          .name = columns[field].name, .dtype = PINFEED_INT64);
    if (input->field) {
        /* FIELD= names the image, or else the first array, or else the label. */
        self->given_name = strdup(input->field);
        if (!self->given_name)
            return PF_NO_MEMORY(error);
        self->fields[columns[0].kind == PF_COLUMN_LABEL && source->field_count > 1].name =
            self->given_name;
    }
    for (size_t field = 0; field < source->field_count; field++) {
        const char *name = self->fields[field].name;
        if (pf_field_position(source, name) != field ||
            pf_check_field_name(name, error) != PINFEED_OK)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s: a member cannot be the field \"%s\", since that name is taken or "
                           "reserved; choose the members one by one, as in FIELD=PATH:MEMBER",
                           input->path, name);
    }
    return PINFEED_OK;
}

static pinfeed_status fill(shards *self, const pf_input *inputs, size_t count,
                           const pf_open_context *context, pinfeed_error *error) {
    pinfeed_source *source = &self->source;
    const pf_shard_index *index = &self->index;
    PF_TRY(pf_shard_index_build(&self->index, inputs, count, error));
    source->fields = self->fields = calloc(index->column_count, sizeof *self->fields);
    self->labels = calloc(index->sample_count, sizeof *self->labels);
    if (!self->fields || !self->labels)
        return PF_NO_MEMORY(error);
    for (size_t sample = 0; sample < index->sample_count; sample++)
        if (!sample || pf_shard_of(index, sample) != pf_shard_of(index, sample - 1))
            PF_TRY(pf_source_keep_file(source, pf_shard_of(index, sample), (int64_t)sample, error));
    source->length = (int64_t)index->sample_count;
    source->field_count = index->column_count;
    PF_TRY(name_fields(self, inputs, error));
    bool skips = pinfeed_settings_whole(context->settings, "on_error") == PINFEED_ON_ERROR_SKIP;
    return check_cells(self, skips, error);
}

static pinfeed_status open_shards(const pf_input *inputs, size_t count, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    shards *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->source, &shards_ops, "tar");
    self->source.reader_bytes = sizeof(cell_reader);
    return pf_source_finish(&self->source, fill(self, inputs, count, context, error), out);
}

static bool recognises(const pf_input *input) {
    return input->file && (pf_is_tar(input->head, input->head_size) ||
                           pf_is_empty_tar(input->path, input->head, input->head_size));
}

const pf_format pf_shards_format = {.name = "tar",
                                    .recognises = recognises,
                                    .open = open_shards,
                                    .opens_many = true,
                                    .holds_images = true};
