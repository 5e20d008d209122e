#include "container/hdf5/vector.h"

#include "base/dtype.h"
#include "base/util.h"
#include "container/chunked/reader.h"

#include <stdlib.h>
#include <string.h>

enum { HEAP_OBJECTS = 1 << 16, HEAP_OBJECT_HEAD = 16 };

/* The collection of the global heap that held the last string. */
typedef struct heap {
    const pf_h5_file *file;
    uint64_t address;
    pf_bytes buffer;
    pf_h5_cursor content;
    uint32_t *starts; /* of each object's head; 0 for none */
    size_t start_count;
} heap;

static pinfeed_status open_collection(heap *h, uint64_t address, pinfeed_error *error) {
    if (!h->starts && !(h->starts = malloc(HEAP_OBJECTS * sizeof *h->starts)))
        return PF_NO_MEMORY(error);
    size_t length_size = h->file->length_size;
    pf_h5_cursor in;
    PF_TRY(pf_h5_block(h->file, address, 16, "GCOL", false, &h->buffer, &in, error));
    pf_h5_skip(&in, 4);
    uint64_t size = pf_h5_number(&in, length_size);
    PF_TRY(pf_h5_block(h->file, address, size, NULL, false, &h->buffer, &h->content, error));
    h->address = address;
    h->start_count = 0;
    for (uint64_t at = 16; at + HEAP_OBJECT_HEAD <= size;) {
        in = (pf_h5_cursor){.at = h->content.at + at, .left = size - at};
        size_t number = pf_h5_number(&in, 2);
        pf_h5_skip(&in, 6);
        uint64_t length = pf_h5_number(&in, length_size);
        if (!number || length > size)
            break;
        while (h->start_count <= number)
            h->starts[h->start_count++] = 0;
        h->starts[number] = (uint32_t)at;
        at += HEAP_OBJECT_HEAD + pf_round_up(length, 8);
    }
    return PINFEED_OK;
}

static pinfeed_status add_heap_string(heap *h, pf_h5_cursor reference, pf_names *strings,
                                      pinfeed_error *error) {
    uint64_t length = pf_h5_number(&reference, 4);
    uint64_t address = pf_h5_address(&reference, h->file->address_size);
    uint64_t number = pf_h5_number(&reference, 4);
    if (!length || !address)
        return pf_names_add(strings, "", 0, error);
    if (address != h->address)
        PF_TRY(open_collection(h, address, error));
    if (number >= h->start_count || !h->starts[number])
        return PF_H5_DAMAGED(error, "heap of strings");
    pf_h5_cursor in = h->content;
    pf_h5_skip(&in, h->starts[number] + 8);
    uint64_t stored = pf_h5_number(&in, h->file->length_size);
    pf_h5_skip(&in, 8 - h->file->length_size);
    const uint8_t *text = pf_h5_skip(&in, length);
    if (!text || length > stored)
        return PF_H5_DAMAGED(error, "heap of strings");
    return pf_names_add(strings, (const char *)text, length, error);
}

static pinfeed_status add_element(pf_vector *vector, const pf_h5_type *type, heap *h, size_t at,
                                  const uint8_t *element, pinfeed_error *error) {
    size_t size = vector->type.size;
    if (vector->numbers) {
        memcpy(vector->numbers + at * size, element, size);
        return PINFEED_OK;
    }
    if (type->kind == PF_H5_HEAP_STRING)
        return add_heap_string(h, (pf_h5_cursor){.at = element, .left = size}, &vector->strings,
                               error);
    while (type->space_padded && size && element[size - 1] == ' ')
        size--;
    return pf_names_add(&vector->strings, (const char *)element, size, error);
}

static pinfeed_status load(pf_chunk_reader *reader, heap *h, const pf_chunked_array *array,
                           const pf_h5_type *type, uint64_t limit, pf_vector *vector,
                           pinfeed_error *error) {
    size_t size = array->element_size, step = PF_MAX(256 * PF_KIB / size, 1);
    for (size_t first = 0; first < array->count; first += step) {
        size_t count = PF_MIN(step, array->count - first);
        const void *view;
        PF_TRY(pf_chunked_view(reader, 0, array, first, count, &view, error));
        const uint8_t *element = (const uint8_t *)view + type->offset;
        for (size_t i = 0; i < count; i++) {
            PF_TRY(add_element(vector, type, h, first + i, element + i * size, error));
            if (pf_names_bytes(&vector->strings) > limit)
                return pf_vector_is_too_large(limit, error);
        }
    }
    return PINFEED_OK;
}

pinfeed_status pf_h5_vector_load(const pf_h5_file *file, const pf_h5_dataset *dataset,
                                 const pf_h5_type *member, uint64_t limit, pf_vector *vector,
                                 pinfeed_error *error) {
    const pf_h5_type *type = member ? member : &dataset->type;
    if (!member && pf_h5_is_scalar(type))
        return pf_vector_load_numbers(&dataset->array, limit, vector, error);
    *vector = (pf_vector){.type = {.dtype = type->dtype, .size = type->size, .rank = type->rank},
                          .count = dataset->array.count};
    memcpy(vector->type.shape, type->shape, sizeof type->shape);
    PF_TRY(pf_vector_check_rank(&dataset->array, error));
    if (type->kind == PF_H5_OTHER || type->kind == PF_H5_REFERENCE || type->kind == PF_H5_RECORD)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it holds neither strings nor numbers of a type that a device can use");
    if (dataset->type.size > PF_MIB)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "its elements are past the limit of 1 MiB");
    bool is_number = type->kind == PF_H5_NUMBER;
    if (vector->count > limit / (is_number ? type->size : PF_MAX(type->size / 8, sizeof(size_t))))
        return pf_vector_is_too_large(limit, error);
    if (is_number && !(vector->numbers = malloc(vector->count * type->size + 1)))
        return PF_NO_MEMORY(error);

    pf_chunk_reader *reader;
    PF_TRY(pf_chunk_reader_create(1, &reader, error));
    heap h = {.file = file};
    pinfeed_status status = load(reader, &h, &dataset->array, type, limit, vector, error);
    if (status == PINFEED_OK && is_number && type->big_endian)
        pf_swap_bytes(vector->numbers, vector->numbers, type->dtype, vector->count * type->size);
    free(h.buffer.data);
    free(h.starts);
    pf_chunk_reader_destroy(reader);
    return status;
}
