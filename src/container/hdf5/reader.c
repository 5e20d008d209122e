#include "container/hdf5/reader.h"

#include "base/thread.h"
#include "base/util.h"
#include "container/hdf5/pack.h"

#include <stdlib.h>
#include <string.h>

/* The values of a chunk, or of a dataset that has none. With neither member they are the fill. */
typedef struct piece {
    const uint8_t *bytes;
    uint64_t offset; /* in the file */
    bool packed;
} piece;

void pf_h5_reader_free(pf_h5_reader *reader) {
    pf_h5_decoder_free(&reader->decoder);
    free(reader->packed.bytes);
}

void pf_h5_lane_rest(pf_h5_lane *lane) {
    pf_h5_cache_drop(&lane->hold);
}

void pf_h5_lane_free(pf_h5_lane *lane) {
    pf_h5_lane_rest(lane);
    free(lane->decoded.bytes);
    free(lane->joined.bytes);
}

/* Reading cannot do without scratch, so it gets its bytes even where the budget has none. */
static pinfeed_status reserve_scratch(const pf_h5_reader *reader, pf_h5_buffer *buffer, size_t size,
                                      pinfeed_error *error) {
    if (reader->cache && size > buffer->capacity)
        pf_budget_take(reader->context->budget, size - buffer->capacity);
    return pf_h5_reserve(buffer, size, error);
}

static pinfeed_status decode_into_lane(pf_h5_lane *lane, const pf_h5_dataset *d,
                                       const pf_h5_chunk *chunk, pinfeed_error *error) {
    lane->decoded_chunk = NULL;
    PF_TRY(
        reserve_scratch(lane->reader, &lane->decoded, d->chunk_bytes + PF_H5_CHUNK_SLACK, error));
    PF_TRY(pf_h5_decode(&lane->reader->decoder, d, chunk, lane->decoded.bytes, error));
    lane->decoded_chunk = chunk;
    return PINFEED_OK;
}

/* Leaves the chunk in the lane's hold, or in its buffer, or both. */
static pinfeed_status decode_claimed(pf_h5_lane *lane, const pf_h5_dataset *d, pf_h5_chunk *chunk,
                                     pinfeed_error *error) {
    pf_h5_reader *reader = lane->reader;
    pf_budget *budget = reader->context->budget;
    size_t size = d->chunk_bytes;
    if (!pf_h5_cache_is_tight(reader->cache, budget)) {
        PF_TRY(pf_h5_cache_allocate(reader->cache, chunk, size + PF_H5_CHUNK_SLACK, budget,
                                    &lane->hold, error));
        return lane->hold.entry
                   ? pf_h5_decode(&reader->decoder, d, chunk, lane->hold.entry->bytes, error)
                   : decode_into_lane(lane, d, chunk, error);
    }
    PF_TRY(decode_into_lane(lane, d, chunk, error));
    size_t packed = 0, worthwhile = size - size / 4;
    if (!d->type.big_endian) {
        PF_TRY(reserve_scratch(reader, &reader->packed, worthwhile, error));
        packed = pf_h5_pack(lane->decoded.bytes, size / d->type.size, d->type.dtype, d->rises,
                            reader->packed.bytes, worthwhile);
    }
    size = packed ? packed : size;
    PF_TRY(pf_h5_cache_allocate(reader->cache, chunk, size, budget, &lane->hold, error));
    if (lane->hold.entry) {
        lane->hold.entry->packed = packed != 0;
        memcpy(lane->hold.entry->bytes, packed ? reader->packed.bytes : lane->decoded.bytes, size);
    }
    return PINFEED_OK;
}

static pinfeed_status fetch_filtered(pf_h5_lane *lane, const pf_h5_dataset *d, pf_h5_chunk *chunk,
                                     pinfeed_error *error) {
    pf_h5_cache *cache = lane->reader->cache;
    pf_read_context *context = lane->reader->context;
    pf_h5_lane_rest(lane);
    PF_TRY(pf_h5_check_chunk_size(d, chunk, error));
    if (cache) {
        PF_TRY(pf_h5_cache_find(cache, chunk, context, &lane->hold, error));
        if (lane->hold.entry)
            return PINFEED_OK;
    }
    uint64_t start = pf_now(), read_before = lane->reader->decoder.read_ns;
    pinfeed_status status = context && context->stop && atomic_load(context->stop)
                                ? PF_FAIL(error, PINFEED_CANCELLED, "cancelled")
                            : cache ? decode_claimed(lane, d, chunk, error)
                                    : decode_into_lane(lane, d, chunk, error);
    if (status != PINFEED_OK)
        pf_h5_lane_rest(lane);
    if (cache)
        pf_h5_cache_publish(cache, chunk, lane->hold);
    if (context)
        context->inflate_ns += pf_now() - start - (lane->reader->decoder.read_ns - read_before);
    return status;
}

