/* What an HDF5 file or a zarr store holds: AnnData objects at any depth, and plain arrays. */
#ifndef PF_ARRAY_TREE_CONTENTS_H
#define PF_ARRAY_TREE_CONTENTS_H

#include "formats/array_tree/anndata.h"

/* Whether this is how an AnnData names a matrix or an annotation: X, layers/NAME and so on. */
bool pf_is_anndata_member(const char *member);

/* Splits a MEMBER into the group of an AnnData, which may be "" for the root, and a member of
 * that: "mod/rna" and "mod/rna/X" both give "mod/rna" and "X". Anything else stays whole. *inner
 * points into `member`, or is static. The file must be open at its root. */
pinfeed_status pf_split_member(pf_anndata *file, const char *member, pf_member_path *group,
                               const char **inner, pinfeed_error *error);

/* Adds what can follow "PATH:", apart from the columns of obs. */
pinfeed_status pf_list_members(pf_anndata *file, pf_names *members, pinfeed_error *error);
/* Gives the names to `visit`, if there are any. */
pinfeed_status pf_visit_contents(const char *kind, const pf_names *names,
                                 pinfeed_contents_visitor *visit, void *user, pinfeed_error *error);
/* Fails, with the reason why `member` cannot be read and with those that can. */
pinfeed_status pf_refuse_member(pf_anndata *file, const char *member, pinfeed_error *error);

#endif
