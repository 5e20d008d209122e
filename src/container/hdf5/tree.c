#include "container/hdf5/tree.h"

#include "base/util.h"
#include "container/hdf5/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HDF5_FAILED(error, what)                                                                   \
    (pf_hdf5_explain(what, error) ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_DATA)
#define DAMAGED(error) HDF5_FAILED(error, "the file's HDF5 metadata is damaged")

struct pf_h5_tree {
    hid_t file, links;
    bool met_external_link;
};

/* libhdf5 borrows the mapping as a "file image": these stop it from copying or freeing that. */

static void *image_allocate(size_t size, H5FD_file_image_op_t operation, void *image) {
    (void)size, (void)operation;
    return image;
}

static void *image_copy(void *to, const void *from, size_t size, H5FD_file_image_op_t operation,
                        void *image) {
    (void)size, (void)operation, (void)image;
    return to == from ? to : NULL;
}

static void *image_resize(void *old, size_t size, H5FD_file_image_op_t operation, void *image) {
    (void)old, (void)size, (void)operation, (void)image;
    return NULL;
}

static herr_t image_free(void *old, H5FD_file_image_op_t operation, void *image) {
    (void)old, (void)operation, (void)image;
    return 0;
}

static void *image_share(void *image) {
    return image;
}

static herr_t image_unshare(void *image) {
    (void)image;
    return 0;
}

static herr_t refuse_external_link(const char *file, const char *group, const char *other_file,
                                   const char *object, unsigned *flags, hid_t access, void *tree) {
    (void)file, (void)group, (void)other_file, (void)object, (void)flags, (void)access;
    ((pf_h5_tree *)tree)->met_external_link = true;
    return -1;
}

/* Neither way uses the default driver, so libhdf5 never shares the file with the program's own
 * handle to it, whose settings might clash with these. */
static hid_t open_file(pf_file *file, hid_t access) {
    enum { READ_ONLY = 0 }; /* the macro for this calls into the library */
    if (pf_hdf5.set_file_locking && pf_hdf5.set_file_locking(access, false, true) < 0)
        return -1;
    void *image = (void *)pf_file_data(file);
    if (!image)
        return pf_hdf5.H5Pset_fapl_stdio(access) < 0
                   ? -1
                   : pf_hdf5.H5Fopen(pf_file_path(file), READ_ONLY, access);
    H5FD_file_image_callbacks_t callbacks = {
        image_allocate, image_copy, image_resize, image_free, image_share, image_unshare, image};
    if (pf_hdf5.H5Pset_fapl_core(access, PF_MIB, false) < 0 ||
        pf_hdf5.H5Pset_file_image_callbacks(access, &callbacks) < 0 ||
        pf_hdf5.H5Pset_file_image(access, image, pf_file_size(file)) < 0)
        return -1;
    /* An image needs a name that no file has, nor any other image that is or was left open. */
    static unsigned long images;
    char name[48];
    snprintf(name, sizeof name, "/dev/null/pinfeed-%lu", images++);
    return pf_hdf5.H5Fopen(name, READ_ONLY, access);
}

pinfeed_status pf_h5_tree_open(pf_file *file, pf_h5_tree **out, pinfeed_error *error) {
    *out = NULL;
    PF_TRY(pf_hdf5_enter(error));
    pf_h5_tree *tree = calloc(1, sizeof *tree);
    if (!tree) {
        pf_hdf5_leave();
        return PF_NO_MEMORY(error);
    }
    pinfeed_status status = PINFEED_OK;
    tree->file = -1;
    tree->links = pf_hdf5.H5Pcreate(pf_hdf5.link_access);
    hid_t access = pf_hdf5.H5Pcreate(pf_hdf5.file_access);
    if (access < 0 || pf_hdf5.H5Pset_elink_cb(tree->links, refuse_external_link, tree) < 0 ||
        (tree->file = open_file(file, access)) < 0)
        status = HDF5_FAILED(error, "the file is truncated, damaged or still being written");
    if (access >= 0)
        pf_hdf5.H5Pclose(access);
    pf_hdf5_leave();
    if (status == PINFEED_OK)
        *out = tree;
    else
        pf_h5_tree_close(tree);
    return status;
}

void pf_h5_tree_close(pf_h5_tree *tree) {
    if (tree && pf_hdf5_enter(NULL) == PINFEED_OK) {
        if (tree->links >= 0)
            pf_hdf5.H5Pclose(tree->links);
        if (tree->file >= 0)
            pf_hdf5.H5Fclose(tree->file);
        pf_hdf5_leave();
    }
    free(tree);
}

/* Every step before the path's last is a group. */
static pinfeed_status find_last_step(pf_h5_tree *tree, const char *path, pf_h5_object *object,
                                     pinfeed_error *error) {
    *object = (pf_h5_object){0};
    tree->met_external_link = false;
    htri_t exists = pf_hdf5.H5Lexists(tree->file, path, tree->links);
    if (exists > 0)
        exists = pf_hdf5.H5Oexists_by_name(tree->file, path, tree->links);
    if (tree->met_external_link)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it is a link to another file; read it with anndata and write it again");
    H5G_stat_t info;
    if (exists < 0 || (exists && pf_hdf5.H5Gget_objinfo(tree->file, path, true, &info) < 0))
        return DAMAGED(error);
    if (exists)
        *object = (pf_h5_object){true, info.type == H5G_GROUP, info.objno[0]};
    return PINFEED_OK;
}

static pinfeed_status find(pf_h5_tree *tree, char *path, pf_h5_object *object,
                           pinfeed_error *error) {
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (*path)
            PF_TRY(find_last_step(tree, path, object, error));
        *slash = '/';
        if (!object->is_group || !slash[1] || slash[1] == '/') {
            *object = (pf_h5_object){0};
            return PINFEED_OK;
        }
    }
    return *path ? find_last_step(tree, path, object, error) : PINFEED_OK;
}

