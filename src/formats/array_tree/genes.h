/* Lines up the genes of several files. Files with the same genes share one list. */
#ifndef PF_ARRAY_TREE_GENES_H
#define PF_ARRAY_TREE_GENES_H

#include "base/warnings.h"
#include "formats/array_tree/anndata.h"

typedef struct pf_gene_list {
    const char *path; /* of the first file that has it */
    uint64_t width;
    bool is_named;
    pf_names names;
    pf_names clue;   /* a chosen gene that it lacks and the column that has it; or empty */
    int32_t *places; /* after aligning: each gene's place among the kept, or -1; NULL if its own */
} pf_gene_list;

/* A zeroed one is empty. */
typedef struct pf_genes {
    const char *column; /* of var, which names them; NULL for its index. Borrowed until aligned */
    pf_gene_list *lists;
    size_t list_count;
    size_t *list_of_file;
    size_t file_count;
    /* After aligning. There are no names if the files have none. */
    pf_names kept;
    uint64_t width;
} pf_genes;

/* Adds the next file's var, or its raw/var, which must describe `width` columns. */
pinfeed_status pf_genes_add(pf_genes *genes, pf_anndata *file, bool raw, uint64_t width,
                            const pinfeed_cell_options *options, pinfeed_error *error);
/* Chooses the genes to keep. An error names its file. */
pinfeed_status pf_genes_align(pf_genes *genes, const pinfeed_cell_options *options,
                              uint64_t *budget_left, pf_warnings *warnings, pinfeed_error *error);
void pf_genes_free(pf_genes *genes);

#endif
