/* Turns an object's messages into an array, all of whose stored bytes lie inside the file. */
#include "container/hdf5/dataset.h"

#include "base/memory.h"
#include "base/util.h"
#include "container/hdf5/chunk_index.h"
#include "container/hdf5/header.h"

#include <stdlib.h>
#include <string.h>

enum { LAYOUT_COMPACT, LAYOUT_CONTIGUOUS, LAYOUT_CHUNKED };

/* Starts the dataset's array, once its type is known. `limits` is how far each axis may grow. */
static pinfeed_status parse_space(const pf_h5_file *file, pf_h5_cursor in, pf_h5_dataset *d,
                                  uint64_t *limits, pinfeed_error *error) {
    uint64_t version = pf_h5_number(&in, 1), rank = pf_h5_number(&in, 1);
    bool has_limits = pf_h5_number(&in, 1) & 1;
    bool is_null = pf_h5_number(&in, version == 1 ? 5 : 1) == 2 && version != 1;
    if (rank > PF_CHUNKED_MAX_RANK)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it has more than %d axes",
                       PF_CHUNKED_MAX_RANK);
    /* A scalar is a vector of one. */
    uint64_t shape[PF_CHUNKED_MAX_RANK] = {!is_null};
    limits[0] = shape[0];
    for (size_t axis = 0; axis < rank; axis++)
        shape[axis] = limits[axis] = pf_h5_number(&in, file->length_size);
    for (size_t axis = 0; has_limits && axis < rank; axis++)
        limits[axis] = pf_h5_address(&in, file->length_size);
    rank = PF_MAX(rank, 1);
    for (size_t axis = 0, bound = d->type.size; axis < rank; axis++)
        if (in.overrun || shape[axis] > limits[axis] ||
            !pf_multiply(bound, PF_MAX(shape[axis], 1), &bound) || bound > INT64_MAX)
            return PF_H5_DAMAGED(error, "shape");
    bool is_number = pf_h5_is_scalar(&d->type);
    pf_chunked_init(&d->array, is_number ? d->type.dtype : PINFEED_DTYPE_AUTO, d->type.size, shape,
                    rank);
    d->array.big_endian = is_number && d->type.big_endian;
    return PINFEED_OK;
}

static pinfeed_status parse_fill(pf_h5_header *header, pf_h5_dataset *d, pinfeed_error *error) {
    pf_h5_cursor in;
    PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_FILL, NULL, &in, error));
    if (!in.at) {
        PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_OLD_FILL, NULL, &in, error));
    } else {
        bool defined = pf_h5_number(&in, 1) < 3 ? pf_h5_number(&in, 3) >> 16 != 0
                                                : (pf_h5_number(&in, 1) & 0x20) != 0;
        if (!defined)
            return PINFEED_OK;
    }
    uint64_t size = pf_h5_number(&in, 4);
    if (!size || d->type.kind == PF_H5_HEAP_STRING)
        return PINFEED_OK;
    const uint8_t *value = pf_h5_skip(&in, size);
    if (!value || size != d->type.size)
        return PF_H5_DAMAGED(error, "fill value");
    d->array.fill = pf_duplicate(value, size, 1);
    return d->array.fill ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status parse_chunked(const pf_h5_file *file, pf_h5_cursor in, uint64_t version,
                                    pf_chunked_array *array, pf_h5_index *index,
                                    pinfeed_error *error) {
    enum { EDGES_ARE_PLAIN = 1, SINGLE_IS_FILTERED = 2 };
    uint64_t flags = version > 3 ? pf_h5_number(&in, 1) : 0, rank = pf_h5_number(&in, 1);
    if (version == 3)
        index->address = pf_h5_address(&in, file->address_size);
    size_t axis_size = version > 3 ? pf_h5_number(&in, 1) : 4;
    for (size_t axis = 0; axis < array->rank; axis++)
        index->chunk_shape[axis] = pf_h5_number(&in, axis_size);
    uint64_t element_size = pf_h5_number(&in, axis_size);
    if (version > 3) {
        index->kind = (pf_h5_index_kind)pf_h5_number(&in, 1);
        index->plain_edges = flags & EDGES_ARE_PLAIN;
        if (index->kind == PF_H5_SINGLE && flags & SINGLE_IS_FILTERED) {
            index->single_size = pf_h5_number(&in, file->length_size);
            index->single_mask = (uint32_t)pf_h5_number(&in, 4);
        }
        /* The index's own header repeats these parameters. */
        pf_h5_skip(&in, index->kind == PF_H5_FIXED_ARRAY        ? 1
                        : index->kind == PF_H5_EXTENSIBLE_ARRAY ? 5
                        : index->kind == PF_H5_TREE_2           ? 6
                                                                : 0);
        index->address = pf_h5_address(&in, file->address_size);
    }
    if (in.overrun || rank != array->rank + 1 || element_size != array->element_size)
        return PF_H5_DAMAGED(error, "chunk layout");
    return pf_h5_read_chunk_index(file, index, array, error);
}

