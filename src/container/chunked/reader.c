/* Owns a thread's holds on the cache, and the scratch that it borrows there. A claim on a chunk is
 * always ended, so that no other thread waits for ever. */
#include "container/chunked/reader.h"

#include "base/dtype.h"
#include "base/thread.h"
#include "base/util.h"
#include "container/chunked/pack.h"
#include "storage/lattice.h"

#include <stdlib.h>
#include <string.h>

typedef struct lane_state {
    pf_chunk_cache_hold hold;
    pf_bytes joined; /* a view that does not lie in one piece */
} lane_state;

struct pf_chunk_reader {
    pf_chunk_cache *cache;     /* or NULL */
    pf_read_context *context;  /* or NULL, if there is no cache */
    pf_chunk_scratch *scratch; /* NULL until it decodes: then the cache's, or `own` */
    pf_chunk_scratch *own;
    pf_encoded loaded; /* the chunk that is being decoded */
    uint64_t read_ns;  /* spent in fetching chunks from their files, so far */
    size_t lane_count;
    lane_state lanes[];
};

/* The values of a chunk, or of an array that has none. With no bytes or file they are the fill. */
typedef struct piece {
    const uint8_t *bytes;
    bool packed;
    pf_file *file;
    uint64_t offset;
} piece;

pinfeed_status pf_chunk_reader_create(size_t lane_count, pf_chunk_reader **out,
                                      pinfeed_error *error) {
    *out = calloc(1, sizeof **out + lane_count * sizeof(lane_state));
    if (!*out)
        return PF_NO_MEMORY(error);
    (*out)->lane_count = lane_count;
    return PINFEED_OK;
}

void pf_chunk_reader_destroy(pf_chunk_reader *reader) {
    if (!reader)
        return;
    pf_chunk_reader_detach(reader);
    for (size_t i = 0; i < reader->lane_count; i++)
        free(reader->lanes[i].joined.data);
    pf_chunk_scratch_destroy(reader->own);
    free(reader);
}

void pf_chunk_reader_attach(pf_chunk_reader *reader, pf_chunk_cache *cache,
                            pf_read_context *context) {
    reader->cache = context->budget && pf_chunk_cache_is_usable(cache) ? cache : NULL;
    reader->context = context;
}

void pf_chunk_reader_rest(pf_chunk_reader *reader, size_t lane) {
    pf_chunk_cache_drop(&reader->lanes[lane].hold);
}

void pf_chunk_reader_detach(pf_chunk_reader *reader) {
    for (size_t i = 0; i < reader->lane_count; i++)
        pf_chunk_reader_rest(reader, i);
    if (reader->scratch != reader->own && reader->scratch)
        pf_chunk_cache_give_back(reader->cache, reader->scratch);
    reader->scratch = NULL;
    reader->cache = NULL;
    reader->context = NULL;
}

static pinfeed_status get_scratch(pf_chunk_reader *reader, pinfeed_error *error) {
    if (reader->cache)
        return pf_chunk_cache_borrow(reader->cache, reader->lane_count, reader->context,
                                     &reader->scratch, error);
    if (!reader->own)
        reader->own = pf_chunk_scratch_create(reader->lane_count);
    return (reader->scratch = reader->own) ? PINFEED_OK : PF_NO_MEMORY(error);
}

/* The reader must have a scratch. */
static pf_decoded_chunk *decoded_in(const pf_chunk_reader *reader, const lane_state *lane) {
    return &reader->scratch->lanes[lane - reader->lanes];
}

static bool has_decoded(const pf_chunk_reader *reader, const lane_state *lane,
                        const pf_chunk *chunk) {
    return reader->scratch && decoded_in(reader, lane)->chunk == chunk;
}

static pinfeed_status load(pf_chunk_reader *reader, const pf_chunked_array *array, pf_chunk *chunk,
                           pinfeed_error *error) {
    uint64_t start = pf_now();
    pinfeed_status status =
        pf_chunked_load(array, chunk, &reader->scratch->stored, &reader->loaded, error);
    reader->read_ns += pf_now() - start;
    return status;
}

static pinfeed_status decode(pf_chunk_reader *reader, const pf_chunked_array *array,
                             const pf_chunk *chunk, uint8_t *out, pinfeed_error *error) {
    return pf_chunked_decode(array, chunk, &reader->loaded, &reader->scratch->decoder, out, error);
}

static pinfeed_status decode_into_lane(pf_chunk_reader *reader, lane_state *lane,
                                       const pf_chunked_array *array, const pf_chunk *chunk,
                                       pinfeed_error *error) {
    pf_decoded_chunk *decoded = decoded_in(reader, lane);
    decoded->chunk = NULL;
    if (!pf_bytes_reserve(&decoded->bytes, array->chunk_bytes + PF_BYTE_SLACK))
        return PF_NO_MEMORY(error);
    PF_TRY(decode(reader, array, chunk, decoded->bytes.data, error));
    decoded->chunk = chunk;
    return PINFEED_OK;
}

