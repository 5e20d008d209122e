/* WebDataset shards as a store of images, with their labels and arrays. */
#include "container/tar.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/random.h"
#include "base/util.h"
#include "formats/images/image_source.h"
#include "formats/images/images.h"
#include "formats/images/label_text.h"
#include "formats/images/shard_index.h"
#include "formats/npy.h"
#include "source/fields.h"

#include <stdlib.h>
#include <string.h>

#define MAX_INFLATED_BYTES (256 * PF_MIB)
enum { MAX_LABEL_BYTES = 256, LABEL_BYTES_SHOWN = 40, FINGERPRINT_ARRAYS = 16 };

typedef struct tar_store {
    pf_store store;
    pf_shard_index index;
    size_t first_field; /* the column of field 0: it is 1 after an image */
    pinfeed_field *fields;
    char *given_name;
    int64_t *labels;
} tar_store;

static pinfeed_status missing(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "this member is missing, though other samples have theirs; add it, or remove "
                   "the sample");
}

static pinfeed_status gunzip(pf_load_scratch *scratch, pf_encoded *content, pinfeed_error *error) {
    pf_deflated data = {PF_GZIP, content->bytes, content->size};
    pinfeed_status status = pf_inflate_unsized(&scratch->inflater, data, pf_gzip_claim(data),
                                               MAX_INFLATED_BYTES, &scratch->bytes);
    *content = (pf_encoded){scratch->bytes.data, scratch->bytes.size, true};
    if (status == PINFEED_END)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "it inflates past the limit of %s; unless it is damaged, store it without gzip",
            pf_size_text(MAX_INFLATED_BYTES).text);
    if (status == PINFEED_ERROR_DATA)
        return PF_FAIL(error, status, "the gzip data is damaged or truncated; fetch it again");
    return status == PINFEED_OK ? status : PF_NO_MEMORY(error);
}

static pinfeed_status load_cell(const tar_store *self, size_t sample, size_t column, size_t enough,
                                pf_load_scratch *scratch, pf_encoded *content,
                                pinfeed_error *error) {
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
        if (!pf_bytes_reserve(&scratch->packed, size))
            return PF_NO_MEMORY(error);
        PF_TRY(pf_file_read(shard, cell->offset, scratch->packed.data, size, error));
    }
    pf_file_fault_in(shard, cell->offset, PF_MIN(size, enough));
    *content = (pf_encoded){mapped ? mapped + cell->offset : scratch->packed.data, size,
                            size == cell->size};
    return gzipped ? gunzip(scratch, content, error) : PINFEED_OK;
}

static pinfeed_status load_image(pf_store *store, int64_t index, size_t enough,
                                 pf_load_scratch *scratch, pf_encoded *file, pinfeed_error *error) {
    return load_cell((tar_store *)store, (size_t)index, 0, enough, scratch, file, error);
}

static pinfeed_status check_shard(pf_store *store, int64_t index, pinfeed_error *error) {
    return pf_file_check_whole(pf_shard_of(&((tar_store *)store)->index, (size_t)index), error);
}

static void blame_image(pf_store *store, int64_t index, pinfeed_error *error) {
    pf_shard_blame(&((tar_store *)store)->index, (size_t)index, 0, error);
}

static pinfeed_status load_label(const tar_store *self, size_t sample, size_t column,
                                 pf_load_scratch *scratch, int64_t *label, pinfeed_error *error) {
    pf_encoded text;
    PF_TRY(load_cell(self, sample, column, MAX_LABEL_BYTES + 1, scratch, &text, error));
    if (text.size <= MAX_LABEL_BYTES &&
        pf_parse_integer((const char *)text.bytes, text.size, label))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the label \"%.*s\" is not an integer; write each class's number as text",
                   (int)PF_MIN(text.size, LABEL_BYTES_SHOWN), (const char *)text.bytes);
}

