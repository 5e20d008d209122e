/* One .h5ad file while it is being opened. The caller prefixes errors with the file and member. */
#ifndef PF_H5AD_ANNDATA_H
#define PF_H5AD_ANNDATA_H

#include "container/hdf5/tree.h"
#include "container/hdf5/vector.h"

typedef struct pf_anndata {
    pf_h5_file file;
    pf_h5_tree *tree;
    const char *group; /* of the AnnData, at which the tree's paths start; "" for the root */
    uint64_t *budget_left;
} pf_anndata;

/* Set `group`, which is borrowed, and `budget_left` first. Close it after a failure too. */
pinfeed_status pf_anndata_open(pf_anndata *file, pf_file *bytes, pinfeed_error *error);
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

/* A dataset that must be in the group. Close it after a failure too. */
pinfeed_status pf_anndata_array(pf_anndata *file, const char *group, const char *name,
                                pf_chunked_array *array, pinfeed_error *error);
/* Loads the dataset at `address`, or the `member` of its records, which is then left empty if
 * there is no such member. Free the vector after a failure too. */
pinfeed_status pf_anndata_vector(pf_anndata *file, uint64_t address, const char *member,
                                 pf_h5_vector *vector, pinfeed_error *error);
/* The same, for a dataset that must be in the group. */
pinfeed_status pf_anndata_child_vector(pf_anndata *file, const char *group, const char *name,
                                       pf_h5_vector *vector, pinfeed_error *error);

/* The names in a group, or in a table of records as the 2018 layout has in its place. */
pinfeed_status pf_anndata_children(pf_anndata *file, const char *path, pf_names *names,
                                   pinfeed_error *error);

/* Each of these leaves its output alone if the attribute is missing, or is of another kind or
 * length. */
pinfeed_status pf_anndata_attribute_strings(pf_anndata *file, const char *path, const char *name,
                                            pf_names *strings, pinfeed_error *error);
pinfeed_status pf_anndata_attribute_pair(pf_anndata *file, const char *path, const char *name,
                                         int64_t pair[2], pinfeed_error *error);
pinfeed_status pf_anndata_attribute_reference(pf_anndata *file, const char *path, const char *name,
                                              uint64_t *address, pinfeed_error *error);

#endif
