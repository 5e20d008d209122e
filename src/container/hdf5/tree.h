/* The groups, links and attributes of an HDF5 file, through libhdf5. Safe on any thread. */
#ifndef PF_CONTAINER_HDF5_TREE_H
#define PF_CONTAINER_HDF5_TREE_H

#include "base/names.h"
#include "container/hdf5/bytes.h"

typedef struct pf_h5_tree pf_h5_tree;

typedef struct pf_h5_object {
    bool exists, is_group;
    uint64_t address;
} pf_h5_object;

/* `file` must outlive the tree. */
pinfeed_status pf_h5_tree_open(pf_file *file, pf_h5_tree **out, pinfeed_error *error);
void pf_h5_tree_close(pf_h5_tree *tree);

/* A path that leads nowhere is not an error. One that leads to another file is. */
pinfeed_status pf_h5_find(pf_h5_tree *tree, const char *path, pf_h5_object *object,
                          pinfeed_error *error);
/* Adds the names in a group. */
pinfeed_status pf_h5_list(pf_h5_tree *tree, const char *path, pf_names *names,
                          pinfeed_error *error);

/* Each of these leaves its output alone if the attribute is missing, or is of another kind or
 * length. */
pinfeed_status pf_h5_attribute_strings(pf_h5_tree *tree, const char *path, const char *name,
                                       pf_names *strings, pinfeed_error *error);
pinfeed_status pf_h5_attribute_pair(pf_h5_tree *tree, const char *path, const char *name,
                                    int64_t pair[2], pinfeed_error *error);
pinfeed_status pf_h5_attribute_reference(pf_h5_tree *tree, const char *path, const char *name,
                                         uint64_t *address, pinfeed_error *error);

#endif
