#include "formats/h5ad/genes.h"

#include "formats/h5ad/frame.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void pf_genes_free(pf_genes *genes) {
    for (size_t i = 0; i < genes->list_count; i++) {
        pf_names_free(&genes->lists[i].names);
        free(genes->lists[i].places);
    }
    free(genes->lists);
    free(genes->list_of_file);
    pf_names_free(&genes->kept);
}

static pinfeed_status read_list(pf_anndata *file, bool raw, pf_gene_list *list,
                                pinfeed_error *error) {
    PF_TRY(pf_frame_index(file, raw ? "raw/var" : "var", &list->names, &list->is_named, error));
    if (raw && !list->is_named)
        PF_TRY(pf_frame_index(file, "raw.var", &list->names, &list->is_named, error));
    if (list->is_named && list->names.count != list->width)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it names %zu genes, but the matrix has %" PRIu64 " columns",
                       list->names.count, list->width);
    return PINFEED_OK;
}

static pinfeed_status mismatch(const pf_gene_list *first, const pf_gene_list *list,
                               pinfeed_error *error) {
    pf_error_set(error, PINFEED_ERROR_DATA, "its genes do not match those of %s: ", first->path);
    size_t at = 0;
    if (list->width != first->width) {
        pf_error_append(error, "it has %" PRIu64 ", not %" PRIu64, list->width, first->width);
    } else if (!list->is_named || !first->is_named) {
        pf_error_append(error, "only one of the two names them");
    } else {
        while (strcmp(pf_names_at(&list->names, at), pf_names_at(&first->names, at)) == 0)
            at++;
        pf_error_append(error, "gene %zu is %s, not %s", at, pf_names_at(&list->names, at),
                        pf_names_at(&first->names, at));
    }
    pf_error_append(error, "; `join_vars=inner` keeps the common genes, aligned by name");
    return PINFEED_ERROR_DATA;
}

/* Takes the list's names if it is new. */
static pinfeed_status file_list(pf_genes *genes, pf_gene_list *list, bool must_match,
                                pinfeed_error *error) {
    size_t at = 0;
    while (at < genes->list_count && (genes->lists[at].width != list->width ||
                                      !pf_names_equal(&genes->lists[at].names, &list->names)))
        at++;
    if (at && must_match)
        return mismatch(&genes->lists[0], list, error);
    size_t *numbers = realloc(genes->list_of_file, (genes->file_count + 1) * sizeof *numbers);
    if (!numbers)
        return PF_NO_MEMORY(error);
    genes->list_of_file = numbers;
    numbers[genes->file_count++] = at;
    if (at < genes->list_count)
        return PINFEED_OK;
    pf_gene_list *lists = realloc(genes->lists, (at + 1) * sizeof *lists);
    if (!lists)
        return PF_NO_MEMORY(error);
    genes->lists = lists;
    lists[genes->list_count++] = *list;
    list->names = (pf_names){0};
    return PINFEED_OK;
}

pinfeed_status pf_genes_add(pf_genes *genes, pf_anndata *file, bool raw, uint64_t width,
                            const pinfeed_cell_options *options, pinfeed_error *error) {
    pf_gene_list list = {.path = pf_file_path(file->file.bytes), .width = width};
    bool must_match = options->join_vars == PINFEED_JOIN_VARS_EXACT && !options->gene_count;
    pinfeed_status status = read_list(file, raw, &list, error);
    if (status == PINFEED_OK)
        status = file_list(genes, &list, must_match, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, raw ? "raw/var" : "var");
    pf_names_free(&list.names);
    return status;
}

static pinfeed_status keep_chosen(pf_genes *genes, const pinfeed_cell_options *options,
                                  pinfeed_error *error) {
    for (size_t i = 0; i < options->gene_count; i++) {
        int64_t at;
        PF_TRY(pf_names_intern(&genes->kept, options->genes[i], &at, error));
        if ((size_t)at != i)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the gene %s is chosen twice",
                           options->genes[i]);
    }
    return PINFEED_OK;
}

