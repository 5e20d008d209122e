/* Owns an array's table of chunks. Every chunk in it lies inside its file, and one that is not
 * encoded has exactly a chunk's size, so that the reader may use it where it lies. */
#include "container/chunked/array.h"

#include "base/random.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CHUNKS ((size_t)1 << 25)
#define MAX_CHUNK_BYTES ((size_t)1 << 31)

void pf_chunked_init(pf_chunked_array *array, pinfeed_dtype dtype, size_t element_size,
                     const uint64_t *shape, size_t rank) {
    *array = (pf_chunked_array){
        .element_size = element_size, .dtype = dtype, .rank = rank, .row_count = 1};
    memcpy(array->shape, shape, rank * sizeof *shape);
    for (size_t axis = 1; axis < rank; axis++)
        array->row_count *= shape[axis];
    array->count = shape[0] * array->row_count;
}

void pf_chunked_from_memory(pf_chunked_array *array, void *bytes, pinfeed_dtype dtype,
                            const uint64_t *shape, size_t rank) {
    pf_chunked_init(array, dtype, pinfeed_dtype_size(dtype), shape, rank);
    array->memory = bytes;
}

void pf_chunked_close(pf_chunked_array *array) {
    free(array->fill);
    free(array->memory);
    free(array->chunks);
    *array = (pf_chunked_array){0};
}

pinfeed_status pf_chunked_divide(pf_chunked_array *array, const uint64_t *chunk_shape,
                                 pinfeed_error *error) {
    array->chunk_bytes = array->element_size;
    array->chunk_count = 1;
    for (size_t axis = 0; axis < array->rank; axis++) {
        if (!chunk_shape[axis])
            return PF_FAIL(error, PINFEED_ERROR_DATA, "its chunk layout is damaged");
        if (!pf_multiply(array->chunk_bytes, chunk_shape[axis], &array->chunk_bytes) ||
            array->chunk_bytes > MAX_CHUNK_BYTES)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "its chunks are past the limit of %s; write it with smaller ones",
                           pf_size_text(MAX_CHUNK_BYTES).text);
        array->chunk_shape[axis] = chunk_shape[axis];
        array->grid[axis] = pf_divide_up(array->shape[axis], chunk_shape[axis]);
        array->chunk_count *= array->grid[axis];
    }
    if (array->chunk_count > MAX_CHUNKS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it has %zu chunks, past the limit of %zu; write it with larger ones",
                       array->chunk_count, MAX_CHUNKS);
    if (array->chunk_count && !(array->chunks = calloc(array->chunk_count, sizeof(pf_chunk))))
        return PF_NO_MEMORY(error);
    return PINFEED_OK;
}

pinfeed_status pf_chunk_is_damaged(uint64_t offset, pinfeed_error *error) {
    pf_error_prefix(error, "the chunk at byte %" PRIu64 " is damaged", offset);
    pf_error_append(error, "; restore the file from a good copy");
    return PINFEED_ERROR_DATA;
}

pinfeed_status pf_chunked_add(pf_chunked_array *array, const uint64_t *place, pf_file *file,
                              uint64_t offset, uint64_t size, uint32_t steps,
                              pinfeed_error *error) {
    size_t number = 0;
    bool is_inside = true;
    for (size_t axis = 0; axis < array->rank; axis++) {
        is_inside &= place[axis] < array->grid[axis];
        number = number * array->grid[axis] + place[axis];
    }
    if (!is_inside || array->chunks[number].file || !size || size > UINT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its chunk index is damaged");
    PF_TRY(pf_file_check_range(file, offset, size, error));
    if (!steps && size != array->chunk_bytes) {
        pf_error_set(error, PINFEED_ERROR_DATA, "it has the wrong size");
        return pf_chunk_is_damaged(offset, error);
    }
    array->chunks[number] =
        (pf_chunk){.file = file, .offset = offset, .size = (uint32_t)size, .steps = steps};
    array->written_chunks++;
    array->encoded_chunks += steps != 0;
    return PINFEED_OK;
}

uint64_t pf_chunked_held_bytes(const pf_chunked_array *array) {
    /* The table's entries for unwritten chunks are never touched. */
    return array->memory ? array->count * array->element_size
                         : array->written_chunks * sizeof(pf_chunk);
}

pinfeed_status pf_chunked_fingerprint(const pf_chunked_array *array, uint64_t *hash,
                                      pinfeed_error *error) {
    enum { SAMPLED_CHUNKS = 8 };
    uint64_t bytes = array->count * array->element_size;
    *hash = pf_derive(pf_derive(*hash, array->count), array->dtype);
    if (array->memory)
        *hash = pf_hash_bytes(*hash, array->memory, bytes);
    if (array->file)
        return pf_file_fingerprint(array->file, array->offset, bytes, hash, error);
    size_t step = pf_divide_up(array->chunk_count, SAMPLED_CHUNKS);
    for (size_t i = 0; array->chunks && i < array->chunk_count; i++) {
        const pf_chunk *chunk = &array->chunks[i];
        *hash = pf_derive(*hash, chunk->size);
        if (chunk->file && i % step == 0)
            PF_TRY(pf_file_fingerprint(chunk->file, chunk->offset, chunk->size, hash, error));
    }
    return PINFEED_OK;
}
