#include "formats/h5ad/anndata.h"

#include "base/util.h"
#include "container/hdf5/superblock.h"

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

pinfeed_status pf_anndata_open(pf_anndata *file, pf_file *bytes, pinfeed_error *error) {
    PF_TRY(pf_h5_file_open(bytes, &file->file, error));
    PF_TRY(pf_h5_tree_open(&file->file, &file->tree, error));
    if (!*file->group)
        return PINFEED_OK;
    pf_h5_object group;
    PF_TRY(pf_h5_find(file->tree, file->group, &group, error));
    if (!group.exists)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the file has no %s", file->group);
    pf_h5_tree_start_at(file->tree, group.address);
    return PINFEED_OK;
}

void pf_anndata_close(pf_anndata *file) {
    pf_h5_tree_close(file->tree);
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

static pinfeed_status find_child(pf_anndata *file, const char *group, const char *name,
                                 pf_h5_object *object, pinfeed_error *error) {
    PF_TRY(pf_h5_find(file->tree, pf_member_in(group, name).text, object, error));
    return object->exists ? PINFEED_OK : PF_FAIL(error, PINFEED_ERROR_DATA, "it is missing");
}

pinfeed_status pf_anndata_array(pf_anndata *file, const char *group, const char *name,
                                pf_chunked_array *array, pinfeed_error *error) {
    pf_h5_object object;
    pinfeed_status status = find_child(file, group, name, &object, error);
    if (status == PINFEED_OK)
        status = pf_h5_array_open(&file->file, object.address, array, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", name);
    return status;
}

pinfeed_status pf_anndata_vector(pf_anndata *file, uint64_t address, const char *member,
                                 pf_h5_vector *vector, pinfeed_error *error) {
    pf_h5_dataset dataset;
    int64_t at = 0;
    pinfeed_status status = pf_h5_dataset_open(&file->file, address, &dataset, error);
    if (status == PINFEED_OK && member)
        status = pf_names_find(&dataset.members.names, member, &at, error);
    if (status == PINFEED_OK && at >= 0)
        status =
            pf_h5_vector_load(&file->file, &dataset, member ? &dataset.members.types[at] : NULL,
                              PF_MAX(*file->budget_left, LEAST_LOAD_LIMIT), vector, error);
    pf_h5_dataset_close(&dataset);
    return status;
}

pinfeed_status pf_anndata_child_vector(pf_anndata *file, const char *group, const char *name,
                                       pf_h5_vector *vector, pinfeed_error *error) {
    pf_h5_object object;
    pinfeed_status status = find_child(file, group, name, &object, error);
    if (status == PINFEED_OK)
        status = pf_anndata_vector(file, object.address, NULL, vector, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", name);
    return status;
}

pinfeed_status pf_anndata_children(pf_anndata *file, const char *path, pf_names *names,
                                   pinfeed_error *error) {
    pf_h5_object object;
    PF_TRY(pf_h5_find(file->tree, path, &object, error));
    if (!object.exists)
        return PINFEED_OK;
    if (object.is_group)
        return pf_h5_list(file->tree, object.address, names, error);
    pf_h5_dataset table;
    pinfeed_status status = pf_h5_dataset_open(&file->file, object.address, &table, error);
    for (size_t i = 0; status == PINFEED_OK && i < table.members.names.count; i++)
        status = pf_names_add(names, pf_names_at(&table.members.names, i), SIZE_MAX, error);
    pf_h5_dataset_close(&table);
    return status;
}