/* Drops the kept genes that the list lacks. */
static pinfeed_status intersect(pf_genes *genes, const pf_gene_list *list, pinfeed_error *error) {
    pf_names common = {0};
    bool *present = calloc(genes->kept.count + 1, sizeof *present);
    pinfeed_status status = present ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; status == PINFEED_OK && i < list->names.count; i++) {
        int64_t at;
        status = pf_names_find(&genes->kept, pf_names_at(&list->names, i), &at, error);
        if (status == PINFEED_OK && at >= 0)
            present[at] = true;
    }
    for (size_t i = 0; status == PINFEED_OK && i < genes->kept.count; i++)
        if (present[i])
            status = pf_names_add(&common, pf_names_at(&genes->kept, i), SIZE_MAX, error);
    free(present);
    pf_names_free(&genes->kept);
    genes->kept = common;
    if (status == PINFEED_OK && !common.count)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: it has no gene in common with the files before it; check that they all "
                       "use symbols, or all use identifiers",
                       list->path);
    return status;
}

/* In the first file's order, as anndata.concat has them. */
static pinfeed_status keep_common(pf_genes *genes, pinfeed_error *error) {
    const pf_names *first = &genes->lists[0].names;
    for (size_t i = 0; i < first->count; i++) {
        int64_t at;
        PF_TRY(pf_names_intern(&genes->kept, pf_names_at(first, i), &at, error));
    }
    for (size_t i = 1; i < genes->list_count; i++)
        PF_TRY(intersect(genes, &genes->lists[i], error));
    return PINFEED_OK;
}

static pinfeed_status place_genes(pf_genes *genes, pf_gene_list *list, bool *placed,
                                  pinfeed_error *error) {
    for (size_t i = 0; i < list->width; i++) {
        const char *name = pf_names_at(&list->names, i);
        int64_t at;
        PF_TRY(pf_names_find(&genes->kept, name, &at, error));
        list->places[i] = (int32_t)at;
        if (at >= 0 && placed[at])
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "two genes are named %s, so they cannot be aligned by name; call "
                           "var_names_make_unique() and write the file again",
                           name);
        if (at >= 0)
            placed[at] = true;
    }
    for (size_t at = 0; at < genes->kept.count; at++)
        if (!placed[at])
            return PF_FAIL(error, PINFEED_ERROR_DATA, "it has no gene named %s",
                           pf_names_at(&genes->kept, at));
    return PINFEED_OK;
}

static pinfeed_status align_list(pf_genes *genes, pf_gene_list *list, uint64_t *budget_left,
                                 pinfeed_error *error) {
    if (pf_names_equal(&list->names, &genes->kept))
        return PINFEED_OK;
    PF_TRY(pf_spend(budget_left, list->width * sizeof *list->places, error));
    list->places = calloc(list->width + 1, sizeof *list->places);
    bool *placed = calloc(genes->kept.count + 1, sizeof *placed);
    pinfeed_status status =
        list->places && placed ? place_genes(genes, list, placed, error) : PF_NO_MEMORY(error);
    free(placed);
    return status;
}

pinfeed_status pf_genes_align(pf_genes *genes, const pinfeed_cell_options *options,
                              uint64_t *budget_left, pinfeed_error *error) {
    if (genes->list_count == 1 && !options->gene_count) {
        genes->width = genes->lists[0].width;
        genes->kept = genes->lists[0].names;
        genes->lists[0].names = (pf_names){0};
        return PINFEED_OK;
    }
    for (size_t i = 0; i < genes->list_count; i++)
        if (!genes->lists[i].is_named || genes->lists[i].width > INT32_MAX)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s: it has no gene names to choose from or to align by",
                           genes->lists[i].path);
    PF_TRY(options->gene_count ? keep_chosen(genes, options, error) : keep_common(genes, error));
    genes->width = genes->kept.count;
    for (size_t i = 0; i < genes->list_count; i++) {
        pinfeed_status status = align_list(genes, &genes->lists[i], budget_left, error);
        pf_names_free(&genes->lists[i].names);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "%s", genes->lists[i].path);
            return status;
        }
    }
    return PINFEED_OK;
}
