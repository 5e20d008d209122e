/* Owns the links of every group that a path has passed through. Each group is read once and whole,
 * so that finding all of its members takes linear time. */
#include "container/hdf5/tree.h"

#include "base/util.h"
#include "container/hdf5/btree.h"
#include "container/hdf5/header.h"

#include <stdlib.h>
#include <string.h>

#define DAMAGED(error) PF_H5_DAMAGED(error, "list of members")

enum { MAX_SOFT_LINKS = 16, MAX_GROUP_BYTES = 1 << 30 };
/* HDF5's numbers for the kinds of link. Any other leads out of the file. */
enum { HARD, SOFT };

typedef struct link_target {
    uint8_t kind;
    uint64_t value; /* a hard link's address, or a soft link's place in `paths` */
} link_target;

typedef struct group {
    uint64_t address;
    pf_names names, paths;
    pf_bytes targets; /* a link_target for each name */
    struct group *next;
} group;

struct pf_h5_tree {
    const pf_h5_file *file;
    group *groups;
};

pinfeed_status pf_h5_tree_open(const pf_h5_file *file, pf_h5_tree **out, pinfeed_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out)
        return PF_NO_MEMORY(error);
    (*out)->file = file;
    return PINFEED_OK;
}

static void free_groups(group *first) {
    for (group *next; first; first = next) {
        next = first->next;
        pf_names_free(&first->names);
        pf_names_free(&first->paths);
        free(first->targets.data);
        free(first);
    }
}

void pf_h5_tree_close(pf_h5_tree *tree) {
    if (tree)
        free_groups(tree->groups);
    free(tree);
}

/* Each text ends at a NUL or with its cursor. Only a soft link has a path. */
static pinfeed_status add_link(group *to, pf_h5_cursor name, link_target target, pf_h5_cursor path,
                               pinfeed_error *error) {
    if (name.overrun || (target.kind == SOFT && path.overrun) ||
        pf_names_bytes(&to->names) + pf_names_bytes(&to->paths) > MAX_GROUP_BYTES)
        return DAMAGED(error);
    if (target.kind == SOFT) {
        target.value = to->paths.count;
        PF_TRY(pf_names_add(&to->paths, (const char *)path.at, path.left, error));
    }
    PF_TRY(pf_names_add(&to->names, (const char *)name.at, name.left, error));
    return pf_bytes_append(&to->targets, &target, sizeof target) ? PINFEED_OK : PF_NO_MEMORY(error);
}

/* The older form of group: a B-tree of nodes, whose entries point into one block of text. */
typedef struct symbol_table {
    const pf_h5_file *file;
    group *group;
    pf_h5_cursor text;
    pf_bytes text_buffer, node_buffer;
} symbol_table;

static pinfeed_status add_symbol_node(void *user, pf_h5_cursor record, pinfeed_error *error) {
    enum { HOLDS_A_SOFT_LINK = 2 };
    symbol_table *table = user;
    const pf_h5_file *file = table->file;
    pf_h5_skip(&record, file->length_size);
    uint64_t address = pf_h5_address(&record, file->address_size);
    pf_h5_cursor in;
    PF_TRY(pf_h5_block(file, address, 8, "SNOD", false, &table->node_buffer, &in, error));
    pf_h5_skip(&in, 2);
    size_t count = pf_h5_number(&in, 2), entry_size = file->length_size + file->address_size + 24;
    /* Each name takes at least two bytes of the text, so this ends a node that is listed often. */
    if (table->group->names.count + count > table->text.left)
        return DAMAGED(error);
    PF_TRY(pf_h5_block(file, address + 8, count * entry_size, NULL, false, &table->node_buffer, &in,
                       error));
    for (size_t i = 0; i < count; i++) {
        pf_h5_cursor entry = pf_h5_part(&in, entry_size), name = table->text, path = table->text;
        pf_h5_skip(&name, pf_h5_number(&entry, file->length_size));
        link_target target = {.value = pf_h5_address(&entry, file->address_size)};
        target.kind = pf_h5_number(&entry, 4) == HOLDS_A_SOFT_LINK ? SOFT : HARD;
        pf_h5_skip(&entry, 4);
        pf_h5_skip(&path, pf_h5_number(&entry, 4));
        PF_TRY(add_link(table->group, name, target, path, error));
    }
    return PINFEED_OK;
}

static pinfeed_status add_symbols(symbol_table *table, pf_h5_cursor message, pinfeed_error *error) {
    const pf_h5_file *file = table->file;
    uint64_t index = pf_h5_address(&message, file->address_size);
    uint64_t heap = pf_h5_address(&message, file->address_size);
    pf_h5_cursor in;
    PF_TRY(pf_h5_block(file, heap, 8 + 2 * file->length_size + file->address_size, "HEAP", false,
                       &table->text_buffer, &in, error));
    pf_h5_skip(&in, 4);
    uint64_t size = pf_h5_number(&in, file->length_size);
    pf_h5_skip(&in, file->length_size);
    PF_TRY(pf_h5_block(file, pf_h5_address(&in, file->address_size), size, NULL, false,
                       &table->text_buffer, &table->text, error));
    return pf_h5_walk_btree_1(file, index, PF_H5_TREE_OF_NAMES, file->length_size, add_symbol_node,
                              table, error);
}