/* Leaves the chunk in the lane's hold, or in its buffer, or both. */
static pinfeed_status decode_claimed(pf_chunk_reader *reader, lane_state *lane,
                                     const pf_chunked_array *array, pf_chunk *chunk,
                                     pinfeed_error *error) {
    pf_budget *budget = reader->context->budget;
    size_t size = array->chunk_bytes;
    if (!pf_chunk_cache_is_tight(reader->cache, budget)) {
        PF_TRY(pf_chunk_cache_allocate(reader->cache, chunk, size + PF_BYTE_SLACK, budget,
                                       &lane->hold, error));
        return lane->hold.entry ? decode(reader, array, chunk, lane->hold.entry->bytes, error)
                                : decode_into_lane(reader, lane, array, chunk, error);
    }
    PF_TRY(decode_into_lane(reader, lane, array, chunk, error));
    const void *values = decoded_in(reader, lane)->bytes.data;
    pf_bytes *room = &reader->scratch->packed;
    size_t packed = 0, worthwhile = pf_worthwhile_packing(size);
    if (!array->big_endian) {
        if (!pf_bytes_reserve(room, worthwhile))
            return PF_NO_MEMORY(error);
        packed = pf_pack_values(values, size / array->element_size, array->dtype, array->rises,
                                room->data, worthwhile);
    }
    size = packed ? packed : size;
    PF_TRY(pf_chunk_cache_allocate(reader->cache, chunk, size, budget, &lane->hold, error));
    if (lane->hold.entry) {
        lane->hold.entry->packed = packed != 0;
        memcpy(lane->hold.entry->bytes, packed ? room->data : values, size);
    }
    return PINFEED_OK;
}

static pinfeed_status fetch_encoded(pf_chunk_reader *reader, lane_state *lane,
                                    const pf_chunked_array *array, pf_chunk *chunk,
                                    pinfeed_error *error) {
    pf_chunk_cache *cache = reader->cache;
    pf_read_context *context = reader->context;
    pf_chunk_cache_drop(&lane->hold);
    for (;;) {
        if (cache)
            PF_TRY(pf_chunk_cache_find(cache, chunk, context, &lane->hold, error));
        if (lane->hold.entry)
            return PINFEED_OK;
        if (reader->scratch)
            break;
        /* Whoever has the scratch may be waiting for this chunk, so the claim ends first. */
        if (cache)
            pf_chunk_cache_publish(cache, chunk, lane->hold);
        PF_TRY(get_scratch(reader, error));
        if (has_decoded(reader, lane, chunk))
            return PINFEED_OK;
    }
    uint64_t start = pf_now(), read_before = reader->read_ns;
    pinfeed_status status = context ? pf_check_stop(context, error) : PINFEED_OK;
    if (status == PINFEED_OK)
        status = load(reader, array, chunk, error);
    if (status == PINFEED_OK)
        status = cache ? decode_claimed(reader, lane, array, chunk, error)
                       : decode_into_lane(reader, lane, array, chunk, error);
    if (status != PINFEED_OK)
        pf_chunk_cache_drop(&lane->hold);
    if (cache)
        pf_chunk_cache_publish(cache, chunk, lane->hold);
    if (context)
        context->inflate_ns += pf_now() - start - (reader->read_ns - read_before);
    return status;
}

static piece piece_of_file(pf_file *file, uint64_t offset) {
    const uint8_t *mapping = file ? pf_file_data(file) : NULL;
    return (piece){.bytes = mapping ? mapping + offset : NULL, .file = file, .offset = offset};
}

static piece only_piece(const pf_chunked_array *array) {
    return array->memory ? (piece){.bytes = array->memory}
                         : piece_of_file(array->file, array->offset);
}

static pinfeed_status open_chunk(pf_chunk_reader *reader, lane_state *lane,
                                 const pf_chunked_array *array, size_t number, piece *out,
                                 pinfeed_error *error) {
    pf_chunk *chunk;
    PF_TRY(pf_chunked_find(array, number, &chunk, error));
    if (!chunk->steps) {
        *out = piece_of_file(chunk->file, chunk->offset);
        return PINFEED_OK;
    }
    if (!has_decoded(reader, lane, chunk) &&
        !(lane->hold.entry && lane->hold.entry->owner == chunk))
        PF_TRY(fetch_encoded(reader, lane, array, chunk, error));
    const pf_chunk_cache_entry *entry = lane->hold.entry;
    *out = has_decoded(reader, lane, chunk) || !entry
               ? (piece){.bytes = decoded_in(reader, lane)->bytes.data}
               : (piece){.bytes = entry->bytes, .packed = entry->packed};
    return PINFEED_OK;
}