static pinfeed_status parse_layout(const pf_h5_file *file, pf_h5_header *header,
                                   pf_chunked_array *array, pf_h5_index *index,
                                   pinfeed_error *error) {
    pf_h5_cursor in;
    PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_LAYOUT, NULL, &in, error));
    uint64_t version = pf_h5_number(&in, 1), layout = pf_h5_number(&in, 1);
    uint64_t bytes = array->count * array->element_size;
    if (version < 3 || version > 5)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "its HDF5 layout has the unknown version %d" PF_H5_REWRITE, (int)version);
    if (layout > LAYOUT_CHUNKED || pf_h5_header_has(header, PF_H5_MESSAGE_EXTERNAL))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it is %s dataset, whose values lie elsewhere; open the files that hold "
                       "them, or in Python pass h5py's dataset",
                       layout > LAYOUT_CHUNKED ? "a virtual" : "an external");
    if (layout == LAYOUT_CHUNKED)
        return parse_chunked(file, in, version, array, index, error);
    if (layout == LAYOUT_COMPACT) {
        if (pf_h5_number(&in, 2) != bytes || bytes > in.left)
            return PF_H5_DAMAGED(error, "layout");
        array->memory = pf_duplicate(in.at, bytes, 1);
        return array->memory ? PINFEED_OK : PF_NO_MEMORY(error);
    }
    uint64_t address = pf_h5_address(&in, file->address_size);
    if (pf_h5_number(&in, file->length_size) < bytes || in.overrun || !address)
        return PF_H5_DAMAGED(error, "layout");
    if (address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    array->file = file->bytes;
    return pf_h5_locate(file, address, bytes, &array->offset, error);
}

static pinfeed_status describe(const pf_h5_file *file, pf_h5_header *header, pf_h5_dataset *d,
                               pinfeed_error *error) {
    if (!pf_h5_header_has(header, PF_H5_MESSAGE_LAYOUT))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is not an array");
    pf_h5_index index = {0};
    pf_h5_cursor type, space, filters;
    PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_TYPE, NULL, &type, error));
    PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_SPACE, NULL, &space, error));
    PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_FILTERS, NULL, &filters, error));
    PF_TRY(pf_h5_parse_type(&type, &d->type, &d->members, error));
    PF_TRY(parse_space(file, space, d, index.limits, error));
    PF_TRY(parse_fill(header, d, error));
    if (filters.at)
        PF_TRY(pf_h5_parse_filters(filters, &index.filters, error));
    return parse_layout(file, header, &d->array, &index, error);
}

pinfeed_status pf_h5_dataset_open(const pf_h5_file *file, uint64_t address, pf_h5_dataset *dataset,
                                  pinfeed_error *error) {
    *dataset = (pf_h5_dataset){0};
    pf_h5_header *header;
    pinfeed_status status = pf_h5_header_read(file, address, &header, error);
    if (status == PINFEED_OK)
        status = describe(file, header, dataset, error);
    pf_h5_header_free(header);
    return status;
}

/* Where each element is an array of numbers, its axes follow the dataset's, as in h5py. */
static void add_element_axes(const pf_h5_type *type, pf_chunked_array *array) {
    size_t size = pinfeed_dtype_size(type->dtype), count = type->size / size;
    if (array->rank + type->rank > PF_CHUNKED_MAX_RANK ||
        (array->fill && memcmp(array->fill, array->fill + size, type->size - size) != 0))
        return;
    for (size_t axis = 0; axis < type->rank; axis++, array->rank++) {
        array->shape[array->rank] = array->chunk_shape[array->rank] = type->shape[axis];
        array->grid[array->rank] = 1;
    }
    array->dtype = type->dtype;
    array->big_endian = type->big_endian;
    array->element_size = size;
    array->count *= count;
    array->row_count *= count;
}

