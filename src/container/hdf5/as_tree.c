#include "container/hdf5/as_tree.h"

#include "base/util.h"
#include "container/hdf5/superblock.h"
#include "container/hdf5/tree.h"
#include "container/hdf5/vector.h"

#include <stdlib.h>

typedef struct h5_tree {
    pf_tree tree;
    pf_h5_file file;
    pf_h5_tree *groups;
} h5_tree;

static void close_tree(pf_tree *tree) {
    pf_h5_tree_close(((h5_tree *)tree)->groups);
    free(tree);
}

static pinfeed_status find(pf_tree *tree, const char *path, pf_node *node, pinfeed_error *error) {
    pf_h5_object object;
    pinfeed_status status = pf_h5_find(((h5_tree *)tree)->groups, path, &object, error);
    *node = (pf_node){object.exists, object.is_group};
    return status;
}

static pinfeed_status list(pf_tree *tree, const char *path, pf_names *names, pinfeed_error *error) {
    h5_tree *self = (h5_tree *)tree;
    pf_h5_object object;
    PF_TRY(pf_h5_find(self->groups, path, &object, error));
    if (object.is_group)
        return pf_h5_list(self->groups, object.address, names, error);
    pf_h5_dataset table;
    pinfeed_status status = pf_h5_dataset_open(&self->file, object.address, &table, error);
    for (size_t i = 0; status == PINFEED_OK && i < table.members.names.count; i++)
        status = pf_names_add(names, pf_names_at(&table.members.names, i), SIZE_MAX, error);
    pf_h5_dataset_close(&table);
    return status;
}

static pinfeed_status open_array(pf_tree *tree, const char *path, pf_chunked_array *array,
                                 pinfeed_error *error) {
    h5_tree *self = (h5_tree *)tree;
    pf_h5_object object;
    PF_TRY(pf_h5_find(self->groups, path, &object, error));
    return pf_h5_array_open(&self->file, object.address, array, error);
}

static pinfeed_status load_at(const h5_tree *self, uint64_t address, const char *member,
                              uint64_t limit, pf_vector *vector, pinfeed_error *error) {
    pf_h5_dataset dataset;
    int64_t at = 0;
    pinfeed_status status = pf_h5_dataset_open(&self->file, address, &dataset, error);
    if (status == PINFEED_OK && member)
        status = pf_names_find(&dataset.members.names, member, &at, error);
    if (status == PINFEED_OK && at >= 0)
        status =
            pf_h5_vector_load(&self->file, &dataset, member ? &dataset.members.types[at] : NULL,
                              limit, vector, error);
    pf_h5_dataset_close(&dataset);
    return status;
}

static pinfeed_status load(pf_tree *tree, const char *path, const char *member, uint64_t limit,
                           pf_vector *vector, pinfeed_error *error) {
    h5_tree *self = (h5_tree *)tree;
    pf_h5_object object;
    PF_TRY(pf_h5_find(self->groups, path, &object, error));
    return load_at(self, object.address, member, limit, vector, error);
}

/* Close it after a failure too. */
static pinfeed_status open_attribute(h5_tree *self, const char *path, const char *name,
                                     pf_h5_dataset *attribute, pinfeed_error *error) {
    *attribute = (pf_h5_dataset){0};
    pf_h5_object object;
    PF_TRY(pf_h5_find(self->groups, path, &object, error));
    return pf_h5_attribute_open(&self->file, object.address, name, attribute, error);
}

static pinfeed_status load_attribute(pf_tree *tree, const char *path, const char *name,
                                     pf_vector *vector, pinfeed_error *error) {
    h5_tree *self = (h5_tree *)tree;
    pf_h5_dataset found;
    pinfeed_status status = open_attribute(self, path, name, &found, error);
    pf_h5_kind kind = status == PINFEED_OK ? found.type.kind : PF_H5_OTHER;
    if (kind == PF_H5_NUMBER || kind == PF_H5_FIXED_STRING || kind == PF_H5_HEAP_STRING)
        status = pf_h5_vector_load(&self->file, &found, NULL, 16 * PF_MIB, vector, error);
    pf_h5_dataset_close(&found);
    return status;
}

static pinfeed_status load_referent(pf_tree *tree, const char *path, const char *name,
                                    uint64_t limit, pf_vector *vector, pinfeed_error *error) {
    h5_tree *self = (h5_tree *)tree;
    pf_h5_dataset found;
    uint64_t address = PF_H5_UNDEFINED;
    pinfeed_status status = open_attribute(self, path, name, &found, error);
    if (status == PINFEED_OK && found.type.kind == PF_H5_REFERENCE && found.array.count == 1)
        address = pf_h5_address(&(pf_h5_cursor){.at = found.array.memory, .left = found.type.size},
                                self->file.address_size);
    pf_h5_dataset_close(&found);
    return address == PF_H5_UNDEFINED ? status : load_at(self, address, NULL, limit, vector, error);
}

static const pf_tree_ops ops = {.noun = "file",
                                .close = close_tree,
                                .find = find,
                                .list = list,
                                .open_array = open_array,
                                .load = load,
                                .load_attribute = load_attribute,
                                .load_referent = load_referent};

pinfeed_status pf_h5_open_as_tree(pf_file *file, pf_tree **out, pinfeed_error *error) {
    h5_tree *self = calloc(1, sizeof *self);
    *out = (pf_tree *)self;
    if (!self)
        return PF_NO_MEMORY(error);
    self->tree.ops = &ops;
    PF_TRY(pf_h5_file_open(file, &self->file, error));
    return pf_h5_tree_open(&self->file, &self->groups, error);
}
