/* A folder of class folders, in the order of torchvision's ImageFolder; or a flat folder. */
#include "base/error.h"
#include "base/names.h"
#include "base/util.h"
#include "codec/image.h"
#include "formats/image_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define NO_PARENT SIZE_MAX

/* A folder that the walk has reached. */
typedef struct folder {
    char *path; /* with no slash at its end, so empty for the very top */
    size_t parent;
    pinfeed_path_info info;
    pf_bytes images; /* names, each with its NUL */
    size_t image_count;
} folder;

/* The root's own ancestors, the root, its class folders, and then one class's subfolders. */
typedef struct walk {
    pf_image_files *files;
    const pf_storage *storage;
    pf_bytes folders;
    size_t count;
    size_t listed; /* the folder whose entries are arriving */
    pf_warnings *warnings;
    pinfeed_error *error;
} walk;

static folder *folder_at(const walk *w, size_t index) {
    return (folder *)w->folders.data + index;
}

static void forget_from(walk *w, size_t first) {
    for (; w->count > first; w->count--) {
        free(folder_at(w, w->count - 1)->path);
        free(folder_at(w, w->count - 1)->images.data);
    }
    w->folders.size = w->count * sizeof(folder);
}

/* A link to a folder that holds it would repeat images without end. */
static bool is_ancestor(const walk *w, size_t index, const pinfeed_path_info *info) {
    for (; (info->identity[0] || info->identity[1]) && index != NO_PARENT;
         index = folder_at(w, index)->parent)
        if (!memcmp(folder_at(w, index)->info.identity, info->identity, sizeof info->identity))
            return true;
    return false;
}

static pinfeed_status add_folder(walk *w, const char *path, size_t parent,
                                 const pinfeed_path_info *info) {
    folder added = {strdup(path), parent, .info = *info};
    if (!added.path || !pf_bytes_append(&w->folders, &added, sizeof added)) {
        free(added.path);
        return PF_NO_MEMORY(w->error);
    }
    w->count++;
    return PINFEED_OK;
}

/* Left by editors, archivers and file servers. They hold copies and thumbnails, not data. */
static bool is_clutter_folder(const char *name) {
    static const char *const names[] = {"__MACOSX",   "__pycache__",  "@eaDir",
                                        "lost+found", "$RECYCLE.BIN", "System Volume Information"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    return name[0] == '.';
}

static pinfeed_status visit(void *listing, const char *name, const pinfeed_path_info *info,
                            pinfeed_error *error) {
    walk *w = listing;
    folder *parent = folder_at(w, w->listed);
    if (info->kind == PINFEED_PATH_FOLDER) {
        if (is_clutter_folder(name) || is_ancestor(w, w->listed, info))
            return PINFEED_OK;
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", parent->path, name) >= PATH_MAX)
            return PF_FAIL(error, PINFEED_ERROR_IO, "a path in it is too long");
        return add_folder(w, path, w->listed, info);
    }
    size_t length = strlen(name);
    if (!pf_has_image_extension(name, length) || !strncmp(name, "._", 2))
        return PINFEED_OK;
    parent->image_count++;
    return pf_bytes_append_text(&parent->images, name, length) ? PINFEED_OK : PF_NO_MEMORY(error);
}

/* Notes its images, and adds its subfolders to the walk. */
static pinfeed_status read_folder(walk *w, size_t index) {
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s/", folder_at(w, index)->path);
    w->listed = index;
    if (pf_storage_list(w->storage, path, visit, w, w->error) == PINFEED_OK)
        return PINFEED_OK;
    pf_error_prefix(w->error, "%s: cannot list the folder", folder_at(w, index)->path);
    return pf_as_io_error(w->error);
}

static pinfeed_status add_images(walk *w, const folder *from, pf_label label) {
    if (!from->image_count)
        return PINFEED_OK;
    const char **names = calloc(from->image_count, sizeof *names);
    if (!names)
        return PF_NO_MEMORY(w->error);
    const char *name = from->images.data;
    for (size_t i = 0; i < from->image_count; i++, name += strlen(name) + 1)
        names[i] = name;
    qsort((void *)names, from->image_count, sizeof *names, pf_compare_strings);

    char prefix[PATH_MAX + 1];
    snprintf(prefix, sizeof prefix, "%s/", from->path);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < from->image_count && status == PINFEED_OK; i++)
        status = pf_image_files_add(w->files, prefix, names[i], label, w->error);
    free((void *)names);
    return status;
}