/* The newer form of group has a message for each link. */
static pinfeed_status add_link_message(const pf_h5_file *file, group *to, pf_h5_cursor in,
                                       pinfeed_error *error) {
    enum { HAS_ORDER = 4, HAS_KIND = 8, HAS_CHARACTER_SET = 16 };
    uint64_t version = pf_h5_number(&in, 1), flags = pf_h5_number(&in, 1);
    link_target target = {.kind = flags & HAS_KIND ? (uint8_t)pf_h5_number(&in, 1) : HARD};
    pf_h5_skip(&in, (flags & HAS_ORDER ? 8 : 0) + (flags & HAS_CHARACTER_SET ? 1 : 0));
    pf_h5_cursor name = pf_h5_part(&in, pf_h5_number(&in, (size_t)1 << (flags & 3))), path = {0};
    if (target.kind == HARD)
        target.value = pf_h5_address(&in, file->address_size);
    else
        path = pf_h5_part(&in, pf_h5_number(&in, 2));
    return version != 1 || in.overrun ? DAMAGED(error) : add_link(to, name, target, path, error);
}

static pinfeed_status add_links(const pf_h5_file *file, pf_h5_header *header, group *to,
                                pinfeed_error *error) {
    pf_h5_cursor message;
    PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_SYMBOL_TABLE, NULL, &message, error));
    if (message.at) {
        symbol_table table = {.file = file, .group = to};
        pinfeed_status status = add_symbols(&table, message, error);
        free(table.text_buffer.data);
        free(table.node_buffer.data);
        return status;
    }
    PF_TRY(pf_h5_header_add_dense(header, PF_H5_MESSAGE_LINK, error));
    for (size_t place = 0;;) {
        PF_TRY(pf_h5_header_next(header, PF_H5_MESSAGE_LINK, &place, &message, error));
        if (!message.at)
            return PINFEED_OK;
        PF_TRY(add_link_message(file, to, message, error));
    }
}

/* An object that is not a group has no links. */
static pinfeed_status open_group(pf_h5_tree *tree, uint64_t address, group **out,
                                 pinfeed_error *error) {
    for (*out = tree->groups; *out; *out = (*out)->next)
        if ((*out)->address == address)
            return PINFEED_OK;
    group *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return PF_NO_MEMORY(error);
    pf_h5_header *header;
    pinfeed_status status = pf_h5_header_read(tree->file, address, &header, error);
    if (status == PINFEED_OK)
        status = add_links(tree->file, header, fresh, error);
    pf_h5_header_free(header);
    if (status != PINFEED_OK) {
        free_groups(fresh);
        return status;
    }
    fresh->address = address;
    fresh->next = tree->groups;
    *out = tree->groups = fresh;
    return PINFEED_OK;
}

/* Where a walk along a path has got to. */
typedef struct position {
    bool exists;
    uint64_t address;
    unsigned soft_links; /* followed so far */
} position;

static pinfeed_status walk(pf_h5_tree *tree, const char *path, position *at, pinfeed_error *error);

static pinfeed_status step(pf_h5_tree *tree, const char *name, position *at, pinfeed_error *error) {
    group *here;
    int64_t place;
    PF_TRY(open_group(tree, at->address, &here, error));
    PF_TRY(pf_names_find(&here->names, name, &place, error));
    at->exists = place >= 0;
    if (!at->exists)
        return PINFEED_OK;
    link_target target = ((const link_target *)here->targets.data)[place];
    if (target.kind == HARD) {
        at->address = target.value;
        return PINFEED_OK;
    }
    if (target.kind != SOFT)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it is a link to another file; open that one");
    if (++at->soft_links > MAX_SOFT_LINKS)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its links lead in a circle");
    return walk(tree, pf_names_at(&here->paths, target.value), at, error);
}

static pinfeed_status walk(pf_h5_tree *tree, const char *path, position *at, pinfeed_error *error) {
    char *names = strdup(path), *rest;
    if (!names)
        return PF_NO_MEMORY(error);
    if (*path == '/')
        at->address = tree->file->root;
    pinfeed_status status = PINFEED_OK;
    for (char *name = strtok_r(names, "/", &rest); name && at->exists && status == PINFEED_OK;
         name = strtok_r(NULL, "/", &rest))
        if (strcmp(name, ".") != 0)
            status = step(tree, name, at, error);
    free(names);
    return status;
}

pinfeed_status pf_h5_find(pf_h5_tree *tree, const char *path, pf_h5_object *object,
                          pinfeed_error *error) {
    *object = (pf_h5_object){0};
    if (!*path || *path == '/' || path[strlen(path) - 1] == '/' || strstr(path, "//"))
        return PINFEED_OK;
    position at = {.exists = true, .address = tree->file->root};
    PF_TRY(walk(tree, path, &at, error));
    if (!at.exists)
        return PINFEED_OK;
    pf_h5_header *header;
    pinfeed_status status = pf_h5_header_read(tree->file, at.address, &header, error);
    if (status == PINFEED_OK)
        *object = (pf_h5_object){.exists = true,
                                 .is_group = pf_h5_header_has(header, PF_H5_MESSAGE_SYMBOL_TABLE) ||
                                             pf_h5_header_has(header, PF_H5_MESSAGE_LINK_INFO),
                                 .address = at.address};
    pf_h5_header_free(header);
    return status;
}

pinfeed_status pf_h5_list(pf_h5_tree *tree, uint64_t address, pf_names *names,
                          pinfeed_error *error) {
    group *listed;
    PF_TRY(open_group(tree, address, &listed, error));
    const char **sorted = pf_names_pointers(&listed->names);
    if (!sorted)
        return PF_NO_MEMORY(error);
    qsort(sorted, listed->names.count, sizeof *sorted, pf_compare_strings);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < listed->names.count; i++)
        status = pf_names_add(names, sorted[i], SIZE_MAX, error);
    free(sorted);
    return status;
}
