#include "container/hdf5/chunk_index.h"

#include "base/util.h"
#include "container/hdf5/btree.h"

#include <stdlib.h>

#define DAMAGED(error) PF_H5_DAMAGED(error, "chunk index")

/* The depth of an extensible array: its own block, a super block, a data block and a page. */
enum { LEVELS = 4 };

typedef struct walk {
    const pf_h5_file *file;
    const pf_h5_index *index;
    pf_chunked_array *array;
    pinfeed_error *error;
    uint64_t bytes_left;      /* no index is larger than its file, so this ends cycles */
    pf_bytes buffers[LEVELS]; /* one for each level that is open */
    size_t entry_size;        /* an address, then a size and a mask if filtered */
    uint64_t page_entries;
} walk;

static pinfeed_status open_block(walk *w, size_t level, uint64_t address, uint64_t size,
                                 const char *signature, pf_h5_cursor *in) {
    if (size > w->bytes_left)
        return DAMAGED(w->error);
    w->bytes_left -= size;
    PF_TRY(pf_h5_block(w->file, address, size, signature, true, &w->buffers[level], in, w->error));
    pf_h5_skip(in, signature ? PF_H5_PREFIX - 4 : 0);
    return PINFEED_OK;
}

static uint64_t next_address(const walk *w, pf_h5_cursor *in) {
    return pf_h5_address(in, w->file->address_size);
}

typedef struct entry {
    uint64_t address, size;
    uint32_t skipped_filters;
} entry;

static pinfeed_status add_chunk(walk *w, const uint64_t *place, entry found) {
    pf_chunked_array *array = w->array;
    for (size_t axis = 0; w->index->plain_edges && axis < array->rank; axis++)
        if ((place[axis] + 1) * array->chunk_shape[axis] > array->shape[axis])
            found.skipped_filters = UINT32_MAX;
    uint64_t offset;
    uint32_t steps;
    PF_TRY(pf_h5_locate(w->file, found.address, found.size, &offset, w->error));
    PF_TRY(pf_h5_filter_steps(&w->index->filters, found.skipped_filters, &steps, w->error));
    return pf_chunked_add(array, place, w->file->bytes, offset, found.size, steps, w->error);
}

/* Arrays number their chunks in C order over the largest shape, with the endless axis first. */
static pinfeed_status add_numbered_chunk(walk *w, uint64_t number, entry found) {
    const pf_chunked_array *array = w->array;
    size_t slowest = 0;
    for (size_t axis = 0; axis < array->rank; axis++)
        if (w->index->limits[axis] == PF_H5_UNDEFINED)
            slowest = axis;
    uint64_t place[PF_CHUNKED_MAX_RANK] = {0};
    for (size_t axis = array->rank; axis-- > 0;) {
        if (axis == slowest)
            continue;
        uint64_t chunks = pf_divide_up(w->index->limits[axis], array->chunk_shape[axis]);
        place[axis] = number % chunks;
        number /= chunks;
    }
    place[slowest] = number;
    for (size_t axis = 0; w->index->kind == PF_H5_IMPLICIT && axis < array->rank; axis++)
        if (place[axis] >= array->grid[axis])
            return PINFEED_OK; /* room that was set aside for growth */
    return add_chunk(w, place, found);
}

static pinfeed_status set_entry_size(walk *w, uint64_t size) {
    size_t plain = w->file->address_size;
    w->entry_size = size;
    bool fits = w->array->chain.count ? size > plain + 4 && size <= plain + 12 : size == plain;
    return fits ? PINFEED_OK : DAMAGED(w->error);
}

static entry next_entry(const walk *w, pf_h5_cursor *in) {
    entry found = {.address = next_address(w, in), .size = w->array->chunk_bytes};
    if (w->array->chain.count) {
        found.size = pf_h5_number(in, w->entry_size - w->file->address_size - 4);
        found.skipped_filters = (uint32_t)pf_h5_number(in, 4);
    }
    return found;
}

static pinfeed_status add_entries(walk *w, pf_h5_cursor *in, uint64_t first, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        entry found = next_entry(w, in);
        if (in->overrun)
            return DAMAGED(w->error);
        if (found.address != PF_H5_UNDEFINED)
            PF_TRY(add_numbered_chunk(w, first + i, found));
    }
    return PINFEED_OK;
}

/* A long run of entries is cut into pages. A bit for each says whether it was ever written. */
static pinfeed_status add_pages(walk *w, uint64_t address, uint64_t first, uint64_t count,
                                const uint8_t *bitmap, uint64_t bit) {
    for (uint64_t done = 0; done < count; done += w->page_entries, bit++) {
        uint64_t entries = PF_MIN(w->page_entries, count - done);
        if (bitmap[bit / 8] & (0x80 >> bit % 8)) {
            pf_h5_cursor in;
            PF_TRY(open_block(w, 3, address, entries * w->entry_size, NULL, &in));
            PF_TRY(add_entries(w, &in, first + done, entries));
        }
        address += entries * w->entry_size + PF_H5_CHECKSUM;
    }
    return PINFEED_OK;
}