pinfeed_status pf_h5_find(pf_h5_tree *tree, const char *path, pf_h5_object *object,
                          pinfeed_error *error) {
    *object = (pf_h5_object){0};
    char *steps = strdup(path);
    pinfeed_status status = steps ? pf_hdf5_enter(error) : PF_NO_MEMORY(error);
    if (status == PINFEED_OK) {
        status = find(tree, steps, object, error);
        pf_hdf5_leave();
    }
    free(steps);
    return status;
}

/* A positive result ends the walk and is passed on. */
static herr_t add_link_name(hid_t group, const char *name, const H5L_info_t *info, void *names) {
    (void)group, (void)info;
    return pf_names_add(names, name, SIZE_MAX, NULL) != PINFEED_OK;
}

pinfeed_status pf_h5_list(pf_h5_tree *tree, const char *path, pf_names *names,
                          pinfeed_error *error) {
    PF_TRY(pf_hdf5_enter(error));
    herr_t result = pf_hdf5.H5Literate_by_name(tree->file, path, H5_INDEX_NAME, H5_ITER_INC, NULL,
                                               add_link_name, names, tree->links);
    pinfeed_status status = result < 0 ? DAMAGED(error) : result ? PF_NO_MEMORY(error) : PINFEED_OK;
    pf_hdf5_leave();
    return status;
}

typedef struct attribute {
    hid_t id, type;
    H5T_class_t kind;
    size_t count;
} attribute;

typedef pinfeed_status attribute_reader(const attribute *found, void *out, pinfeed_error *error);

static pinfeed_status read_attribute(pf_h5_tree *tree, const char *path, const char *name,
                                     attribute_reader *read, void *out, pinfeed_error *error) {
    PF_TRY(pf_hdf5_enter(error));
    htri_t exists = pf_hdf5.H5Aexists_by_name(tree->file, path, name, tree->links);
    pinfeed_status status = exists < 0 ? DAMAGED(error) : PINFEED_OK;
    if (exists > 0) {
        attribute found = {
            .id = pf_hdf5.H5Aopen_by_name(tree->file, path, name, H5P_DEFAULT, tree->links)};
        found.type = found.id < 0 ? -1 : pf_hdf5.H5Aget_type(found.id);
        hid_t space = found.type < 0 ? -1 : pf_hdf5.H5Aget_space(found.id);
        hssize_t count = space < 0 ? -1 : pf_hdf5.H5Sget_simple_extent_npoints(space);
        if (count < 0 || count > (hssize_t)PF_MIB) {
            status = DAMAGED(error);
        } else if (count > 0) {
            found.count = (size_t)count;
            found.kind = pf_hdf5.H5Tget_class(found.type);
            status = read(&found, out, error);
        }
        if (space >= 0)
            pf_hdf5.H5Sclose(space);
        if (found.type >= 0)
            pf_hdf5.H5Tclose(found.type);
        if (found.id >= 0)
            pf_hdf5.H5Aclose(found.id);
    }
    pf_hdf5_leave();
    return status;
}

static pinfeed_status read_strings(const attribute *found, void *strings, pinfeed_error *error) {
    if (found->kind != H5T_STRING)
        return PINFEED_OK;
    bool variable = pf_hdf5.H5Tis_variable_str(found->type) > 0;
    size_t size = variable ? sizeof(char *) : pf_hdf5.H5Tget_size(found->type);
    if (!size || size > 16 * PF_MIB / found->count)
        return DAMAGED(error);
    void *values = calloc(found->count, size);
    if (!values)
        return PF_NO_MEMORY(error);
    bool is_read = pf_hdf5.H5Aread(found->id, found->type, values) >= 0;
    pinfeed_status status = is_read ? PINFEED_OK : DAMAGED(error);
    for (size_t i = 0; is_read && i < found->count; i++) {
        char *text = variable ? ((char **)values)[i] : (char *)values + i * size;
        if (status == PINFEED_OK)
            status = pf_names_add(strings, text ? text : "", variable ? SIZE_MAX : size, error);
        if (variable)
            pf_hdf5.H5free_memory(text);
    }
    free(values);
    return status;
}

static pinfeed_status read_pair(const attribute *found, void *pair, pinfeed_error *error) {
    if ((found->kind != H5T_INTEGER && found->kind != H5T_FLOAT) || found->count != 2)
        return PINFEED_OK;
    return pf_hdf5.H5Aread(found->id, pf_hdf5.int64, pair) < 0 ? DAMAGED(error) : PINFEED_OK;
}

/* A reference to an object is its address. */
static pinfeed_status read_reference(const attribute *found, void *address, pinfeed_error *error) {
    if (found->kind != H5T_REFERENCE || found->count != 1)
        return PINFEED_OK;
    return pf_hdf5.H5Aread(found->id, pf_hdf5.object_reference, address) < 0 ? DAMAGED(error)
                                                                             : PINFEED_OK;
}

pinfeed_status pf_h5_attribute_strings(pf_h5_tree *tree, const char *path, const char *name,
                                       pf_names *strings, pinfeed_error *error) {
    return read_attribute(tree, path, name, read_strings, strings, error);
}

pinfeed_status pf_h5_attribute_pair(pf_h5_tree *tree, const char *path, const char *name,
                                    int64_t pair[2], pinfeed_error *error) {
    return read_attribute(tree, path, name, read_pair, pair, error);
}

pinfeed_status pf_h5_attribute_reference(pf_h5_tree *tree, const char *path, const char *name,
                                         uint64_t *address, pinfeed_error *error) {
    return read_attribute(tree, path, name, read_reference, address, error);
}
