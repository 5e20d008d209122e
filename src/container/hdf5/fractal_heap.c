/* Owns a copy of a heap's blocks, each at its own offset, so that an object is a range of the copy.
 *
 * The blocks form a table. Its first two rows have the least size, and each later row has twice
 * the size of the one before. A block too large to hold objects directly is a smaller table. */
#include "container/hdf5/fractal_heap.h"

#include "base/util.h"
#include "container/hdf5/btree.h"
#include "container/hdf5/filters.h"

#include <stdlib.h>
#include <string.h>

#define DAMAGED(error) PF_H5_DAMAGED(error, "heap of links or attributes")

/* Together these bound the work that a false heap can ask for. */
enum { MIN_BLOCK_BITS = 8, MAX_SIZE_BITS = 28 };

/* Where a block lies, or a huge object, which has no block. */
typedef struct extent {
    uint64_t address, stored_size, size;
    uint32_t skipped_filters;
    uint64_t key; /* of a huge object */
} extent;

struct pf_h5_heap {
    const pf_h5_file *file;
    uint8_t *content;
    uint64_t size;
    unsigned width_bits, least_bits, direct_bits; /* each is a size's logarithm */
    size_t offset_size, block_head_size;
    bool blocks_are_summed;
    pf_h5_filters filters;
    pf_byte_decoder decoder;
    pf_bytes huge_extents, huge_object, buffer;
};

void pf_h5_heap_close(pf_h5_heap *heap) {
    if (!heap)
        return;
    pf_byte_decoder_free(&heap->decoder);
    free(heap->content);
    free(heap->huge_extents.data);
    free(heap->huge_object.data);
    free(heap->buffer.data);
    free(heap);
}

/* Only a heap with filters records a stored size of its own, and a mask. */
static void parse_filtered_size(const pf_h5_heap *heap, pf_h5_cursor *in, extent *found) {
    found->stored_size = found->size;
    if (heap->filters.chain.count) {
        found->stored_size = pf_h5_number(in, heap->file->length_size);
        found->skipped_filters = (uint32_t)pf_h5_number(in, 4);
    }
}

static pinfeed_status read_extent(pf_h5_heap *heap, extent from, uint8_t *out,
                                  pinfeed_error *error) {
    uint32_t steps;
    pf_h5_cursor in;
    PF_TRY(pf_h5_filter_steps(&heap->filters, from.skipped_filters, &steps, error));
    PF_TRY(pf_h5_block(heap->file, from.address, from.stored_size, NULL, false, &heap->buffer, &in,
                       error));
    pinfeed_status status = pf_byte_chain_decode(&heap->decoder, &heap->filters.chain, steps, in.at,
                                                 in.left, out, from.size, error);
    return status == PINFEED_ERROR_DATA ? DAMAGED(error) : status;
}

static pinfeed_status read_direct_block(pf_h5_heap *heap, extent block, uint64_t offset,
                                        pinfeed_error *error) {
    if (offset + block.size > heap->size || block.size < heap->block_head_size + PF_H5_CHECKSUM)
        return DAMAGED(error);
    uint8_t *bytes = heap->content + offset, checksum[PF_H5_CHECKSUM];
    PF_TRY(read_extent(heap, block, bytes, error));
    /* The checksum lies inside what it covers, where it counts as zero. */
    memcpy(checksum, bytes + heap->block_head_size, sizeof checksum);
    if (heap->blocks_are_summed)
        memset(bytes + heap->block_head_size, 0, sizeof checksum);
    bool is_sound = memcmp(bytes, "FHDB", 4) == 0 &&
                    (!heap->blocks_are_summed || pf_h5_has_checksum(bytes, block.size, checksum));
    return is_sound ? PINFEED_OK : DAMAGED(error);
}

static pinfeed_status read_table(pf_h5_heap *heap, uint64_t address, unsigned rows, uint64_t offset,
                                 pinfeed_error *error);

