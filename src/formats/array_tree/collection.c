#include "formats/array_tree/collection.h"

#include <stdio.h>

#define PREFIX "dataset_"

static bool is_dataset(const char *name) {
    const char *number = name + sizeof PREFIX - 1;
    return PF_STARTS_WITH(name, strlen(name), PREFIX) && *number &&
           !number[strspn(number, "0123456789")];
}

/* Where the storage has no listings, `listed` is empty, and they end at the first that is absent.
 */
static pinfeed_status add_datasets(pf_anndata *store, pf_names *listed, pf_names *datasets,
                                   pinfeed_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < listed->count; i++)
        count += is_dataset(pf_names_at(listed, i));
    while (!count || datasets->count < count) {
        char name[32];
        snprintf(name, sizeof name, PREFIX "%zu", datasets->count);
        pf_node node = {0};
        int64_t at = -1;
        PF_TRY(count ? pf_names_find(listed, name, &at, error)
                     : pf_anndata_find(store, name, &node, error));
        if (node.exists || at >= 0)
            PF_TRY(pf_names_add(datasets, name, SIZE_MAX, error));
        else if (!count && datasets->count)
            break;
        else
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the collection has no %s; write it again, or name the datasets to "
                           "read, as in PATH/" PREFIX "*",
                           name);
    }
    return PINFEED_OK;
}

static pinfeed_status list_datasets(pf_anndata *store, pf_names *datasets, pinfeed_error *error) {
    pf_names listed = {0};
    pinfeed_status status = pf_anndata_children(store, PF_TREE_ROOT, &listed, error);
    if (status == PINFEED_OK || status == PINFEED_END)
        status = add_datasets(store, &listed, datasets, error);
    pf_names_free(&listed);
    return status;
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
