#include "formats/array_tree/genes.h"

#include "base/util.h"
#include "formats/array_tree/frame.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NOTHING_IN_COMMON                                                                          \
    "%s: it has no gene in common with the files before it; check that they all use symbols, or "  \
    "all use identifiers, or name a `gene_column` that they share"

void pf_genes_free(pf_genes *genes) {
    for (size_t i = 0; i < genes->list_count; i++) {
        pf_names_free(&genes->lists[i].names);
        pf_names_free(&genes->lists[i].clue);
        free(genes->lists[i].places);
    }
    free(genes->lists);
    free(genes->list_of_file);
    pf_names_free(&genes->kept);
}

static pinfeed_status read_list(pf_anndata *file, const char *frame, const char *column,
                                pf_gene_list *list, pinfeed_error *error) {
    list->is_named = true;
    PF_TRY(column ? pf_frame_labels(file, frame, column, &list->names, error)
                  : pf_frame_index(file, frame, &list->names, &list->is_named, error));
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
    pf_error_append(error, "; `join_vars=inner` keeps the common genes, aligned by name, and "
                           "`join_vars=outer` keeps all");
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

static pinfeed_status look_in_column(pf_anndata *file, const char *frame, const char *column,
                                     const char *gene, pf_gene_list *list, pinfeed_error *error) {
    pf_names labels = {0};
    int64_t at = -1;
    pinfeed_status status = pf_frame_labels(file, frame, column, &labels, error);
    if (status == PINFEED_OK)
        status = pf_names_find(&labels, gene, &at, error);
    pf_names_free(&labels);
    if (at < 0) /* a column that cannot be read is no clue, and no fault */
        return status == PINFEED_ERROR_DATA || status == PINFEED_ERROR_UNSUPPORTED ? PINFEED_OK
                                                                                   : status;
    PF_TRY(pf_names_add(&list->clue, gene, SIZE_MAX, error));
    return pf_names_add(&list->clue, column, SIZE_MAX, error);
}

/* People often ask for symbols where the index has identifiers, or the other way round. */
static pinfeed_status find_clue(pf_anndata *file, const char *frame, pf_gene_list *list,
                                const pinfeed_cell_options *options, pinfeed_error *error) {
    int64_t at = 0;
    const char *gene = NULL;
    for (size_t i = 0; i < options->gene_count && at >= 0; i++)
        PF_TRY(pf_names_find(&list->names, gene = options->genes[i], &at, error));
    pf_names columns = {0};
    pinfeed_status status = at < 0 ? pf_frame_columns(file, frame, &columns, error) : PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < columns.count && !list->clue.count; i++)
        status = look_in_column(file, frame, pf_names_at(&columns, i), gene, list, error);
    pf_names_free(&columns);
    return status;
}

static pinfeed_status with_clue(const pf_gene_list *list, pinfeed_error *error) {
    if (list->clue.count)
        pf_error_append(error, "; but its var column %s has %s, so give `gene_column=%s`",
                        pf_names_at(&list->clue, 1), pf_names_at(&list->clue, 0),
                        pf_names_at(&list->clue, 1));
    return PINFEED_ERROR_DATA;
}

pinfeed_status pf_genes_add(pf_genes *genes, pf_anndata *file, bool raw, uint64_t width,
                            const pinfeed_cell_options *options, pinfeed_error *error) {
    pf_node old_raw = {0};
    if (raw)
        PF_TRY(pf_anndata_find(file, "raw.var", &old_raw, error));
    const char *frame = old_raw.exists ? "raw.var" : raw ? "raw/var" : "var";
    pf_gene_list list = {.path = file->name, .width = width};
    bool must_match = options->join_vars == PINFEED_JOIN_VARS_EXACT && !options->gene_count;
    size_t known = genes->list_count;
    pinfeed_status status = read_list(file, frame, genes->column, &list, error);
    if (status == PINFEED_OK)
        status = file_list(genes, &list, must_match, error);
    if (status == PINFEED_OK && genes->list_count > known)
        status = find_clue(file, frame, &genes->lists[known], options, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", pf_member_in(file->group, raw ? "raw/var" : "var").text);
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
        return PF_FAIL(error, PINFEED_ERROR_DATA, NOTHING_IN_COMMON, list->path);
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

/* Sorted by name, as anndata.concat has them. */
static pinfeed_status keep_all(pf_genes *genes, pf_warnings *warnings, pinfeed_error *error) {
    const char *stranger = NULL;
    for (const pf_gene_list *list = genes->lists; list < genes->lists + genes->list_count; list++) {
        int64_t before = (int64_t)genes->kept.count, least = before, at;
        for (size_t i = 0; i < list->names.count; i++) {
            PF_TRY(pf_names_intern(&genes->kept, pf_names_at(&list->names, i), &at, error));
            least = PF_MIN(least, at);
        }
        if (before && least == before && !stranger)
            stranger = list->path;
    }
    if (stranger)
        PF_TRY(pf_warn(warnings, error, NOTHING_IN_COMMON, stranger));
    const char **names = pf_names_pointers(&genes->kept);
    if (!names)
        return PF_NO_MEMORY(error);
    qsort(names, genes->kept.count, sizeof *names, pf_compare_strings);
    pf_names sorted = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < genes->kept.count; i++)
        status = pf_names_add(&sorted, names[i], SIZE_MAX, error);
    free(names);
    pf_names_free(&genes->kept);
    genes->kept = sorted;
    return status;
}

/* Each has a flag for every kept gene. */
typedef struct aligning {
    bool is_outer;
    bool *in_list, *in_any;
} aligning;

static pinfeed_status refuse_name(const pf_genes *genes, const char *name, pinfeed_error *error) {
    if (!genes->column)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "two genes are named %s, so they cannot be aligned by name; call "
                       "var_names_make_unique() and write the file again",
                       name);
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s%s in the var column %s, so they cannot be aligned by name; leave "
                   "`gene_column` out, or choose other `genes`",
                   *name ? "two genes are named " : "some genes have no name", name, genes->column);
}