static pinfeed_status read_rows(pf_h5_heap *heap, pf_h5_cursor in, unsigned rows, uint64_t offset,
                                pinfeed_error *error) {
    for (unsigned row = 0; row < rows; row++) {
        unsigned bits = heap->least_bits + (row ? row - 1 : 0);
        unsigned first_row_bits = heap->least_bits + heap->width_bits;
        for (size_t i = 0; i < (size_t)1 << heap->width_bits; i++, offset += (uint64_t)1 << bits) {
            if (offset >= heap->size)
                return PINFEED_OK;
            extent block = {pf_h5_address(&in, heap->file->address_size), .size = 1ull << bits};
            if (bits <= heap->direct_bits)
                parse_filtered_size(heap, &in, &block);
            if (block.address == PF_H5_UNDEFINED)
                continue;
            PF_TRY(bits <= heap->direct_bits
                       ? read_direct_block(heap, block, offset, error)
                       : read_table(heap, block.address, bits - first_row_bits + 1, offset, error));
        }
    }
    return PINFEED_OK;
}

static pinfeed_status read_table(pf_h5_heap *heap, uint64_t address, unsigned rows, uint64_t offset,
                                 pinfeed_error *error) {
    size_t direct_rows = PF_MIN(rows, heap->direct_bits - heap->least_bits + 2);
    size_t filtered_size = heap->filters.chain.count ? heap->file->length_size + 4 : 0;
    size_t column_size = (size_t)rows * heap->file->address_size + direct_rows * filtered_size;
    pf_bytes buffer = {0};
    pf_h5_cursor in;
    pinfeed_status status =
        pf_h5_block(heap->file, address, heap->block_head_size + (column_size << heap->width_bits),
                    "FHIB", true, &buffer, &in, error);
    if (status == PINFEED_OK) {
        pf_h5_skip(&in, heap->block_head_size - 4);
        status = read_rows(heap, in, rows, offset, error);
    }
    free(buffer.data);
    return status;
}

static extent parse_huge_extent(const pf_h5_heap *heap, pf_h5_cursor *in) {
    extent found = {.address = pf_h5_address(in, heap->file->address_size)};
    parse_filtered_size(heap, in, &found);
    found.size = pf_h5_number(in, heap->file->length_size);
    if (!heap->filters.chain.count)
        found.stored_size = found.size;
    return found;
}

static pinfeed_status add_huge_extent(void *user, pf_h5_cursor record, pinfeed_error *error) {
    pf_h5_heap *heap = user;
    extent found = parse_huge_extent(heap, &record);
    found.key = pf_h5_number(&record, heap->file->length_size);
    return pf_bytes_append(&heap->huge_extents, &found, sizeof found) ? PINFEED_OK
                                                                      : PF_NO_MEMORY(error);
}

