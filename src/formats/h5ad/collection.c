#include "formats/h5ad/collection.h"

#include <stdio.h>

#define PREFIX "dataset_"

/* 0 where the storage has no listings. */
static pinfeed_status count_listed(pf_anndata *store, size_t *count, pinfeed_error *error) {
    pf_names names = {0};
    pinfeed_status status = pf_anndata_children(store, PF_TREE_ROOT, &names, error);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = pf_names_at(&names, i), *number = name + sizeof PREFIX - 1;
        *count += PF_STARTS_WITH(name, strlen(name), PREFIX) && *number &&
                  !number[strspn(number, "0123456789")];
    }
    pf_names_free(&names);
    return status == PINFEED_END ? PINFEED_OK : status;
}

static pinfeed_status list_datasets(pf_anndata *store, pf_names *datasets, pinfeed_error *error) {
    size_t listed = 0;
    PF_TRY(count_listed(store, &listed, error));
    while (!listed || datasets->count < listed) {
        char name[32];
        snprintf(name, sizeof name, PREFIX "%zu", datasets->count);
        pf_node node;
        PF_TRY(pf_anndata_find(store, name, &node, error));
        if (!node.exists && (listed || !datasets->count))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the collection has no %s; write it again, or name the datasets to "
                           "read, as in PATH/" PREFIX "*",
                           name);
        if (!node.exists)
            break;
        PF_TRY(pf_names_add(datasets, name, SIZE_MAX, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_list_collection(pf_anndata *store, pf_names *datasets, pinfeed_error *error) {
    pf_names encoding = {0};
    pinfeed_status status =
        pf_anndata_attribute_strings(store, PF_TREE_ROOT, "encoding-type", &encoding, error);
    if (status == PINFEED_OK && encoding.count &&
        !strcmp(pf_names_at(&encoding, 0), "annbatch-preshuffled"))
        status = list_datasets(store, datasets, error);
    pf_names_free(&encoding);
    return status;
}