static pinfeed_status copy_run(const pf_chunked_array *array, const piece *from, uint64_t first,
                               size_t count, uint8_t *out, pinfeed_error *error) {
    size_t size = array->element_size;
    if (from->packed)
        pf_unpack_values(from->bytes, array->dtype, array->rises, first, count, out);
    else if (from->bytes)
        memcpy(out, from->bytes + first * size, count * size);
    else if (from->file)
        return pf_file_read(from->file, from->offset + first * size, out, count * size, error);
    else
        pf_chunked_fill(array, count, out);
    return PINFEED_OK;
}

static pinfeed_status copy_vector(pf_chunk_reader *reader, lane_state *lane,
                                  const pf_chunked_array *array, uint64_t first, size_t count,
                                  uint8_t *out, pinfeed_error *error) {
    uint64_t length = array->chunk_shape[0];
    for (size_t number = first / length, inside = first % length; count; number++, inside = 0) {
        size_t step = PF_MIN(count, length - inside);
        piece from;
        PF_TRY(open_chunk(reader, lane, array, number, &from, error));
        PF_TRY(copy_run(array, &from, inside, step, out, error));
        out += step * array->element_size;
        count -= step;
    }
    return PINFEED_OK;
}

/* A walk over the chunks that a section of a row touches. An array that has none is one chunk. */
typedef struct chunk_walk {
    const pf_chunked_array *array;
    const pf_section *section;
    uint64_t row;
    uint64_t at[PF_CHUNKED_MAX_RANK]; /* along each axis of the section */
    bool is_over;
} chunk_walk;

/* Gives the next chunk's number, and the way from its elements to the section's. */
static size_t next_chunk(chunk_walk *walk, pf_lattice *lattice) {
    const pf_chunked_array *array = walk->array;
    const pf_section *section = walk->section;
    const uint64_t *shape = array->chunks ? array->chunk_shape : array->shape;
    int64_t from_step = (int64_t)array->element_size, to_step = from_step;
    size_t number = 0, chunks = 1;
    *lattice = (pf_lattice){.run = array->element_size};
    walk->is_over = true;
    for (uint32_t axis = section->ndim; axis--;) {
        uint64_t side = shape[axis + 1], size = (uint64_t)section->size[axis],
                 done = walk->at[axis];
        uint64_t first = (uint64_t)section->start[axis] + done;
        uint64_t count = PF_MIN(side - first % side, size - done);
        pf_lattice_add(lattice, (pf_lattice_axis){(int64_t)count, from_step, to_step});
        lattice->from += (int64_t)(first % side) * from_step;
        lattice->to += (int64_t)done * to_step;
        number += first / side * chunks;
        chunks *= array->grid[axis + 1];
        from_step *= (int64_t)side;
        to_step *= (int64_t)size;
        if (walk->is_over) {
            walk->is_over = done + count == size;
            walk->at[axis] = walk->is_over ? 0 : done + count;
        }
    }
    lattice->from += (int64_t)(walk->row % shape[0]) * from_step;
    return number + walk->row / shape[0] * chunks;
}

static pinfeed_status copy_lattice(const pf_chunked_array *array, const piece *from,
                                   const pf_lattice *lattice, uint8_t *out, pinfeed_error *error) {
    if (from->file)
        return pf_lattice_read(lattice, from->file, from->offset, out, error);
    if (from->bytes && !from->packed) {
        pf_lattice_copy(lattice, from->bytes, out);
        return PINFEED_OK;
    }
    size_t size = array->element_size;
    pf_lattice_place at = {.from = lattice->from, .to = lattice->to};
    do
        PF_TRY(
            copy_run(array, from, (size_t)at.from / size, lattice->run / size, out + at.to, error));
    while (pf_lattice_next(lattice, &at));
    return PINFEED_OK;
}

pinfeed_status pf_chunked_copy(pf_chunk_reader *reader, size_t lane, const pf_chunked_array *array,
                               uint64_t row, const pf_section *section, void *out,
                               pinfeed_error *error) {
    for (chunk_walk walk = {array, section, .row = row}; !walk.is_over;) {
        pf_lattice lattice;
        size_t number = next_chunk(&walk, &lattice);
        piece from = only_piece(array);
        if (array->chunks)
            PF_TRY(open_chunk(reader, &reader->lanes[lane], array, number, &from, error));
        PF_TRY(copy_lattice(array, &from, &lattice, out, error));
    }
    if (array->big_endian)
        pf_swap_bytes(out, out, array->dtype, pf_section_count(section) * array->element_size);
    return PINFEED_OK;
}

