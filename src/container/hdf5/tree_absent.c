/* Stands in for tree.c in a build without libhdf5. No tree ever opens. */
#include "container/hdf5/tree.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static pinfeed_status absent(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "this build cannot read .h5ad files; install libhdf5-dev and build again with "
                   "-Dhdf5=enabled");
}

pinfeed_status pf_h5_tree_open(pf_file *file, pf_h5_tree **out, pinfeed_error *error) {
    return absent(error);
}

void pf_h5_tree_close(pf_h5_tree *tree) {
}

pinfeed_status pf_h5_find(pf_h5_tree *tree, const char *path, pf_h5_object *object,
                          pinfeed_error *error) {
    return absent(error);
}

pinfeed_status pf_h5_list(pf_h5_tree *tree, const char *path, pf_names *names,
                          pinfeed_error *error) {
    return absent(error);
}

pinfeed_status pf_h5_attribute_strings(pf_h5_tree *tree, const char *path, const char *name,
                                       pf_names *strings, pinfeed_error *error) {
    return absent(error);
}

pinfeed_status pf_h5_attribute_pair(pf_h5_tree *tree, const char *path, const char *name,
                                    int64_t pair[2], pinfeed_error *error) {
    return absent(error);
}

pinfeed_status pf_h5_attribute_reference(pf_h5_tree *tree, const char *path, const char *name,
                                         uint64_t *address, pinfeed_error *error) {
    return absent(error);
}
