#include "container/hdf5/chunk_index.h"

#include "base/util.h"
#include "container/hdf5/filters.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_CHUNKS ((size_t)1 << 25)
#define MAX_CHUNK_BYTES ((size_t)1 << 31)
#define DAMAGED(error) PF_H5_DAMAGED(error, "chunk index")

/* Most blocks begin with a signature, a version and a kind. */
enum { PREFIX = 6, CHECKSUM = 4, MAX_DEPTH = 16 };

typedef struct walk {
    const pf_h5_file *file;
    const pf_h5_index *index;
    pf_h5_dataset *dataset;
    pinfeed_error *error;
    uint64_t bytes_left;             /* no index is larger than its file, so this ends cycles */
    pf_h5_buffer buffers[MAX_DEPTH]; /* one for each level that is open */
    size_t entry_size;               /* an address, then a size and a mask if filtered */
    uint64_t page_entries;
} walk;

static unsigned log2_of(uint64_t value) {
    return 63 - (unsigned)__builtin_clzll(value | 1);
}

static pinfeed_status open_block(walk *w, size_t level, uint64_t address, uint64_t size,
                                 const char *signature, pf_h5_cursor *in) {
    if (size > w->bytes_left)
        return DAMAGED(w->error);
    w->bytes_left -= size;
    bool summed = w->index->kind != PF_H5_TREE_1;
    PF_TRY(
        pf_h5_block(w->file, address, size, signature, summed, &w->buffers[level], in, w->error));
    pf_h5_skip(in, signature ? PREFIX - 4 : 0);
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
    pf_h5_dataset *d = w->dataset;
    size_t number = 0;
    for (size_t axis = 0; axis < d->rank; axis++) {
        if (place[axis] >= d->grid[axis])
            return DAMAGED(w->error);
        number = number * d->grid[axis] + place[axis];
        if (w->index->plain_edges && (place[axis] + 1) * d->chunk_shape[axis] > d->shape[axis])
            found.skipped_filters = UINT32_MAX;
    }
    pf_h5_chunk *chunk = &d->chunks[number];
    if (chunk->size || !found.size || found.size > UINT32_MAX)
        return DAMAGED(w->error);
    chunk->size = (uint32_t)found.size;
    chunk->filters = ~found.skipped_filters & ((1u << d->filter_count) - 1);
    d->written_chunks++;
    d->filtered_chunks += chunk->filters != 0;
    PF_TRY(pf_h5_locate(w->file, found.address, found.size, &chunk->offset, w->error));
    return pf_h5_check_filters(d, chunk, w->error);
}

/* Arrays number their chunks in C order over the largest shape, with the endless axis first. */
static pinfeed_status add_numbered_chunk(walk *w, uint64_t number, entry found) {
    const pf_h5_dataset *d = w->dataset;
    size_t slowest = 0;
    for (size_t axis = 0; axis < d->rank; axis++)
        if (w->index->limits[axis] == PF_H5_UNDEFINED)
            slowest = axis;
    uint64_t place[PF_H5_MAX_RANK] = {0};
    for (size_t axis = d->rank; axis-- > 0;) {
        if (axis == slowest)
            continue;
        uint64_t chunks = pf_divide_up(w->index->limits[axis], d->chunk_shape[axis]);
        place[axis] = number % chunks;
        number /= chunks;
    }
    place[slowest] = number;
    for (size_t axis = 0; w->index->kind == PF_H5_IMPLICIT && axis < d->rank; axis++)
        if (place[axis] >= d->grid[axis])
            return PINFEED_OK; /* room that was set aside for growth */
    return add_chunk(w, place, found);
}

static pinfeed_status set_entry_size(walk *w, uint64_t size) {
    size_t plain = w->file->address_size;
    w->entry_size = size;
    bool fits = w->dataset->filter_count ? size > plain + 4 && size <= plain + 12 : size == plain;
    return fits ? PINFEED_OK : DAMAGED(w->error);
}

static entry next_entry(const walk *w, pf_h5_cursor *in) {
    entry found = {.address = next_address(w, in), .size = w->dataset->chunk_bytes};
    if (w->dataset->filter_count) {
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
        address += entries * w->entry_size + CHECKSUM;
    }
    return PINFEED_OK;
}

static pinfeed_status walk_fixed_array(walk *w) {
    size_t address_size = w->file->address_size, prefix = PREFIX + address_size;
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
    return paged ? add_pages(w, address + size + CHECKSUM, 0, count, in.at, 0)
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
            PF_TRY(add_pages(w, address + g.prefix + CHECKSUM, first, g.block_entries, bitmap,
                             i * pages));
            continue;
        }
        pf_h5_cursor in;
        PF_TRY(open_block(w, 2, address, g.prefix + g.block_entries * w->entry_size, "EADB", &in));
        pf_h5_skip(&in, g.prefix - PREFIX);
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
    pf_h5_skip(&in, g.prefix - PREFIX);
    const uint8_t *bitmap = pf_h5_skip(&in, bitmap_size);
    return add_data_blocks(w, g, &in, bitmap);
}