static pinfeed_status walk_fixed_array(walk *w) {
    size_t address_size = w->file->address_size, prefix = PF_H5_PREFIX + address_size;
    pf_h5_cursor in;
    PF_TRY(open_block(w, 0, w->index->address, prefix + 2 + w->file->length_size, "FAHD", &in));
    PF_TRY(set_entry_size(w, pf_h5_number(&in, 1)));
    uint64_t page_bits = pf_h5_number(&in, 1), count = pf_h5_number(&in, w->file->length_size);
    uint64_t address = next_address(w, &in);
    if (page_bits > 32 || count > w->bytes_left)
        return DAMAGED(w->error);
    if (address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    w->page_entries = (uint64_t)1 << page_bits;
    bool paged = count > w->page_entries;
    uint64_t size = prefix + (paged ? pf_divide_up(pf_divide_up(count, w->page_entries), 8)
                                    : count * w->entry_size);
    PF_TRY(open_block(w, 0, address, size, "FADB", &in));
    pf_h5_skip(&in, address_size);
    return paged ? add_pages(w, address + size + PF_H5_CHECKSUM, 0, count, in.at, 0)
                 : add_entries(w, &in, 0, count);
}

/* One generation of an extensible array's data blocks, which all have the same size. */
typedef struct generation {
    uint64_t first, blocks, block_entries;
    size_t prefix; /* of a data block or a super block */
} generation;

static pinfeed_status add_data_blocks(walk *w, generation g, pf_h5_cursor *addresses,
                                      const uint8_t *bitmap) {
    uint64_t pages = g.block_entries / w->page_entries;
    for (uint64_t i = 0; i < g.blocks; i++) {
        uint64_t address = next_address(w, addresses), first = g.first + i * g.block_entries;
        if (addresses->overrun)
            return DAMAGED(w->error);
        if (address == PF_H5_UNDEFINED)
            continue;
        if (pages > 1 && bitmap) {
            PF_TRY(add_pages(w, address + g.prefix + PF_H5_CHECKSUM, first, g.block_entries, bitmap,
                             i * pages));
            continue;
        }
        pf_h5_cursor in;
        PF_TRY(open_block(w, 2, address, g.prefix + g.block_entries * w->entry_size, "EADB", &in));
        pf_h5_skip(&in, g.prefix - PF_H5_PREFIX);
        PF_TRY(add_entries(w, &in, first, g.block_entries));
    }
    return PINFEED_OK;
}

static pinfeed_status add_super_block(walk *w, generation g, uint64_t address) {
    if (address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    uint64_t pages = g.block_entries / w->page_entries;
    uint64_t bitmap_size = pages > 1 ? g.blocks * pf_divide_up(pages, 8) : 0;
    pf_h5_cursor in;
    PF_TRY(open_block(w, 1, address, g.prefix + bitmap_size + g.blocks * w->file->address_size,
                      "EASB", &in));
    pf_h5_skip(&in, g.prefix - PF_H5_PREFIX);
    const uint8_t *bitmap = pf_h5_skip(&in, bitmap_size);
    return add_data_blocks(w, g, &in, bitmap);
}

static pinfeed_status walk_extensible_array(walk *w) {
    size_t address_size = w->file->address_size, statistics = 6 * (size_t)w->file->length_size;
    pf_h5_cursor in;
    PF_TRY(open_block(w, 0, w->index->address, PF_H5_PREFIX + 6 + statistics + address_size, "EAHD",
                      &in));
    PF_TRY(set_entry_size(w, pf_h5_number(&in, 1)));
    uint64_t number_bits = pf_h5_number(&in, 1), inline_entries = pf_h5_number(&in, 1);
    uint64_t least_entries = pf_h5_number(&in, 1), least_blocks = pf_h5_number(&in, 1);
    uint64_t page_bits = pf_h5_number(&in, 1);
    pf_h5_skip(&in, statistics);
    uint64_t address = next_address(w, &in);
    uint64_t inline_generations = 2 * (uint64_t)pf_h5_log2(least_blocks);
    if (number_bits > 48 || page_bits > 32 || __builtin_popcountll(least_entries) != 1 ||
        __builtin_popcountll(least_blocks) != 1 ||
        number_bits < pf_h5_log2(least_entries) + inline_generations)
        return DAMAGED(w->error);
    if (address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    w->page_entries = (uint64_t)1 << page_bits;

    uint64_t generations = 1 + number_bits - pf_h5_log2(least_entries);
    uint64_t addresses = 1 + 2 * (least_blocks - 1) + generations - inline_generations;
    PF_TRY(open_block(w, 0, address,
                      PF_H5_PREFIX + inline_entries * w->entry_size + addresses * address_size,
                      "EAIB", &in));
    pf_h5_skip(&in, address_size);
    PF_TRY(add_entries(w, &in, 0, inline_entries));
    generation g = {.first = inline_entries,
                    .prefix = PF_H5_PREFIX + address_size + pf_divide_up(number_bits, 8)};
    for (uint64_t i = 0; i < generations; i++) {
        g.blocks = (uint64_t)1 << i / 2;
        g.block_entries = least_entries << (i + 1) / 2;
        PF_TRY(i < inline_generations ? add_data_blocks(w, g, &in, NULL)
                                      : add_super_block(w, g, next_address(w, &in)));
        g.first += g.blocks * g.block_entries;
    }
    return PINFEED_OK;
}

/* A key holds the chunk's size, its mask, and its first element's place, with one more axis. */
static size_t key_size_1(const pf_chunked_array *array) {
    return 8 + 8 * (array->rank + 1);
}

static pinfeed_status add_record_1(void *user, pf_h5_cursor record, pinfeed_error *error) {
    walk *w = user;
    entry found = {.size = pf_h5_number(&record, 4)};
    found.skipped_filters = (uint32_t)pf_h5_number(&record, 4);
    uint64_t place[PF_CHUNKED_MAX_RANK] = {0};
    for (size_t axis = 0; axis < w->array->rank; axis++) {
        uint64_t start = pf_h5_number(&record, 8);
        if (start % w->array->chunk_shape[axis])
            return DAMAGED(error);
        place[axis] = start / w->array->chunk_shape[axis];
    }
    pf_h5_skip(&record, 8);
    found.address = next_address(w, &record);
    return add_chunk(w, place, found);
}

static pinfeed_status add_record_2(void *user, pf_h5_cursor record, pinfeed_error *error) {
    (void)error;
    walk *w = user;
    PF_TRY(set_entry_size(w, record.left - 8 * w->array->rank));
    entry found = next_entry(w, &record);
    uint64_t place[PF_CHUNKED_MAX_RANK] = {0};
    for (size_t axis = 0; axis < w->array->rank; axis++)
        place[axis] = pf_h5_number(&record, 8);
    return add_chunk(w, place, found);
}

/* Every chunk exists, one after the other. */
static pinfeed_status walk_implicit(walk *w) {
    const pf_chunked_array *array = w->array;
    for (uint64_t i = 0; array->written_chunks < array->chunk_count; i++) {
        if (i * array->chunk_bytes > w->bytes_left)
            return DAMAGED(w->error);
        entry found = {.address = w->index->address + i * array->chunk_bytes,
                       .size = array->chunk_bytes};
        PF_TRY(add_numbered_chunk(w, i, found));
    }
    return PINFEED_OK;
}

static pinfeed_status walk_any(walk *w) {
    const pf_h5_index *index = w->index;
    entry single = {index->address, index->single_size, index->single_mask};
    switch (index->kind) {
    case PF_H5_TREE_1:
        return pf_h5_walk_btree_1(w->file, index->address, PF_H5_TREE_OF_CHUNKS,
                                  key_size_1(w->array), add_record_1, w, w->error);
    case PF_H5_IMPLICIT: return walk_implicit(w);
    case PF_H5_FIXED_ARRAY: return walk_fixed_array(w);
    case PF_H5_EXTENSIBLE_ARRAY: return walk_extensible_array(w);
    case PF_H5_TREE_2:
        return pf_h5_walk_btree_2(w->file, index->address, add_record_2, w, w->error);
    case PF_H5_SINGLE:
        single.size = single.size ? single.size : w->array->chunk_bytes;
        return add_numbered_chunk(w, 0, single);
    default: return DAMAGED(w->error);
    }
}

pinfeed_status pf_h5_read_chunk_index(const pf_h5_file *file, const pf_h5_index *index,
                                      pf_chunked_array *array, pinfeed_error *error) {
    array->chain = index->filters.chain;
    PF_TRY(pf_chunked_divide(array, index->chunk_shape, error));
    if (!array->chunk_count || index->address == PF_H5_UNDEFINED) {
        /* The fingerprint tells an array with no index from one with an empty index. */
        free(array->chunks);
        array->chunks = NULL;
        return PINFEED_OK;
    }
    walk w = {.file = file,
              .index = index,
              .array = array,
              .error = error,
              .bytes_left = pf_file_size(file->bytes)};
    pinfeed_status status = walk_any(&w);
    for (size_t level = 0; level < LEVELS; level++)
        free(w.buffers[level].data);
    return status;
}
