#include "formats/array_tree/anndata.h"

#include "base/dtype.h"
#include "base/util.h"
#include "container/hdf5/as_tree.h"
#include "container/zarr/as_tree.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Names are read even under a very small budget, since few of them are kept. */
#define LEAST_LOAD_LIMIT (32 * PF_MIB)

pf_member_path pf_member_in(const char *group, const char *name) {
    pf_member_path path;
    if (snprintf(path.text, sizeof path.text, "%s%s%s", group, *group ? "/" : "", name) >=
        (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

const char *pf_name_in(const char *group, const char *member) {
    size_t length = strlen(group);
    return strncmp(member, group, length) == 0 && member[length] == '/' ? member + length + 1
                                                                        : NULL;
}

pinfeed_status pf_anndata_open(pf_anndata *file, const pf_tree_place *place, uint64_t *budget_left,
                               pinfeed_error *error) {
    *file = (pf_anndata){.name = place->path, .root = "", .group = "", .budget_left = budget_left};
    if (!place->is_zarr)
        return pf_h5_open_as_tree(place->file, &file->tree, error);
    pf_zarr_store *store;
    pinfeed_status status = pf_zarr_store_open(place->storage, place->path, place->file, place->io,
                                               *budget_left, &store, error);
    if (status == PINFEED_OK)
        status = pf_zarr_open_as_tree(store, &file->tree, error);
    pf_zarr_store_release(store);
    return status;
}

pinfeed_status pf_anndata_enter(pf_anndata *file, const char *root, const char *group,
                                pinfeed_error *error) {
    file->root = root;
    file->group = group;
    pf_node node = {.exists = true};
    if (*group)
        PF_TRY(pf_anndata_find(file, PF_TREE_ROOT, &node, error));
    return node.exists ? PINFEED_OK
                       : PF_FAIL(error, PINFEED_ERROR_DATA, "the %s has no %s",
                                 file->tree->ops->noun, group);
}

void pf_anndata_close(pf_anndata *file) {
    pf_tree_close(file->tree);
    file->tree = NULL;
}

pinfeed_status pf_spend(uint64_t *budget_left, uint64_t bytes, pinfeed_error *error) {
    if (bytes > *budget_left)
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "it needs %s of memory, and the memory budget leaves %s; raise "
                       "`memory_budget`",
                       pf_size_text(bytes).text, pf_size_text(*budget_left).text);
    *budget_left -= bytes;
    return PINFEED_OK;
}

static pf_member_path step_into(const char *group, const char *path) {
    if (!*path)
        return (pf_member_path){""};
    return *group && !strcmp(path, PF_TREE_ROOT) ? pf_member_in("", group)
                                                 : pf_member_in(group, path);
}

static pf_member_path in_tree(const pf_anndata *file, const char *path) {
    return step_into(file->root, step_into(file->group, path).text);
}

static uint64_t load_limit(const pf_anndata *file) {
    return PF_MAX(*file->budget_left, LEAST_LOAD_LIMIT);
}

pinfeed_status pf_anndata_find(pf_anndata *file, const char *path, pf_node *node,
                               pinfeed_error *error) {
    return file->tree->ops->find(file->tree, in_tree(file, path).text, node, error);
}

pinfeed_status pf_anndata_array(pf_anndata *file, const char *path, pf_chunked_array *array,
                                pinfeed_error *error) {
    return file->tree->ops->open_array(file->tree, in_tree(file, path).text, array, error);
}

pinfeed_status pf_anndata_vector(pf_anndata *file, const char *path, const char *member,
                                 pf_vector *vector, pinfeed_error *error) {
    return file->tree->ops->load(file->tree, in_tree(file, path).text, member, load_limit(file),
                                 vector, error);
}

static pinfeed_status require(pf_anndata *file, const char *path, pinfeed_error *error) {
    pf_node node;
    PF_TRY(pf_anndata_find(file, path, &node, error));
    return node.exists ? PINFEED_OK : PF_FAIL(error, PINFEED_ERROR_DATA, "it is missing");
}

pinfeed_status pf_anndata_child_array(pf_anndata *file, const char *group, const char *name,
                                      pf_chunked_array *array, pinfeed_error *error) {
    pf_member_path path = pf_member_in(group, name);
    pinfeed_status status = require(file, path.text, error);
    if (status == PINFEED_OK)
        status = pf_anndata_array(file, path.text, array, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", name);
    return status;
}

pinfeed_status pf_anndata_child_vector(pf_anndata *file, const char *group, const char *name,
                                       pf_vector *vector, pinfeed_error *error) {
    pf_member_path path = pf_member_in(group, name);
    pinfeed_status status = require(file, path.text, error);
    if (status == PINFEED_OK)
        status = pf_anndata_vector(file, path.text, NULL, vector, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", name);
    return status;
}

pinfeed_status pf_anndata_children(pf_anndata *file, const char *path, pf_names *names,
                                   pinfeed_error *error) {
    pf_node node;
    PF_TRY(pf_anndata_find(file, path, &node, error));
    return node.exists ? file->tree->ops->list(file->tree, in_tree(file, path).text, names, error)
                       : PINFEED_OK;
}

pinfeed_status pf_anndata_attribute(pf_anndata *file, const char *path, const char *name,
                                    pf_vector *values, pinfeed_error *error) {
    pinfeed_status status =
        file->tree->ops->load_attribute(file->tree, in_tree(file, path).text, name, values, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "attribute %s", name);
    return status;
}

pinfeed_status pf_anndata_attribute_strings(pf_anndata *file, const char *path, const char *name,
                                            pf_names *strings, pinfeed_error *error) {
    pf_vector values = {0};
    pinfeed_status status = pf_anndata_attribute(file, path, name, &values, error);
    for (size_t i = 0; status == PINFEED_OK && i < values.strings.count; i++)
        status = pf_names_add(strings, pf_names_at(&values.strings, i), SIZE_MAX, error);
    pf_vector_free(&values);
    return status;
}

pinfeed_status pf_anndata_attribute_pair(pf_anndata *file, const char *path, const char *name,
                                         int64_t pair[2], pinfeed_error *error) {
    pf_vector values = {0};
    pinfeed_status status = pf_anndata_attribute(file, path, name, &values, error);
    pinfeed_dtype dtype = values.type.dtype;
    bool is_pair =
        values.numbers && values.count == 2 && !values.type.rank && !pf_dtype_is_complex(dtype);
    for (size_t i = 0; status == PINFEED_OK && is_pair && i < 2; i++) {
        /* R writes whole numbers as reals. */
        double real = pf_load_real(values.numbers, dtype, i);
        pair[i] = pf_dtype_is_integer(dtype) ? pf_load_integer(values.numbers, dtype, i)
                  : fabs(real) < 0x1p53      ? (int64_t)real
                                             : -1;
    }
    pf_vector_free(&values);
    return status;
}

pinfeed_status pf_anndata_attribute_referent(pf_anndata *file, const char *path, const char *name,
                                             pf_vector *vector, pinfeed_error *error) {
    pinfeed_status status = file->tree->ops->load_referent(file->tree, in_tree(file, path).text,
                                                           name, load_limit(file), vector, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", name);
    return status;
}
