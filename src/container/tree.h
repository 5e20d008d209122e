/* Groups, arrays and attributes, as both an HDF5 file and a zarr store hold them. One thread uses a
 * tree at a time. Errors name neither the file nor the path.
 *
 * A path has a name on both sides of each slash, or is PF_TREE_ROOT. Any other leads nowhere. */
#ifndef PF_CONTAINER_TREE_H
#define PF_CONTAINER_TREE_H

#include "container/vector.h"

#define PF_TREE_ROOT "."

typedef struct pf_node {
    bool exists, is_group;
} pf_node;

/* A container embeds this as its first member. Free or close each output after a failure too. */
typedef struct pf_tree {
    const struct pf_tree_ops *ops;
} pf_tree;

/* But for find(), each needs a path that exists. */
typedef struct pf_tree_ops {
    const char *noun; /* "file" or "store", for messages */
    void (*close)(pf_tree *tree);
    pinfeed_status (*find)(pf_tree *tree, const char *path, pf_node *node, pinfeed_error *error);
    /* Adds the names in a group, sorted, or those of the members of an array's records. Gives
     * PINFEED_END where the storage has no listings. */
    pinfeed_status (*list)(pf_tree *tree, const char *path, pf_names *names, pinfeed_error *error);
    /* The array may outlive the tree, but not the file that the tree was opened from. */
    pinfeed_status (*open_array)(pf_tree *tree, const char *path, pf_chunked_array *array,
                                 pinfeed_error *error);
    /* Loads an array with one axis into at most `limit` bytes. With a `member`, it loads that of
     * each record, and leaves the vector alone if there is no such member. */
    pinfeed_status (*load)(pf_tree *tree, const char *path, const char *member, uint64_t limit,
                           pf_vector *vector, pinfeed_error *error);
    /* Leaves the vector alone unless the attribute is there, and holds numbers or strings. */
    pinfeed_status (*load_attribute)(pf_tree *tree, const char *path, const char *name,
                                     pf_vector *vector, pinfeed_error *error);
    /* Loads the array that an attribute refers to, or else leaves the vector alone. */
    pinfeed_status (*load_referent)(pf_tree *tree, const char *path, const char *name,
                                    uint64_t limit, pf_vector *vector, pinfeed_error *error);
} pf_tree_ops;

static inline void pf_tree_close(pf_tree *tree) {
    if (tree)
        tree->ops->close(tree);
}

#endif
