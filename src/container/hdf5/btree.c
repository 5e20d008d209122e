#include "container/hdf5/btree.h"

#include <stdlib.h>

#define DAMAGED(w) PF_H5_DAMAGED((w)->error, "index")

enum { MAX_DEPTH = 16 };

typedef struct walk {
    const pf_h5_file *file;
    pf_h5_visitor *visit;
    void *user;
    pinfeed_error *error;
    size_t record_size;
    uint64_t bytes_left;         /* no tree is larger than its file, so this ends cycles */
    pf_bytes buffers[MAX_DEPTH]; /* one for each level that is open */
    /* In version 2: the widths of a child's count of records, and by level of its total. */
    size_t count_size, total_sizes[MAX_DEPTH];
} walk;

static pinfeed_status open_node(walk *w, size_t level, uint64_t address, uint64_t size,
                                const char *signature, bool summed, pf_h5_cursor *in) {
    if (size > w->bytes_left)
        return DAMAGED(w);
    w->bytes_left -= size;
    return pf_h5_block(w->file, address, size, signature, summed, &w->buffers[level], in, w->error);
}

static pinfeed_status visit_next(walk *w, pf_h5_cursor *in) {
    return w->visit(w->user, pf_h5_part(in, w->record_size), w->error);
}

static pinfeed_status finish(walk *w, pinfeed_status status) {
    for (size_t level = 0; level < MAX_DEPTH; level++)
        free(w->buffers[level].data);
    return status;
}

/* `level` is the node's height above the leaves, or -1 for the root, which knows its own. */
static pinfeed_status walk_node_1(walk *w, pf_h5_btree_1_kind kind, uint64_t address, int level) {
    size_t address_size = w->file->address_size;
    pf_h5_cursor in;
    PF_TRY(open_node(w, 0, address, 8, "TREE", false, &in));
    uint64_t own_kind = pf_h5_number(&in, 1);
    int height = (int)pf_h5_number(&in, 1);
    uint64_t count = pf_h5_number(&in, 2), after_siblings = address + 8 + 2 * address_size;
    if (own_kind != kind || height >= MAX_DEPTH || (level >= 0 && (height != level || !count)))
        return DAMAGED(w);
    PF_TRY(open_node(w, (size_t)height, after_siblings, count * w->record_size, NULL, false, &in));
    for (uint64_t i = 0; i < count; i++) {
        if (!height) {
            PF_TRY(visit_next(w, &in));
            continue;
        }
        pf_h5_skip(&in, w->record_size - address_size);
        PF_TRY(walk_node_1(w, kind, pf_h5_address(&in, address_size), height - 1));
    }
    return PINFEED_OK;
}

pinfeed_status pf_h5_walk_btree_1(const pf_h5_file *file, uint64_t address, pf_h5_btree_1_kind kind,
                                  size_t key_size, pf_h5_visitor *visit, void *user,
                                  pinfeed_error *error) {
    walk w = {file, visit, user, error, .bytes_left = pf_file_size(file->bytes)};
    w.record_size = key_size + file->address_size;
    return finish(&w, walk_node_1(&w, kind, address, -1));
}

static pinfeed_status walk_node_2(walk *w, uint64_t address, uint64_t count, size_t depth) {
    if (count > UINT32_MAX)
        return DAMAGED(w);
    size_t total_size = depth ? w->total_sizes[depth - 1] : 0;
    uint64_t children = depth ? count + 1 : 0;
    uint64_t size = PF_H5_PREFIX + count * w->record_size +
                    children * (w->file->address_size + w->count_size + total_size);
    pf_h5_cursor in;
    PF_TRY(open_node(w, depth, address, size, depth ? "BTIN" : "BTLF", true, &in));
    pf_h5_skip(&in, 2);
    for (uint64_t i = 0; i < count; i++)
        PF_TRY(visit_next(w, &in));
    for (uint64_t i = 0; i < children; i++) {
        uint64_t child = pf_h5_address(&in, w->file->address_size);
        uint64_t child_count = pf_h5_number(&in, w->count_size);
        pf_h5_skip(&in, total_size);
        PF_TRY(walk_node_2(w, child, child_count, depth - 1));
    }
    return PINFEED_OK;
}

static pinfeed_status walk_from_header_2(walk *w, uint64_t address) {
    size_t address_size = w->file->address_size;
    pf_h5_cursor in;
    PF_TRY(open_node(w, 0, address, PF_H5_PREFIX + 12 + address_size + w->file->length_size, "BTHD",
                     true, &in));
    pf_h5_skip(&in, 2);
    uint64_t node_size = pf_h5_number(&in, 4);
    w->record_size = pf_h5_number(&in, 2);
    uint64_t depth = pf_h5_number(&in, 2);
    pf_h5_skip(&in, 2);
    uint64_t root = pf_h5_address(&in, address_size), root_count = pf_h5_number(&in, 2);
    if (depth >= MAX_DEPTH || node_size < 64 || !w->record_size)
        return DAMAGED(w);
    /* The widths of the counts follow from how many records a node can hold. */
    uint64_t room = node_size - PF_H5_PREFIX - PF_H5_CHECKSUM, most_below = room / w->record_size;
    w->count_size = pf_h5_log2(most_below) / 8 + 1;
    for (size_t level = 1; level <= depth; level++) {
        size_t pointer_size = address_size + w->count_size + w->total_sizes[level - 1];
        uint64_t most = (room - pointer_size) / (w->record_size + pointer_size);
        most_below = (most + 1) * most_below + most;
        w->total_sizes[level] = pf_h5_log2(most_below) / 8 + 1;
    }
    return root == PF_H5_UNDEFINED ? PINFEED_OK : walk_node_2(w, root, root_count, depth);
}

pinfeed_status pf_h5_walk_btree_2(const pf_h5_file *file, uint64_t address, pf_h5_visitor *visit,
                                  void *user, pinfeed_error *error) {
    walk w = {file, visit, user, error, .bytes_left = pf_file_size(file->bytes)};
    return finish(&w, walk_from_header_2(&w, address));
}
