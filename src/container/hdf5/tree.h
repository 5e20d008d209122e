/* The groups of an HDF5 file, and the paths through them. One thread uses a tree at a time. */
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
pinfeed_status pf_h5_tree_open(const pf_h5_file *file, pf_h5_tree **out, pinfeed_error *error);
void pf_h5_tree_close(pf_h5_tree *tree);

/* The path is relative, with a name on both sides of each slash. One that leads nowhere is
 * not an error. One that leads to another file is. */
pinfeed_status pf_h5_find(pf_h5_tree *tree, const char *path, pf_h5_object *object,
                          pinfeed_error *error);
/* Adds the names in the group at `address`, sorted. */
pinfeed_status pf_h5_list(pf_h5_tree *tree, uint64_t address, pf_names *names,
                          pinfeed_error *error);

#endif
