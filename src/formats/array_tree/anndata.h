/* One HDF5 file or zarr store while it is being opened. The caller prefixes errors with its name
 * and the member. */
#ifndef PF_ARRAY_TREE_ANNDATA_H
#define PF_ARRAY_TREE_ANNDATA_H

#include "container/tree.h"

/* Where a tree lies. */
typedef struct pf_tree_place {
    pf_storage *storage;
    const char *path;
    pf_file *file; /* NULL for a folder */
    pinfeed_io io;
    bool is_zarr;
} pf_tree_place;

/* Its paths start at `root`, and there at `group`. Both are borrowed, and "" for none. A copy with
 * another group may be used, but not closed. */
typedef struct pf_anndata {
    pf_tree *tree;
    const char *name;  /* for messages; it lasts as long as the source */
    const char *root;  /* the dataset of a collection, which counts as a file of its own */
    const char *group; /* of the AnnData */
    uint64_t *budget_left;
} pf_anndata;

/* Opens it at the tree's root. Close it after a failure too. */
pinfeed_status pf_anndata_open(pf_anndata *file, const pf_tree_place *place, uint64_t *budget_left,
                               pinfeed_error *error);
/* Moves to an AnnData, which must be there. */
pinfeed_status pf_anndata_enter(pf_anndata *file, const char *root, const char *group,
                                pinfeed_error *error);
void pf_anndata_close(pf_anndata *file);

/* "group/name", or "name" in the group ""; or "" if that is too long: pf_member_in(group,
 * name).text */
typedef struct pf_member_path {
    char text[1024];
} pf_member_path;
pf_member_path pf_member_in(const char *group, const char *name);
/* What follows "group/" in a member's path, or NULL. */
const char *pf_name_in(const char *group, const char *member);

/* Takes memory that stays in use from the budget. */
pinfeed_status pf_spend(uint64_t *budget_left, uint64_t bytes, pinfeed_error *error);

/* PF_TREE_ROOT is the AnnData's own group. A path that leads nowhere is not an error. */
pinfeed_status pf_anndata_find(pf_anndata *file, const char *path, pf_node *node,
                               pinfeed_error *error);
/* These need a path that exists. Close or free the output after a failure too. */
pinfeed_status pf_anndata_array(pf_anndata *file, const char *path, pf_chunked_array *array,
                                pinfeed_error *error);
/* With a `member`, loads that of each record, or nothing if there is no such member. */
pinfeed_status pf_anndata_vector(pf_anndata *file, const char *path, const char *member,
                                 pf_vector *vector, pinfeed_error *error);
/* The same two, for an array that must be in the group. */
pinfeed_status pf_anndata_child_array(pf_anndata *file, const char *group, const char *name,
                                      pf_chunked_array *array, pinfeed_error *error);
pinfeed_status pf_anndata_child_vector(pf_anndata *file, const char *group, const char *name,
                                       pf_vector *vector, pinfeed_error *error);

/* The names in a group, or in a table of records as the 2018 layout has in its place. Gives
 * PINFEED_END where the storage has no listings. */
pinfeed_status pf_anndata_children(pf_anndata *file, const char *path, pf_names *names,
                                   pinfeed_error *error);

/* Each of these leaves its output alone if the attribute is missing, or is of another kind or
 * length. Free a vector after a failure too. */
pinfeed_status pf_anndata_attribute(pf_anndata *file, const char *path, const char *name,
                                    pf_vector *values, pinfeed_error *error);
pinfeed_status pf_anndata_attribute_strings(pf_anndata *file, const char *path, const char *name,
                                            pf_names *strings, pinfeed_error *error);
pinfeed_status pf_anndata_attribute_pair(pf_anndata *file, const char *path, const char *name,
                                         int64_t pair[2], pinfeed_error *error);
/* The array that the attribute refers to. */
pinfeed_status pf_anndata_attribute_referent(pf_anndata *file, const char *path, const char *name,
                                             pf_vector *vector, pinfeed_error *error);

#endif