static pinfeed_status place_genes(pf_genes *genes, pf_gene_list *list, aligning *self,
                                  pinfeed_error *error) {
    size_t placed = 0, absent = 0;
    memset(self->in_list, 0, genes->kept.count * sizeof *self->in_list);
    for (size_t i = 0; i < list->width; i++) {
        const char *name = pf_names_at(&list->names, i);
        int64_t at;
        PF_TRY(pf_names_find(&genes->kept, name, &at, error));
        list->places[i] = (int32_t)at;
        if (at < 0)
            continue;
        if (self->in_list[at] || (genes->column && !*name))
            return refuse_name(genes, name, error);
        self->in_list[at] = self->in_any[at] = true;
        placed++;
    }
    if (placed == genes->kept.count || (self->is_outer && placed))
        return PINFEED_OK;
    while (self->in_list[absent])
        absent++;
    pf_error_set(error, PINFEED_ERROR_DATA, "it has no gene named %s%s",
                 pf_names_at(&genes->kept, absent),
                 !placed && genes->kept.count > 1 ? ", nor any of the others" : "");
    if (placed && !list->clue.count)
        pf_error_append(error, "; `join_vars=outer` gives zeros for it");
    return with_clue(list, error);
}

static pinfeed_status align_list(pf_genes *genes, pf_gene_list *list, aligning *self,
                                 uint64_t *budget_left, pinfeed_error *error) {
    if (pf_names_equal(&list->names, &genes->kept)) {
        memset(self->in_any, true, genes->kept.count * sizeof *self->in_any);
        return PINFEED_OK;
    }
    PF_TRY(pf_spend(budget_left, list->width * sizeof *list->places, error));
    list->places = calloc(list->width + 1, sizeof *list->places);
    return list->places ? place_genes(genes, list, self, error) : PF_NO_MEMORY(error);
}

static pinfeed_status align_lists(pf_genes *genes, aligning *self, uint64_t *budget_left,
                                  pf_warnings *warnings, pinfeed_error *error) {
    for (size_t i = 0; i < genes->list_count; i++) {
        pinfeed_status status = align_list(genes, &genes->lists[i], self, budget_left, error);
        pf_names_free(&genes->lists[i].names);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "%s", genes->lists[i].path);
            return status;
        }
    }
    size_t absent = 0, example = 0;
    for (size_t at = 0; at < genes->kept.count; at++)
        if (!self->in_any[at] && !absent++)
            example = at;
    if (!absent)
        return PINFEED_OK;
    return pf_warn(
        warnings, error,
        "%zu of the %zu chosen genes are in no file, such as %s; they are zero in every row",
        absent, genes->kept.count, pf_names_at(&genes->kept, example));
}

pinfeed_status pf_genes_align(pf_genes *genes, const pinfeed_cell_options *options,
                              uint64_t *budget_left, pf_warnings *warnings, pinfeed_error *error) {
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
    aligning self = {.is_outer = options->join_vars == PINFEED_JOIN_VARS_OUTER};
    PF_TRY(options->gene_count ? keep_chosen(genes, options, error)
           : self.is_outer     ? keep_all(genes, warnings, error)
                               : keep_common(genes, error));
    genes->width = genes->kept.count;
    if (!(self.in_list = calloc(2 * genes->width + 1, sizeof *self.in_list)))
        return PF_NO_MEMORY(error);
    self.in_any = self.in_list + genes->width;
    pinfeed_status status = align_lists(genes, &self, budget_left, warnings, error);
    free(self.in_list);
    return status;
}