/* This breaks the links from these folders' children. */
static void sort_from(walk *w, size_t first) {
    _Static_assert(offsetof(folder, path) == 0, "a folder sorts as its path");
    qsort(folder_at(w, first), w->count - first, sizeof(folder), pf_compare_strings);
}

static pinfeed_status add_class(walk *w, size_t index) {
    size_t first = w->count;
    pf_label label;
    PF_TRY(pf_image_files_class(w->files, strrchr(folder_at(w, index)->path, '/') + 1, &label,
                                w->error));
    PF_TRY(read_folder(w, index));
    for (size_t below = first; below < w->count; below++)
        PF_TRY(read_folder(w, below));
    sort_from(w, first);
    PF_TRY(add_images(w, folder_at(w, index), label));
    for (size_t below = first; below < w->count; below++)
        PF_TRY(add_images(w, folder_at(w, below), label));
    forget_from(w, first);
    free(folder_at(w, index)->images.data);
    folder_at(w, index)->images = (pf_bytes){0};
    return PINFEED_OK;
}

static pinfeed_status add_root(walk *w, const char *given) {
    char path[PATH_MAX];
    pinfeed_path_info root, above;
    if (pf_storage_stat(w->storage, given, &root, w->error) != PINFEED_OK)
        return pf_cannot_open(given, w->error);
    size_t length = PF_MIN((size_t)snprintf(path, sizeof path, "%s", given), sizeof path - 1);
    size_t parent = NO_PARENT;
    bool has_links = root.identity[0] || root.identity[1];
    for (size_t end = length; has_links && end + 4 <= sizeof path;
         end += 3, parent = w->count - 1) {
        memcpy(path + end, "/..", 4);
        if (pf_storage_stat(w->storage, path, &above, w->error) != PINFEED_OK ||
            is_ancestor(w, parent, &above))
            break;
        PF_TRY(add_folder(w, "", parent, &above));
    }
    size_t least = PF_MAX(pf_scheme_length(w->storage->calls, given), 1) - 1;
    while (length > least && path[length - 1] == '/')
        length--;
    path[length] = '\0';
    return add_folder(w, path, parent, &root);
}

static pinfeed_status walk_root(walk *w, const char *path) {
    int64_t before = pf_image_files_length(w->files);
    PF_TRY(add_root(w, path));
    size_t root = w->count - 1;
    PF_TRY(read_folder(w, root));
    sort_from(w, root + 1);
    for (size_t index = root + 1, end = w->count; index < end; index++)
        PF_TRY(add_class(w, index));
    /* As in torchvision, images beside the class folders belong to no class and do not count. */
    const folder *top = folder_at(w, root);
    if (pf_image_files_length(w->files) == before)
        PF_TRY(add_images(w, top, (pf_label){0}));
    else if (top->image_count)
        PF_TRY(pf_warn(w->warnings, w->error,
                       "%s: images beside the class folders are left out: %zu, such as %s; move "
                       "them into a class",
                       path, top->image_count, (const char *)top->images.data));
    if (pf_image_files_length(w->files) == before)
        return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                       "%s: the folder holds no images (.jpg, .jpeg, .png or .webp); for other "
                       "files, name them or use a pattern such as '%s/*.tar'",
                       path, folder_at(w, root)->path);
    return PINFEED_OK;
}

static pinfeed_status list_folder(pf_image_files *files, const pf_input *input,
                                  pf_open_context *context, pinfeed_error *error) {
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s: a folder has no members; leave out \":%s\"",
                       input->path, input->member);
    walk w = {
        .files = files, .storage = input->storage, .warnings = &context->warnings, .error = error};
    pinfeed_status status = walk_root(&w, input->path);
    forget_from(&w, 0);
    free(w.folders.data);
    return status;
}

static bool recognises(const pf_input *input) {
    return !input->file;
}

static pinfeed_status open_folders(const pf_input *inputs, size_t count, pf_open_context *context,
                                   pinfeed_source **out, pinfeed_error *error) {
    return pf_image_files_open(list_folder, inputs, count, context, out, error);
}

const pf_format pf_folder_format = {.name = "folder",
                                    .recognises = recognises,
                                    .open = open_folders,
                                    .opens_many = true,
                                    .holds_images = true};