void pf_chunked_hint_section(const pf_chunked_array *array, uint64_t row,
                             const pf_section *section) {
    for (chunk_walk walk = {array, section, .row = row}; !walk.is_over;) {
        pf_lattice lattice;
        size_t number = next_chunk(&walk, &lattice);
        if (array->chunks)
            pf_chunked_hint_chunk(array, number, (uint64_t)lattice.from, pf_lattice_span(&lattice));
        else if (array->file)
            pf_lattice_hint(&lattice, array->file, array->offset);
    }
}

const uint8_t *pf_chunked_in_place(const pf_chunked_array *array) {
    return array->big_endian ? NULL : only_piece(array).bytes;
}

/* Sets *values if the rows lie, ready for use, in one run of one chunk. */
static pinfeed_status view_in_chunk(pf_chunk_reader *reader, lane_state *lane,
                                    const pf_chunked_array *array, uint64_t first, size_t count,
                                    const void **values, pinfeed_error *error) {
    uint64_t number = first / array->chunk_shape[0], inside = first % array->chunk_shape[0];
    bool whole = inside + count <= array->chunk_shape[0] && !array->big_endian;
    for (size_t axis = 1; axis < array->rank; axis++)
        whole &= array->chunk_shape[axis] == array->shape[axis];
    if (!whole)
        return PINFEED_OK;
    piece from;
    PF_TRY(open_chunk(reader, lane, array, number, &from, error));
    if (from.bytes && !from.packed)
        *values = from.bytes + inside * array->row_count * array->element_size;
    return PINFEED_OK;
}

pinfeed_status pf_chunked_view(pf_chunk_reader *reader, size_t lane, const pf_chunked_array *array,
                               uint64_t first, size_t count, const void **values,
                               pinfeed_error *error) {
    lane_state *own = &reader->lanes[lane];
    size_t row_bytes = array->row_count * array->element_size, bytes = count * row_bytes;
    const uint8_t *all = pf_chunked_in_place(array);
    *values = all ? all + first * row_bytes : NULL;
    if (bytes && array->chunks)
        PF_TRY(view_in_chunk(reader, own, array, first, count, values, error));
    if (*values)
        return PINFEED_OK;

    if (!pf_bytes_reserve(&own->joined, bytes))
        return PF_NO_MEMORY(error);
    uint8_t *out = own->joined.data;
    *values = out;
    if (!bytes)
        return PINFEED_OK;
    if (!array->chunks) {
        piece from = only_piece(array);
        PF_TRY(
            copy_run(array, &from, first * array->row_count, count * array->row_count, out, error));
    } else if (array->rank == 1) {
        PF_TRY(copy_vector(reader, own, array, first, count, out, error));
    } else {
        pf_section row =
            pf_whole_section((const int64_t *)array->shape + 1, (uint32_t)array->rank - 1);
        return pf_chunked_copy(reader, lane, array, first, &row, out, error);
    }
    if (array->big_endian)
        pf_swap_bytes(out, out, array->dtype, bytes);
    return PINFEED_OK;
}

pf_upcoming pf_chunked_upcoming(const pf_chunked_array *array, uint64_t first, size_t count) {
    uintptr_t start = (uintptr_t)only_piece(array).bytes;
    if (array->chunks && count) {
        pf_chunk *chunk = pf_chunked_peek(array, first / array->chunk_shape[0]);
        if (!chunk)
            return (pf_upcoming){0};
        first %= array->chunk_shape[0];
        count = PF_MIN(count, array->chunk_shape[0] - first);
        if (chunk->steps) {
            /* The entry is not held, so nothing may be read from it. */
            start = (uintptr_t)atomic_load_explicit(&chunk->entry, memory_order_relaxed);
            pf_fetch(start);
            start = start ? start + offsetof(pf_chunk_cache_entry, bytes) : 0;
        } else {
            start = (uintptr_t)piece_of_file(chunk->file, chunk->offset).bytes;
        }
    }
    size_t size = array->element_size;
    return start ? (pf_upcoming){start + first * size, count * size} : (pf_upcoming){0};
}

void pf_chunked_hint(const pf_chunked_array *array, uint64_t first, uint64_t count) {
    size_t row_bytes = array->row_count * array->element_size;
    if (array->file && count)
        pf_file_hint(array->file, array->offset + first * row_bytes, count * row_bytes);
    if (!array->chunks)
        return;
    uint64_t height = array->chunk_shape[0], across = array->chunk_count / array->grid[0];
    size_t stride = array->chunk_bytes / height;
    while (count) {
        uint64_t inside = first % height, step = PF_MIN(count, height - inside);
        for (size_t i = 0; i < across; i++)
            pf_chunked_hint_chunk(array, first / height * across + i, inside * stride,
                                  step * stride);
        first += step;
        count -= step;
    }
}