static pinfeed_status read_heap(pf_h5_heap *heap, uint64_t address, pinfeed_error *error) {
    enum { BLOCKS_ARE_SUMMED = 2 };
    const pf_h5_file *file = heap->file;
    size_t address_size = file->address_size, length_size = file->length_size;
    pf_h5_cursor in;
    PF_TRY(pf_h5_block(file, address + 7, 2, NULL, false, &heap->buffer, &in, error));
    size_t filters_size = pf_h5_number(&in, 2);
    size_t size = 22 + 12 * length_size + 3 * address_size +
                  (filters_size ? length_size + 4 + filters_size : 0);
    PF_TRY(pf_h5_block(file, address, size, "FRHP", true, &heap->buffer, &in, error));
    pf_h5_skip(&in, 5);
    heap->blocks_are_summed = pf_h5_number(&in, 1) & BLOCKS_ARE_SUMMED;
    pf_h5_skip(&in, 4 + length_size);
    uint64_t huge_index = pf_h5_address(&in, address_size);
    pf_h5_skip(&in, length_size + address_size);
    heap->size = pf_h5_number(&in, length_size);
    pf_h5_skip(&in, 7 * length_size);
    heap->width_bits = pf_h5_log2(pf_h5_number(&in, 2));
    heap->least_bits = pf_h5_log2(pf_h5_number(&in, length_size));
    heap->direct_bits = pf_h5_log2(pf_h5_number(&in, length_size));
    heap->offset_size = pf_divide_up(pf_h5_number(&in, 2), 8);
    heap->block_head_size = 5 + address_size + heap->offset_size;
    pf_h5_skip(&in, 2);
    extent root = {pf_h5_address(&in, address_size), .size = 1ull << heap->least_bits};
    unsigned rows = (unsigned)pf_h5_number(&in, 2);
    if (filters_size)
        PF_TRY(pf_h5_parse_filters((pf_h5_cursor){in.at + length_size + 4, filters_size, false},
                                   &heap->filters, error));
    parse_filtered_size(heap, &in, &root);
    /* A table inside another must have some rows, and fewer than that one. */
    if (heap->size >> MAX_SIZE_BITS || heap->direct_bits > MAX_SIZE_BITS ||
        heap->least_bits < MIN_BLOCK_BITS || !heap->width_bits ||
        heap->least_bits + heap->width_bits > heap->direct_bits + 1)
        return DAMAGED(error);

    if (!(heap->content = calloc(heap->size + PF_BYTE_SLACK, 1)))
        return PF_NO_MEMORY(error);
    if (huge_index != PF_H5_UNDEFINED)
        PF_TRY(pf_h5_walk_btree_2(file, huge_index, add_huge_extent, heap, error));
    if (root.address == PF_H5_UNDEFINED)
        return PINFEED_OK;
    return rows ? read_table(heap, root.address, rows, 0, error)
                : read_direct_block(heap, root, 0, error);
}

pinfeed_status pf_h5_heap_open(const pf_h5_file *file, uint64_t address, pf_h5_heap **out,
                               pinfeed_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out)
        return PF_NO_MEMORY(error);
    (*out)->file = file;
    return read_heap(*out, address, error);
}

/* The identifier says where the object lies if it has room for that. Else it is a key. */
static pinfeed_status read_huge_object(pf_h5_heap *heap, pf_h5_cursor id, pf_h5_cursor *object,
                                       pinfeed_error *error) {
    pf_h5_cursor whole = id;
    extent found = parse_huge_extent(heap, &whole);
    if (whole.overrun) {
        const extent *all = heap->huge_extents.data;
        size_t at = 0, count = heap->huge_extents.size / sizeof *all;
        for (uint64_t key = pf_h5_number(&id, id.left); at < count && all[at].key != key;)
            at++;
        if (at == count)
            return DAMAGED(error);
        found = all[at];
    }
    if (found.size >> MAX_SIZE_BITS)
        return DAMAGED(error);
    if (!pf_bytes_reserve(&heap->huge_object, found.size + PF_BYTE_SLACK))
        return PF_NO_MEMORY(error);
    *object = (pf_h5_cursor){.at = heap->huge_object.data, .left = found.size};
    return read_extent(heap, found, heap->huge_object.data, error);
}

pinfeed_status pf_h5_heap_object(pf_h5_heap *heap, pf_h5_cursor id, pf_h5_cursor *object,
                                 pinfeed_error *error) {
    enum { IN_A_BLOCK, HUGE, IN_THE_IDENTIFIER };
    uint64_t first = pf_h5_number(&id, 1);
    pf_h5_cursor content = {.at = heap->content, .left = heap->size};
    switch (first >> 4) {
    case IN_A_BLOCK:
        pf_h5_skip(&content, pf_h5_number(&id, heap->offset_size));
        *object = pf_h5_part(&content, pf_h5_number(&id, id.left));
        break;
    case HUGE: return read_huge_object(heap, id, object, error);
    case IN_THE_IDENTIFIER: *object = pf_h5_part(&id, (first & 15) + 1); break;
    default: return DAMAGED(error);
    }
    return id.overrun || content.overrun ? DAMAGED(error) : PINFEED_OK;
}