static pinfeed_status walk_extensible_array(walk *w) {
    size_t address_size = w->file->address_size, statistics = 6 * (size_t)w->file->length_size;
    pf_h5_cursor in;
    PF_TRY(
        open_block(w, 0, w->index->address, PREFIX + 6 + statistics + address_size, "EAHD", &in));
    PF_TRY(set_entry_size(w, pf_h5_number(&in, 1)));
    uint64_t number_bits = pf_h5_number(&in, 1), inline_entries = pf_h5_number(&in, 1);
    uint64_t least_entries = pf_h5_number(&in, 1), least_blocks = pf_h5_number(&in, 1);
    uint64_t page_bits = pf_h5_number(&in, 1);
    pf_h5_skip(&in, statistics);
    uint64_t address = next_address(w, &in);
    uint64_t inline_generations = 2 * (uint64_t)log2_of(least_blocks);
    if (number_bits > 48 || page_bits > 32 || __builtin_popcountll(least_entries) != 1 ||
        __builtin_popcountll(least_blocks) != 1 ||
        number_bits < log2_of(least_entries) + inline_generations)
        return DAMAGED(w->error);
    if (address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    w->page_entries = (uint64_t)1 << page_bits;

    uint64_t generations = 1 + number_bits - log2_of(least_entries);
    uint64_t addresses = 1 + 2 * (least_blocks - 1) + generations - inline_generations;
    PF_TRY(open_block(w, 0, address,
                      PREFIX + inline_entries * w->entry_size + addresses * address_size, "EAIB",
                      &in));
    pf_h5_skip(&in, address_size);
    PF_TRY(add_entries(w, &in, 0, inline_entries));
    generation g = {.first = inline_entries,
                    .prefix = PREFIX + address_size + pf_divide_up(number_bits, 8)};
    for (uint64_t i = 0; i < generations; i++) {
        g.blocks = (uint64_t)1 << i / 2;
        g.block_entries = least_entries << (i + 1) / 2;
        PF_TRY(i < inline_generations ? add_data_blocks(w, g, &in, NULL)
                                      : add_super_block(w, g, next_address(w, &in)));
        g.first += g.blocks * g.block_entries;
    }
    return PINFEED_OK;
}

/* `level` is the node's height above the leaves, or -1 for the root, which knows its own. */
static pinfeed_status walk_tree_1(walk *w, uint64_t address, int level) {
    const pf_h5_dataset *d = w->dataset;
    pf_h5_cursor in;
    PF_TRY(pf_h5_block(w->file, address, 8, "TREE", false, &w->buffers[0], &in, w->error));
    uint64_t kind = pf_h5_number(&in, 1);
    int height = (int)pf_h5_number(&in, 1);
    uint64_t count = pf_h5_number(&in, 2);
    if (kind != 1 || height >= MAX_DEPTH || (level >= 0 && (height != level || !count)))
        return DAMAGED(w->error);
    size_t siblings = 2 * (size_t)w->file->address_size;
    size_t item_size = 8 + 8 * (d->rank + 1) + w->file->address_size;
    PF_TRY(open_block(w, (size_t)height, address + 8 + siblings, count * item_size, NULL, &in));
    for (uint64_t i = 0; i < count; i++) {
        entry found = {.size = pf_h5_number(&in, 4)};
        found.skipped_filters = (uint32_t)pf_h5_number(&in, 4);
        uint64_t place[PF_H5_MAX_RANK] = {0};
        for (size_t axis = 0; axis < d->rank; axis++) {
            uint64_t start = pf_h5_number(&in, 8);
            if (start % d->chunk_shape[axis])
                return DAMAGED(w->error);
            place[axis] = start / d->chunk_shape[axis];
        }
        pf_h5_skip(&in, 8);
        found.address = next_address(w, &in);
        PF_TRY(height ? walk_tree_1(w, found.address, height - 1) : add_chunk(w, place, found));
    }
    return PINFEED_OK;
}

/* The sizes of a version 2 tree's fields follow from how many records a node can hold. */
typedef struct tree_2 {
    size_t record_size, count_size;
    size_t total_sizes[MAX_DEPTH];
} tree_2;

static pinfeed_status walk_node_2(walk *w, const tree_2 *tree, uint64_t address, uint64_t count,
                                  size_t depth) {
    if (count > UINT32_MAX)
        return DAMAGED(w->error);
    size_t total_size = depth ? tree->total_sizes[depth - 1] : 0;
    uint64_t children = depth ? count + 1 : 0;
    uint64_t size = PREFIX + count * tree->record_size +
                    children * (w->file->address_size + tree->count_size + total_size);
    pf_h5_cursor in;
    PF_TRY(open_block(w, depth, address, size, depth ? "BTIN" : "BTLF", &in));
    for (uint64_t i = 0; i < count; i++) {
        entry found = next_entry(w, &in);
        uint64_t place[PF_H5_MAX_RANK] = {0};
        for (size_t axis = 0; axis < w->dataset->rank; axis++)
            place[axis] = pf_h5_number(&in, 8);
        PF_TRY(add_chunk(w, place, found));
    }
    for (uint64_t i = 0; i < children; i++) {
        uint64_t child = next_address(w, &in), child_count = pf_h5_number(&in, tree->count_size);
        pf_h5_skip(&in, total_size);
        PF_TRY(walk_node_2(w, tree, child, child_count, depth - 1));
    }
    return PINFEED_OK;
}

static pinfeed_status walk_tree_2(walk *w) {
    size_t address_size = w->file->address_size;
    pf_h5_cursor in;
    PF_TRY(open_block(w, 0, w->index->address, PREFIX + 12 + address_size + w->file->length_size,
                      "BTHD", &in));
    uint64_t node_size = pf_h5_number(&in, 4);
    tree_2 tree = {.record_size = pf_h5_number(&in, 2)};
    uint64_t depth = pf_h5_number(&in, 2);
    pf_h5_skip(&in, 2);
    uint64_t root = next_address(w, &in), root_count = pf_h5_number(&in, 2);
    PF_TRY(set_entry_size(w, tree.record_size - 8 * w->dataset->rank));
    if (depth >= MAX_DEPTH || node_size < 64 || !tree.record_size)
        return DAMAGED(w->error);
    uint64_t room = node_size - PREFIX - CHECKSUM, most_below = room / tree.record_size;
    tree.count_size = log2_of(most_below) / 8 + 1;
    for (size_t level = 1; level <= depth; level++) {
        size_t pointer_size = address_size + tree.count_size + tree.total_sizes[level - 1];
        uint64_t most = (room - pointer_size) / (tree.record_size + pointer_size);
        most_below = (most + 1) * most_below + most;
        tree.total_sizes[level] = log2_of(most_below) / 8 + 1;
    }
    return root == PF_H5_UNDEFINED ? PINFEED_OK : walk_node_2(w, &tree, root, root_count, depth);
}

/* Every chunk exists, one after the other. */
static pinfeed_status walk_implicit(walk *w) {
    const pf_h5_dataset *d = w->dataset;
    for (uint64_t i = 0; d->written_chunks < d->chunk_count; i++) {
        if (i * d->chunk_bytes > w->bytes_left)
            return DAMAGED(w->error);
        entry found = {.address = w->index->address + i * d->chunk_bytes, .size = d->chunk_bytes};
        PF_TRY(add_numbered_chunk(w, i, found));
    }
    return PINFEED_OK;
}

static pinfeed_status walk_any(walk *w) {
    const pf_h5_index *index = w->index;
    entry single = {index->address, index->single_size, index->single_mask};
    switch (index->kind) {
    case PF_H5_TREE_1: return walk_tree_1(w, index->address, -1);
    case PF_H5_IMPLICIT: return walk_implicit(w);
    case PF_H5_FIXED_ARRAY: return walk_fixed_array(w);
    case PF_H5_EXTENSIBLE_ARRAY: return walk_extensible_array(w);
    case PF_H5_TREE_2: return walk_tree_2(w);
    case PF_H5_SINGLE:
        single.size = single.size ? single.size : w->dataset->chunk_bytes;
        return add_numbered_chunk(w, 0, single);
    default: return DAMAGED(w->error);
    }
}

static pinfeed_status size_grid(pf_h5_dataset *d, pinfeed_error *error) {
    d->chunk_bytes = d->type.size;
    d->chunk_count = 1;
    for (size_t axis = 0; axis < d->rank; axis++) {
        if (!d->chunk_shape[axis])
            return PF_H5_DAMAGED(error, "chunk layout");
        if (!pf_multiply(d->chunk_bytes, d->chunk_shape[axis], &d->chunk_bytes) ||
            d->chunk_bytes > MAX_CHUNK_BYTES)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "its chunks are past the limit of %s; write it with smaller ones",
                           pf_size_text(MAX_CHUNK_BYTES).text);
        d->grid[axis] = pf_divide_up(d->shape[axis], d->chunk_shape[axis]);
        d->chunk_count *= d->grid[axis];
    }
    if (d->chunk_count > MAX_CHUNKS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it has %zu chunks, past the limit of %zu; write it with larger ones",
                       d->chunk_count, MAX_CHUNKS);
    return PINFEED_OK;
}

pinfeed_status pf_h5_read_chunk_index(const pf_h5_file *file, const pf_h5_index *index,
                                      pf_h5_dataset *dataset, pinfeed_error *error) {
    PF_TRY(size_grid(dataset, error));
    if (!dataset->chunk_count || index->address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    dataset->chunks = calloc(dataset->chunk_count, sizeof *dataset->chunks);
    if (!dataset->chunks)
        return PF_NO_MEMORY(error);
    walk w = {.file = file,
              .index = index,
              .dataset = dataset,
              .error = error,
              .bytes_left = pf_file_size(file->bytes)};
    pinfeed_status status = walk_any(&w);
    for (size_t level = 0; level < MAX_DEPTH; level++)
        free(w.buffers[level].bytes);
    return status;
}