static piece plain_piece(const pf_h5_dataset *d, uint64_t offset) {
    const uint8_t *mapping = offset ? pf_file_data(d->file) : NULL;
    return (piece){.bytes = mapping ? mapping + offset : d->memory, .offset = offset};
}

static pinfeed_status open_chunk(pf_h5_lane *lane, const pf_h5_dataset *d, size_t number,
                                 piece *out, pinfeed_error *error) {
    pf_h5_chunk *chunk = &d->chunks[number];
    if (!chunk->filters) {
        *out = plain_piece(d, chunk->offset);
        return PINFEED_OK;
    }
    if (lane->decoded_chunk != chunk && !(lane->hold.entry && lane->hold.entry->owner == chunk))
        PF_TRY(fetch_filtered(lane, d, chunk, error));
    const pf_h5_cache_entry *entry = lane->hold.entry;
    *out = lane->decoded_chunk == chunk || !entry
               ? (piece){.bytes = lane->decoded.bytes}
               : (piece){.bytes = entry->bytes, .packed = entry->packed};
    return PINFEED_OK;
}

static pinfeed_status copy_run(const pf_h5_dataset *d, piece from, uint64_t first, size_t count,
                               uint8_t *out, pinfeed_error *error) {
    size_t size = d->type.size;
    if (from.packed)
        pf_h5_unpack(from.bytes, d->type.dtype, d->rises, first, count, out);
    else if (from.bytes)
        memcpy(out, from.bytes + first * size, count * size);
    else if (from.offset)
        return pf_file_read(d->file, from.offset + first * size, out, count * size, error);
    else if (!d->fill)
        memset(out, 0, count * size);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * size, d->fill, size);
    return PINFEED_OK;
}

static pinfeed_status copy_vector(pf_h5_lane *lane, const pf_h5_dataset *d, uint64_t first,
                                  size_t count, uint8_t *out, pinfeed_error *error) {
    uint64_t length = d->chunk_shape[0];
    for (size_t number = first / length, inside = first % length; count; number++, inside = 0) {
        size_t step = PF_MIN(count, length - inside);
        piece from;
        PF_TRY(open_chunk(lane, d, number, &from, error));
        PF_TRY(copy_run(d, from, inside, step, out, error));
        out += step * d->type.size;
        count -= step;
    }
    return PINFEED_OK;
}

/* Copies what the chunk at `corner` holds of a row. `inside` and `outside` are the positions so
 * far, over the axes before `axis`, in the chunk and in the row. */
static pinfeed_status copy_box(const pf_h5_dataset *d, piece from, const uint64_t *corner,
                               size_t axis, uint64_t inside, uint64_t outside, uint8_t *out,
                               pinfeed_error *error) {
    uint64_t length = PF_MIN(d->chunk_shape[axis], d->shape[axis] - corner[axis]);
    inside *= d->chunk_shape[axis];
    outside = outside * d->shape[axis] + corner[axis];
    if (axis + 1 == d->rank)
        return copy_run(d, from, inside, length, out + outside * d->type.size, error);
    for (uint64_t i = 0; i < length; i++)
        PF_TRY(copy_box(d, from, corner, axis + 1, inside + i, outside + i, out, error));
    return PINFEED_OK;
}

static pinfeed_status copy_row(pf_h5_lane *lane, const pf_h5_dataset *d, uint64_t row, uint8_t *out,
                               pinfeed_error *error) {
    size_t across = d->chunk_count / d->grid[0], first = row / d->chunk_shape[0] * across;
    uint64_t corner[PF_H5_MAX_RANK] = {0}, inside = row % d->chunk_shape[0];
    for (size_t i = 0; i < across; i++) {
        piece from;
        PF_TRY(open_chunk(lane, d, first + i, &from, error));
        PF_TRY(copy_box(d, from, corner, 1, inside, 0, out, error));
        for (size_t axis = d->rank - 1; axis > 0; axis--) {
            corner[axis] += d->chunk_shape[axis];
            if (corner[axis] < d->shape[axis])
                break;
            corner[axis] = 0;
        }
    }
    return PINFEED_OK;
}

