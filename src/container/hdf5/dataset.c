#include "container/hdf5/dataset.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/util.h"
#include "container/hdf5/chunk_index.h"
#include "container/hdf5/header.h"

#include <stdlib.h>
#include <string.h>

enum { LAYOUT_COMPACT, LAYOUT_CONTIGUOUS, LAYOUT_CHUNKED };

#define REWRITE "; read it with anndata and write it again"

/* A named type lives in a header of its own. */
static pinfeed_status fetch_named_type(pf_h5_header *h, pinfeed_error *error) {
    pf_h5_cursor in = pf_h5_message_cursor(h, MESSAGE_TYPE);
    uint64_t version = pf_h5_number(&in, 1), place = pf_h5_number(&in, 1);
    if (version != 2 && !(version == 3 && place == 2))
        return PINFEED_OK;
    pf_h5_header *named;
    pinfeed_status status =
        pf_h5_header_read(h->file, pf_h5_address(&in, h->file->address_size), NULL, &named, error);
    if (status == PINFEED_OK) {
        struct pf_h5_message own = h->messages[MESSAGE_TYPE];
        h->messages[MESSAGE_TYPE] = named->messages[MESSAGE_TYPE];
        named->messages[MESSAGE_TYPE] = own;
    }
    pf_h5_header_free(named);
    return status;
}

static pinfeed_status parse_space(const pf_h5_header *h, pf_h5_cursor in, pf_h5_dataset *d,
                                  pf_h5_index *index, pinfeed_error *error) {
    uint64_t version = pf_h5_number(&in, 1), rank = pf_h5_number(&in, 1);
    bool has_limits = pf_h5_number(&in, 1) & 1;
    bool is_null = pf_h5_number(&in, version == 1 ? 5 : 1) == 2 && version != 1;
    if (rank > PF_H5_MAX_RANK)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it has more than %d axes",
                       PF_H5_MAX_RANK);
    /* A scalar is a vector of one. */
    d->rank = PF_MAX(rank, 1);
    d->shape[0] = index->limits[0] = !is_null;
    for (size_t axis = 0; axis < rank; axis++)
        d->shape[axis] = index->limits[axis] = pf_h5_number(&in, h->file->length_size);
    for (size_t axis = 0; has_limits && axis < rank; axis++)
        index->limits[axis] = pf_h5_address(&in, h->file->length_size);
    size_t bound = d->type.size;
    d->row_count = 1;
    for (size_t axis = 0; axis < d->rank; axis++) {
        if (in.overrun || d->shape[axis] > index->limits[axis] ||
            !pf_multiply(bound, PF_MAX(d->shape[axis], 1), &bound) || bound > INT64_MAX)
            return PF_H5_DAMAGED(error, "shape");
        d->row_count *= axis ? d->shape[axis] : 1;
    }
    d->count = d->shape[0] * d->row_count;
    return PINFEED_OK;
}

