/* The source that one or more HDF5 files or zarr stores make. */
#ifndef PF_ARRAY_TREE_CELLS_H
#define PF_ARRAY_TREE_CELLS_H

#include "container/chunked/cache.h"
#include "formats/array_tree/genes.h"
#include "formats/array_tree/matrix.h"
#include "source/source.h"

typedef struct pf_cell_field {
    char *name;
    char *member;       /* NULL for the field that numbers the files */
    pf_matrix *parts;   /* one for each file */
    pf_genes *genes;    /* borrowed; NULL unless the columns are genes */
    pf_names labels;    /* its classes, or a data frame's columns */
    const char **names; /* what the public field points to */
    bool has_classes;
    bool keeps_class_order; /* a categorical gave it; plain strings are sorted */
} pf_cell_field;

/* An input, or one dataset of a collection. It owns its strings, and retains the storage. */
typedef struct pf_cell_file {
    pf_tree_place place;
    char *name; /* for messages */
    char *root; /* see pf_anndata */
    size_t input;
} pf_cell_file;

typedef struct pf_cells {
    pinfeed_source source;
    pf_cell_file *files;
    size_t file_count;
    pf_member_path group; /* of the AnnData in each file */
    uint64_t *first_rows; /* of each file, and then the total */
    pinfeed_field *fields;
    pf_cell_field *details; /* one for each field */
    pf_genes genes, raw_genes;
    pf_packed_values packed_values;
    pf_chunk_cache *cache;
    uint64_t held_bytes; /* apart from the cache */
} pf_cells;

/* With no files or fields yet. NULL when out of memory. */
pf_cells *pf_cells_create(void);

/* `root` is "" unless the input is a collection. */
pinfeed_status pf_cells_add_file(pf_cells *cells, const pf_tree_place *place, const char *root,
                                 size_t input, pinfeed_error *error);

/* Puts the field's member before the message, unless that is all of a store. */
void pf_cells_name_field(const pf_cells *cells, const pf_cell_field *field, pinfeed_error *error);

/* Fills the public field once every file is open and the genes are aligned. */
pinfeed_status pf_cells_describe(pf_cells *cells, size_t field, pinfeed_error *error);
/* Tells the cache of one file's part of a field. */
pinfeed_status pf_cells_expect(pf_cells *cells, const pf_cell_field *field, const pf_matrix *part,
                               pinfeed_error *error);

#endif