const uint8_t *pf_h5_in_place(const pf_h5_dataset *dataset) {
    return dataset->type.big_endian ? NULL : plain_piece(dataset, dataset->offset).bytes;
}

/* Sets *values if the rows lie, ready for use, in one run of one chunk. */
static pinfeed_status view_in_chunk(pf_h5_lane *lane, const pf_h5_dataset *d, uint64_t first,
                                    size_t count, const void **values, pinfeed_error *error) {
    uint64_t number = first / d->chunk_shape[0], inside = first % d->chunk_shape[0];
    bool whole = inside + count <= d->chunk_shape[0] && !d->type.big_endian;
    for (size_t axis = 1; axis < d->rank; axis++)
        whole &= d->chunk_shape[axis] == d->shape[axis];
    if (!whole)
        return PINFEED_OK;
    piece from;
    PF_TRY(open_chunk(lane, d, number, &from, error));
    if (from.bytes && !from.packed)
        *values = from.bytes + inside * d->row_count * d->type.size;
    return PINFEED_OK;
}

pinfeed_status pf_h5_view(pf_h5_lane *lane, const pf_h5_dataset *dataset, uint64_t first,
                          size_t count, const void **values, pinfeed_error *error) {
    size_t row_bytes = dataset->row_count * dataset->type.size, bytes = count * row_bytes;
    const uint8_t *all = pf_h5_in_place(dataset);
    *values = all ? all + first * row_bytes : NULL;
    if (bytes && dataset->chunks)
        PF_TRY(view_in_chunk(lane, dataset, first, count, values, error));
    if (*values)
        return PINFEED_OK;

    if (!lane->joined.bytes || bytes > lane->joined.capacity)
        PF_TRY(pf_h5_reserve(&lane->joined, bytes + bytes / 2, error));
    uint8_t *out = lane->joined.bytes;
    *values = out;
    if (!bytes)
        return PINFEED_OK;
    if (!dataset->chunks)
        PF_TRY(copy_run(dataset, plain_piece(dataset, dataset->offset), first * dataset->row_count,
                        count * dataset->row_count, out, error));
    else if (dataset->rank == 1)
        PF_TRY(copy_vector(lane, dataset, first, count, out, error));
    else
        PF_TRY(copy_row(lane, dataset, first, out, error));
    pf_h5_make_native(&dataset->type, out, bytes);
    return PINFEED_OK;
}

pf_upcoming pf_h5_upcoming(const pf_h5_dataset *dataset, uint64_t first, size_t count) {
    uintptr_t start = (uintptr_t)plain_piece(dataset, dataset->offset).bytes;
    if (dataset->chunks && count) {
        pf_h5_chunk *chunk = &dataset->chunks[first / dataset->chunk_shape[0]];
        first %= dataset->chunk_shape[0];
        count = PF_MIN(count, dataset->chunk_shape[0] - first);
        start = (uintptr_t)plain_piece(dataset, chunk->offset).bytes;
        if (chunk->filters) {
            /* The entry is not held, so nothing may be read from it. */
            start = (uintptr_t)atomic_load_explicit(&chunk->entry, memory_order_relaxed);
            pf_fetch(start);
            start = start ? start + offsetof(pf_h5_cache_entry, bytes) : 0;
        }
    }
    size_t size = dataset->type.size;
    return start ? (pf_upcoming){start + first * size, count * size} : (pf_upcoming){0};
}

void pf_h5_read_ahead(const pf_h5_dataset *dataset, uint64_t first, uint64_t count) {
    size_t row_bytes = dataset->row_count * dataset->type.size;
    if (dataset->offset && count)
        pf_file_hint(dataset->file, dataset->offset + first * row_bytes, count * row_bytes);
    if (!dataset->chunks)
        return;
    uint64_t height = dataset->chunk_shape[0], across = dataset->chunk_count / dataset->grid[0];
    size_t stride = dataset->chunk_bytes / height;
    while (count) {
        uint64_t inside = first % height, step = PF_MIN(count, height - inside);
        for (size_t i = 0; i < across; i++) {
            pf_h5_chunk *chunk = &dataset->chunks[first / height * across + i];
            if (chunk->filters && !atomic_load(&chunk->entry))
                pf_file_hint(dataset->file, chunk->offset, chunk->size);
            else if (!chunk->filters && chunk->size)
                pf_file_hint(dataset->file, chunk->offset + inside * stride, step * stride);
        }
        first += step;
        count -= step;
    }
}