pinfeed_status pf_h5_array_open(const pf_h5_file *file, uint64_t address, pf_chunked_array *array,
                                pinfeed_error *error) {
    pf_h5_dataset dataset;
    pinfeed_status status = pf_h5_dataset_open(file, address, &dataset, error);
    if (status == PINFEED_OK && dataset.type.kind == PF_H5_NUMBER && dataset.type.rank)
        add_element_axes(&dataset.type, &dataset.array);
    pf_h5_members_free(&dataset.members);
    *array = dataset.array;
    return status;
}

/* The parts of an attribute's message. */
typedef struct attribute {
    bool shares_type, shares_space;
    pf_h5_cursor name, type, space, values;
} attribute;

static attribute split_attribute(pf_h5_cursor in) {
    uint64_t version = pf_h5_number(&in, 1), flags = pf_h5_number(&in, 1);
    attribute parts = {.shares_type = version > 1 && flags & 1,
                       .shares_space = version > 1 && flags & 2};
    pf_h5_cursor sizes = pf_h5_part(&in, version < 3 ? 6 : 7);
    size_t unit = version == 1 ? 8 : 1;
    parts.name = pf_h5_part(&in, pf_round_up(pf_h5_number(&sizes, 2), unit));
    parts.type = pf_h5_part(&in, pf_round_up(pf_h5_number(&sizes, 2), unit));
    parts.space = pf_h5_part(&in, pf_round_up(pf_h5_number(&sizes, 2), unit));
    parts.values = in;
    return parts;
}

static pinfeed_status describe_attribute(const pf_h5_file *file, pf_h5_header *header,
                                         attribute found, pf_h5_dataset *d, pinfeed_error *error) {
    if (found.values.overrun)
        return PF_H5_DAMAGED(error, "attribute");
    if (found.shares_type)
        PF_TRY(pf_h5_header_follow(header, PF_H5_MESSAGE_TYPE, &found.type, error));
    if (found.shares_space)
        PF_TRY(pf_h5_header_follow(header, PF_H5_MESSAGE_SPACE, &found.space, error));
    uint64_t limits[PF_CHUNKED_MAX_RANK];
    PF_TRY(pf_h5_parse_type(&found.type, &d->type, &d->members, error));
    PF_TRY(parse_space(file, found.space, d, limits, error));
    pf_chunked_array *array = &d->array;
    if (array->count * array->element_size > found.values.left)
        return PF_H5_DAMAGED(error, "attribute");
    array->rank = array->row_count = 1;
    array->shape[0] = array->count;
    array->memory = pf_duplicate(found.values.at, array->count, array->element_size);
    return array->memory ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status find_attribute(const pf_h5_file *file, pf_h5_header *header, const char *name,
                                     pf_h5_dataset *d, pinfeed_error *error) {
    PF_TRY(pf_h5_header_add_dense(header, PF_H5_MESSAGE_ATTRIBUTE, error));
    for (size_t place = 0, size = strlen(name) + 1;;) {
        pf_h5_cursor message;
        PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_ATTRIBUTE, &place, &message, error));
        if (!message.at)
            return PINFEED_OK;
        attribute found = split_attribute(message);
        if (found.name.left >= size && memcmp(found.name.at, name, size) == 0)
            return describe_attribute(file, header, found, d, error);
    }
}

pinfeed_status pf_h5_attribute_open(const pf_h5_file *file, uint64_t address, const char *name,
                                    pf_h5_dataset *dataset, pinfeed_error *error) {
    *dataset = (pf_h5_dataset){0};
    pf_h5_header *header;
    pinfeed_status status = pf_h5_header_read(file, address, &header, error);
    if (status == PINFEED_OK)
        status = find_attribute(file, header, name, dataset, error);
    pf_h5_header_free(header);
    return status;
}

void pf_h5_dataset_close(pf_h5_dataset *dataset) {
    pf_h5_members_free(&dataset->members);
    pf_chunked_close(&dataset->array);
}
