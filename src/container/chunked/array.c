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
    if (array->finder)
        array->finder->destroy(array->finder);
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

/* Turns the reason in `error` into a message about the chunk. */
static pinfeed_status is_damaged(const pf_chunked_array *array, const pf_chunk *chunk,
                                 pinfeed_error *error) {
    if (array->finder)
        array->finder->name(array, (size_t)(chunk - array->chunks), error);
    else
        pf_error_prefix(error, "the chunk at byte %" PRIu64 " is damaged", chunk->offset);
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
    array->chunks[number] = (pf_chunk){
        .file = file, .offset = offset, .size = (uint32_t)size, .steps = (uint16_t)steps};
    if (!steps && size != array->chunk_bytes) {
        pf_error_set(error, PINFEED_ERROR_DATA, "it has the wrong size");
        return is_damaged(array, &array->chunks[number], error);
    }
    array->written_chunks++;
    array->encoded_chunks += steps != 0;
    if (steps && !pf_file_data(file))
        array->largest_stored = PF_MAX(array->largest_stored, size);
    return PINFEED_OK;
}

pinfeed_status pf_chunked_load(const pf_chunked_array *array, pf_chunk *chunk, pf_bytes *room,
                               pf_encoded *stored, pinfeed_error *error) {
    *stored = (pf_encoded){0};
    if (array->finder)
        atomic_store_explicit(&chunk->is_hinted, false, memory_order_relaxed);
    if (!chunk->file && array->finder) {
        PF_TRY(array->finder->load(array, (size_t)(chunk - array->chunks), room, stored, error));
    } else if (pf_file_data(chunk->file)) {
        pf_file_fault_in(chunk->file, chunk->offset, chunk->size);
        *stored = (pf_encoded){pf_file_data(chunk->file) + chunk->offset, chunk->size, true};
    } else {
        if (!pf_bytes_reserve(room, chunk->size))
            return PF_NO_MEMORY(error);
        PF_TRY(pf_file_read(chunk->file, chunk->offset, room->data, chunk->size, error));
        *stored = (pf_encoded){room->data, chunk->size, true};
    }
    if (!stored->bytes ||
        pf_byte_chain_could_give(&array->chain, chunk->steps, stored->size, array->chunk_bytes))
        return PINFEED_OK;
    pf_error_set(error, PINFEED_ERROR_DATA, "it is too short");
    return is_damaged(array, chunk, error);
}

void pf_chunked_fill(const pf_chunked_array *array, size_t count, uint8_t *out) {
    size_t done = array->element_size, bytes = count * done;
    if (!array->fill || !count) {
        memset(out, 0, bytes);
        return;
    }
    for (memcpy(out, array->fill, done); done < bytes; done *= 2)
        memcpy(out + done, out, PF_MIN(done, bytes - done));
}

pinfeed_status pf_chunked_decode(const pf_chunked_array *array, const pf_chunk *chunk,
                                 const pf_encoded *stored, pf_byte_decoder *decoder, uint8_t *out,
                                 pinfeed_error *error) {
    if (!stored->bytes) {
        pf_chunked_fill(array, array->chunk_bytes / array->element_size, out);
        return PINFEED_OK;
    }
    pinfeed_status status =
        pf_byte_chain_decode(decoder, &array->chain, chunk->steps, stored->bytes, stored->size, out,
                             array->chunk_bytes, error);
    if (array->finder && chunk->file)
        PF_TRY(pf_file_check_whole(chunk->file, error));
    return status == PINFEED_ERROR_DATA ? is_damaged(array, chunk, error) : status;
}

void pf_chunked_hint_chunk(const pf_chunked_array *array, size_t number, uint64_t offset,
                           uint64_t size) {
    pf_chunk *chunk;
    pinfeed_error ignored; /* the read will meet it again */
    if (pf_chunked_find(array, number, &chunk, &ignored) != PINFEED_OK)
        return;
    if (!chunk->steps && chunk->file)
        pf_file_hint(chunk->file, chunk->offset + offset, size);
    if (!chunk->steps || atomic_load(&chunk->entry) ||
        (array->finder && atomic_exchange(&chunk->is_hinted, true)))
        return;
    if (chunk->file)
        pf_file_hint(chunk->file, chunk->offset, chunk->size);
    else if (array->finder)
        array->finder->hint_load(array, number);
}

uint64_t pf_chunked_held_bytes(const pf_chunked_array *array) {
    if (array->memory)
        return array->count * array->element_size;
    /* Only a finder touches the table's entries for unwritten chunks. */
    return (array->finder ? array->chunk_count : array->written_chunks) * sizeof(pf_chunk);
}

enum { SAMPLED_CHUNKS = 8 };

static pinfeed_status hash_found_chunk(const pf_chunked_array *array, size_t number, pf_bytes *room,
                                       uint64_t *hash, pinfeed_error *error) {
    enum { HASHED_BYTES = 4096 };
    pf_chunk *chunk;
    PF_TRY(pf_chunked_find(array, number, &chunk, error));
    pf_encoded stored = {0};
    uint8_t start[HASHED_BYTES];
    if (chunk->file) {
        stored = (pf_encoded){.bytes = start, .size = chunk->size};
        PF_TRY(pf_file_read(chunk->file, chunk->offset, start, PF_MIN(chunk->size, sizeof start),
                            error));
    } else if (chunk->steps) {
        PF_TRY(array->finder->load(array, number, room, &stored, error));
    }
    *hash = pf_derive(*hash, stored.size);
    if (stored.size)
        *hash = pf_hash_bytes(*hash, stored.bytes, PF_MIN(stored.size, HASHED_BYTES));
    return PINFEED_OK;
}

/* Each chunk may cost a request, so only a few are looked at, and those are asked for at once. */
static pinfeed_status hash_found_chunks(const pf_chunked_array *array, uint64_t *hash,
                                        pinfeed_error *error) {
    size_t step = pf_divide_up(array->chunk_count, SAMPLED_CHUNKS / 2);
    for (size_t i = 0; i < array->chunk_count; i += step)
        pf_chunked_hint_chunk(array, i, 0, 1);
    pf_bytes room = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < array->chunk_count; i += step)
        status = hash_found_chunk(array, i, &room, hash, error);
    free(room.data);
    return status;
}

pinfeed_status pf_chunked_fingerprint(const pf_chunked_array *array, uint64_t *hash,
                                      pinfeed_error *error) {
    uint64_t bytes = array->count * array->element_size;
    *hash = pf_derive(pf_derive(*hash, array->count), array->dtype);
    if (array->memory)
        *hash = pf_hash_bytes(*hash, array->memory, bytes);
    if (array->file)
        return pf_file_fingerprint(array->file, array->offset, bytes, hash, error);
    if (array->finder && array->fill) /* the chunks that are looked at may all be absent */
        *hash = pf_hash_bytes(*hash, array->fill, array->element_size);
    if (array->finder)
        return hash_found_chunks(array, hash, error);
    size_t step = pf_divide_up(array->chunk_count, SAMPLED_CHUNKS);
    for (size_t i = 0; array->chunks && i < array->chunk_count; i++) {
        const pf_chunk *chunk = &array->chunks[i];
        *hash = pf_derive(*hash, chunk->size);
        if (chunk->file && i % step == 0)
            PF_TRY(pf_file_fingerprint(chunk->file, chunk->offset, chunk->size, hash, error));
    }
    return PINFEED_OK;
}