static pinfeed_status load_array(const tar_store *self, size_t sample, size_t column,
                                 pf_load_scratch *scratch, pf_npy_header *header,
                                 const uint8_t **data, pinfeed_error *error) {
    pf_encoded content;
    PF_TRY(load_cell(self, sample, column, PF_WHOLE_FILE, scratch, &content, error));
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

static pinfeed_status read_array(const tar_store *self, const pf_sample *sample, size_t field,
                                 pf_load_scratch *scratch, pf_sink *sink, pinfeed_error *error) {
    pf_npy_header header;
    const uint8_t *data;
    PF_TRY(load_array(self, (size_t)sample->index, self->first_field + field, scratch, &header,
                      &data, error));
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

static pinfeed_status read_fields(pinfeed_source *source, void *reader, const pf_request *request,
                                  pinfeed_error *error) {
    tar_store *self = (tar_store *)source;
    for (size_t field = 0; field < source->field_count; field++) {
        pf_sink *sink = request->sinks[field];
        size_t column = self->first_field + field;
        if (sink && self->index.columns[column].kind == PF_COLUMN_LABEL) {
            sink->gather(sink, self->labels, sizeof *self->labels, request->samples,
                         request->count);
            continue;
        }
        for (size_t i = 0; sink && i < request->count; i++) {
            const pf_sample *sample = &request->samples[i];
            pinfeed_status status = read_array(self, sample, field, reader, sink, error);
            if (status != PINFEED_OK) {
                pf_shard_blame(&self->index, (size_t)sample->index, column, error);
                return status;
            }
            PF_TRY(check_shard(&self->store, sample->index, error));
        }
    }
    return PINFEED_OK;
}

static pinfeed_status create_reader(pinfeed_source *source, void **reader, pinfeed_error *error) {
    (void)source;
    *reader = calloc(1, sizeof(pf_load_scratch));
    return *reader ? PINFEED_OK : PF_NO_MEMORY(error);
}

static void destroy_reader(pinfeed_source *source, void *reader) {
    (void)source;
    pf_load_scratch_free(reader);
    free(reader);
}

static void read_ahead(pinfeed_source *source, void *reader, const pf_sample *samples,
                       size_t count) {
    (void)reader;
    const pf_shard_index *index = &((tar_store *)source)->index;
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
    tar_store *self = (tar_store *)source;
    const pf_shard_index *index = &self->index;
    size_t spacing = pf_divide_up(index->sample_count, FINGERPRINT_ARRAYS);
    for (size_t sample = 0; sample < index->sample_count; sample++)
        for (size_t column = 0; column < index->column_count; column++) {
            const pf_cell *cell = pf_shard_cell(index, sample, column);
            pf_column_kind kind = index->columns[column].kind;
            *hash = pf_derive(*hash, kind == PF_COLUMN_LABEL ? (uint64_t)self->labels[sample]
                                                             : cell->size);
            if (kind == PF_COLUMN_ARRAY && sample % spacing == 0)
                PF_TRY(pf_file_fingerprint(pf_shard_of(index, sample), cell->offset, cell->size,
                                           hash, error));
        }
    return PINFEED_OK;
}

static uint64_t held_bytes(pinfeed_source *source) {
    const pf_shard_index *index = &((tar_store *)source)->index;
    uint64_t bytes = 0;
    for (size_t i = 0; i < index->shard_count; i++)
        bytes += pf_file_held_bytes(index->shards[i]);
    return bytes;
}

static void destroy(pinfeed_source *source) {
    tar_store *self = (tar_store *)source;
    pf_shard_index_free(&self->index);
    free(self->fields);
    free(self->given_name);
    free(self->labels);
    free(self);
}

static const pf_source_ops ops = {.destroy = destroy,
                                  .create_reader = create_reader,
                                  .destroy_reader = destroy_reader,
                                  .read = read_fields,
                                  .hint = read_ahead,
                                  .fingerprint = fingerprint,
                                  .held_bytes = held_bytes};

static pinfeed_status describe_array(tar_store *self, size_t column, pf_load_scratch *scratch,
                                     pinfeed_error *error) {
    pinfeed_field *field = &self->fields[column - self->first_field];
    pf_npy_header header;
    const uint8_t *data;
    PF_TRY(load_array(self, 0, column, scratch, &header, &data, error));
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

static pinfeed_status check_cell(tar_store *self, size_t sample, size_t column, bool skips_images,
                                 pf_load_scratch *scratch, pinfeed_error *error) {
    pf_column_kind kind = self->index.columns[column].kind;
    if (!pf_shard_cell(&self->index, sample, column)->offset)
        return kind == PF_COLUMN_IMAGE && skips_images ? PINFEED_OK : missing(error);
    if (kind == PF_COLUMN_LABEL)
        return load_label(self, sample, column, scratch, &self->labels[sample], error);
    if (kind == PF_COLUMN_ARRAY && sample == 0)
        return describe_array(self, column, scratch, error);
    return PINFEED_OK;
}

static pinfeed_status check_cells(tar_store *self, bool skips_images, pinfeed_error *error) {
    pf_load_scratch scratch = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t sample = 0; sample < self->index.sample_count && status == PINFEED_OK; sample++)
        for (size_t column = 0; column < self->index.column_count && status == PINFEED_OK;
             column++) {
            status = check_cell(self, sample, column, skips_images, &scratch, error);
            if (status != PINFEED_OK)
                pf_shard_blame(&self->index, sample, column, error);
        }
    pf_load_scratch_free(&scratch);
    return status;
}

static pinfeed_status name_fields(tar_store *self, const pf_input *input, pinfeed_error *error) {
    pinfeed_source *source = &self->store.source;
    for (size_t field = 0; field < source->field_count; field++)
        self->fields[field] =
            PINFEED_FIELD(.name = self->index.columns[self->first_field + field].name,
                          .dtype = PINFEED_INT64);
    if (input->field && !self->first_field) {
        /* With no image, FIELD= names the first array, or else the label. */
        self->given_name = strdup(input->field);
        if (!self->given_name)
            return PF_NO_MEMORY(error);
        bool labelled = self->index.columns[0].kind == PF_COLUMN_LABEL;
        self->fields[labelled && source->field_count > 1].name = self->given_name;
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

static pinfeed_status fill(tar_store *self, const pf_input *inputs, size_t count,
                           const pf_recipe *recipe, pinfeed_error *error) {
    pinfeed_source *source = &self->store.source;
    PF_TRY(pf_shard_index_build(&self->index, inputs, count, error));
    self->first_field = self->index.columns[0].kind == PF_COLUMN_IMAGE;
    self->fields = calloc(self->index.column_count, sizeof *self->fields);
    self->labels = calloc(self->index.sample_count, sizeof *self->labels);
    if (!self->fields || !self->labels)
        return PF_NO_MEMORY(error);
    source->length = (int64_t)self->index.sample_count;
    source->fields = self->fields;
    source->field_count = self->index.column_count - self->first_field;
    PF_TRY(name_fields(self, inputs, error));
    if (!self->first_field && !inputs[0].member &&
        (recipe->has_fixed_stage || recipe->output.width || recipe->options.flip))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: the shard holds no images to resize, crop or flip; leave those out",
                       inputs[0].path);
    return check_cells(self, recipe->options.on_error == PINFEED_ON_ERROR_SKIP, error);
}

static pinfeed_status open_shards(const pf_input *inputs, size_t count, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    pf_recipe recipe;
    PF_TRY(pf_recipe_init(&recipe, &context->images, error));
    tar_store *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->store.source, &ops, "tar");
    self->store.load = load_image;
    self->store.check_whole = check_shard;
    self->store.blame = blame_image;
    pinfeed_status status = fill(self, inputs, count, &recipe, error);
    if (status != PINFEED_OK) {
        destroy(&self->store.source);
        return status;
    }
    if (self->first_field)
        return pf_image_source_create(&self->store, inputs[0].field, &recipe, out, error);
    *out = &self->store.source;
    return PINFEED_OK;
}

static bool recognises(const pf_input *input) {
    return input->file && (pf_is_tar(input->head, input->head_size) ||
                           pf_is_empty_tar(input->path, input->head, input->head_size));
}

const pf_format pf_tar_format = {"tar", recognises, open_shards, .opens_many = true,
                                 .takes_image_options = true};