static pinfeed_status parse_fill(const pf_h5_header *h, pf_h5_dataset *d, pinfeed_error *error) {
    pf_h5_cursor in = pf_h5_message_cursor(h, MESSAGE_FILL);
    if (!in.at) {
        in = pf_h5_message_cursor(h, MESSAGE_OLD_FILL);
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
    d->fill = pf_duplicate(value, size, 1);
    return d->fill ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status parse_filters(const pf_h5_header *h, pf_h5_dataset *d, pinfeed_error *error) {
    pf_h5_cursor in = pf_h5_message_cursor(h, MESSAGE_FILTERS);
    if (!in.at)
        return PINFEED_OK;
    bool is_old = pf_h5_number(&in, 1) == 1;
    size_t count = pf_h5_number(&in, 1);
    if (count > PF_H5_MAX_FILTERS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it has more than %d filters" REWRITE,
                       PF_H5_MAX_FILTERS);
    pf_h5_skip(&in, is_old ? 6 : 0);
    for (d->filter_count = 0; d->filter_count < count; d->filter_count++) {
        pf_h5_filter *filter = &d->filters[d->filter_count];
        filter->id = (uint16_t)pf_h5_number(&in, 2);
        size_t name_size = is_old || filter->id >= 256 ? pf_h5_number(&in, 2) : 0;
        pf_h5_skip(&in, 2);
        size_t parameters = pf_h5_number(&in, 2);
        pf_h5_skip(&in, name_size);
        pf_h5_cursor first = in;
        filter->parameter = parameters ? (uint32_t)pf_h5_number(&first, 4) : 0;
        pf_h5_skip(&in, 4 * (is_old ? pf_round_up(parameters, 2) : parameters));
    }
    return in.overrun ? PF_H5_DAMAGED(error, "list of filters") : PINFEED_OK;
}

static pinfeed_status parse_chunked(const pf_h5_file *file, pf_h5_cursor in, uint64_t version,
                                    pf_h5_dataset *d, pf_h5_index *index, pinfeed_error *error) {
    enum { EDGES_ARE_PLAIN = 1, SINGLE_IS_FILTERED = 2 };
    uint64_t flags = version > 3 ? pf_h5_number(&in, 1) : 0, rank = pf_h5_number(&in, 1);
    if (version == 3)
        index->address = pf_h5_address(&in, file->address_size);
    size_t axis_size = version > 3 ? pf_h5_number(&in, 1) : 4;
    for (size_t axis = 0; axis < d->rank; axis++)
        d->chunk_shape[axis] = pf_h5_number(&in, axis_size);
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
    if (in.overrun || rank != d->rank + 1 || element_size != d->type.size)
        return PF_H5_DAMAGED(error, "chunk layout");
    return pf_h5_read_chunk_index(file, index, d, error);
}

static pinfeed_status parse_layout(const pf_h5_header *h, pf_h5_dataset *d, pf_h5_index *index,
                                   pinfeed_error *error) {
    pf_h5_cursor in = pf_h5_message_cursor(h, MESSAGE_LAYOUT);
    uint64_t version = pf_h5_number(&in, 1), layout = pf_h5_number(&in, 1);
    uint64_t bytes = d->count * d->type.size;
    if (version < 3 || version > 5)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "its HDF5 layout has the unknown version %d" REWRITE, (int)version);
    if (layout > LAYOUT_CHUNKED || h->messages[MESSAGE_EXTERNAL].bytes)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it is a virtual or external dataset, whose values lie elsewhere" REWRITE);
    if (layout == LAYOUT_CHUNKED)
        return parse_chunked(h->file, in, version, d, index, error);
    if (layout == LAYOUT_COMPACT) {
        if (pf_h5_number(&in, 2) != bytes || bytes > in.left)
            return PF_H5_DAMAGED(error, "layout");
        d->memory = pf_duplicate(in.at, bytes, 1);
        return d->memory ? PINFEED_OK : PF_NO_MEMORY(error);
    }
    uint64_t address = pf_h5_address(&in, h->file->address_size);
    if (pf_h5_number(&in, h->file->length_size) < bytes || in.overrun || !address)
        return PF_H5_DAMAGED(error, "layout");
    return address == PF_H5_UNDEFINED ? PINFEED_OK
                                      : pf_h5_locate(h->file, address, bytes, &d->offset, error);
}

static pinfeed_status describe(pf_h5_header *h, pf_h5_dataset *d, pinfeed_error *error) {
    if (!h->messages[MESSAGE_LAYOUT].bytes)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is not an array");
    if (h->messages[MESSAGE_TYPE].shared)
        PF_TRY(fetch_named_type(h, error));
    for (size_t i = 0; i < PF_COUNT(h->messages); i++)
        if (h->messages[i].shared && i <= MESSAGE_FILTERS)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "it uses HDF5's table of shared messages" REWRITE);
    pf_h5_index index = {0};
    pf_h5_cursor type = pf_h5_message_cursor(h, MESSAGE_TYPE);
    PF_TRY(pf_h5_parse_type(&type, &d->type, &d->members, error));
    PF_TRY(parse_space(h, pf_h5_message_cursor(h, MESSAGE_SPACE), d, &index, error));
    PF_TRY(parse_fill(h, d, error));
    PF_TRY(parse_filters(h, d, error));
    return parse_layout(h, d, &index, error);
}

pinfeed_status pf_h5_dataset_open(const pf_h5_file *file, uint64_t address, pf_h5_dataset *dataset,
                                  pinfeed_error *error) {
    *dataset = (pf_h5_dataset){.file = file->bytes};
    pf_h5_header *h;
    pinfeed_status status = pf_h5_header_read(file, address, NULL, &h, error);
    if (status == PINFEED_OK)
        status = describe(h, dataset, error);
    pf_h5_header_free(h);
    return status;
}

static pinfeed_status describe_attribute(const pf_h5_header *h, pf_h5_dataset *d, bool *elsewhere,
                                         pinfeed_error *error) {
    enum { HAS_SHARED_PARTS = 3 };
    pf_h5_cursor in = pf_h5_message_cursor(h, MESSAGE_ATTRIBUTE), parts[3]; /* name, type, shape */
    uint64_t version = pf_h5_number(&in, 1), flags = pf_h5_number(&in, 1);
    *elsewhere = in.at ? version > 1 && flags & HAS_SHARED_PARTS : h->has_other_attributes;
    if (!in.at || *elsewhere)
        return PINFEED_OK;
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        parts[i] = (pf_h5_cursor){.left = pf_h5_number(&in, 2)};
    pf_h5_skip(&in, version < 3 ? 0 : 1);
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        parts[i].at = pf_h5_skip(&in, pf_round_up(parts[i].left, version == 1 ? 8 : 1));
    if (in.overrun)
        return PF_H5_DAMAGED(error, "attribute");
    pf_h5_index unused;
    PF_TRY(pf_h5_parse_type(&parts[1], &d->type, &d->members, error));
    PF_TRY(parse_space(h, parts[2], d, &unused, error));
    if (d->count * d->type.size > in.left)
        return PF_H5_DAMAGED(error, "attribute");
    d->rank = d->row_count = 1;
    d->shape[0] = d->count;
    d->memory = pf_duplicate(in.at, d->count, d->type.size);
    return d->memory ? PINFEED_OK : PF_NO_MEMORY(error);
}

pinfeed_status pf_h5_dataset_from_attribute(const pf_h5_file *file, uint64_t address,
                                            const char *name, pf_h5_dataset *dataset,
                                            bool *elsewhere, pinfeed_error *error) {
    *dataset = (pf_h5_dataset){.file = file->bytes};
    pf_h5_header *h;
    pinfeed_status status = pf_h5_header_read(file, address, name, &h, error);
    if (status == PINFEED_OK)
        status = describe_attribute(h, dataset, elsewhere, error);
    pf_h5_header_free(h);
    return status;
}

void pf_h5_dataset_from_memory(pf_h5_dataset *dataset, void *bytes, pinfeed_dtype dtype,
                               const uint64_t *shape, size_t rank) {
    *dataset = (pf_h5_dataset){
        .type = {.kind = PF_H5_NUMBER, .dtype = dtype, .size = (uint32_t)pinfeed_dtype_size(dtype)},
        .rank = rank,
        .row_count = 1,
        .memory = bytes};
    memcpy(dataset->shape, shape, rank * sizeof *shape);
    for (size_t axis = 1; axis < rank; axis++)
        dataset->row_count *= shape[axis];
    dataset->count = shape[0] * dataset->row_count;
}

void pf_h5_dataset_close(pf_h5_dataset *dataset) {
    pf_h5_members_free(&dataset->members);
    free(dataset->fill);
    free(dataset->memory);
    free(dataset->chunks);
    *dataset = (pf_h5_dataset){0};
}

uint64_t pf_h5_dataset_held_bytes(const pf_h5_dataset *dataset) {
    /* The table's entries for unwritten chunks are never touched. */
    return dataset->memory ? dataset->count * dataset->type.size
                           : dataset->written_chunks * sizeof(pf_h5_chunk);
}

pinfeed_status pf_h5_dataset_fingerprint(const pf_h5_dataset *dataset, uint64_t *hash,
                                         pinfeed_error *error) {
    enum { SAMPLED_CHUNKS = 8 };
    uint64_t bytes = dataset->count * dataset->type.size;
    *hash = pf_derive(pf_derive(*hash, dataset->count), dataset->type.dtype);
    if (dataset->memory)
        *hash = pf_hash_bytes(*hash, dataset->memory, bytes);
    if (dataset->offset)
        return pf_file_fingerprint(dataset->file, dataset->offset, bytes, hash, error);
    size_t step = pf_divide_up(dataset->chunk_count, SAMPLED_CHUNKS);
    for (size_t i = 0; dataset->chunks && i < dataset->chunk_count; i++) {
        const pf_h5_chunk *chunk = &dataset->chunks[i];
        *hash = pf_derive(*hash, chunk->size);
        if (chunk->size && i % step == 0)
            PF_TRY(pf_file_fingerprint(dataset->file, chunk->offset, chunk->size, hash, error));
    }
    return PINFEED_OK;
}
