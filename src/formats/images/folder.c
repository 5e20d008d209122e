/* A folder of class folders, in the order of torchvision's ImageFolder; or a flat folder. */
#include "base/error.h"
#include "base/util.h"
#include "formats/images/file_store.h"
#include "formats/images/header.h"
#include "formats/images/images.h"
#include "formats/images/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NO_PARENT SIZE_MAX

/* A folder that the walk has reached. */
typedef struct folder {
    char *path; /* with no slash at its end */
    size_t parent;
    dev_t device;
    ino_t inode;
    pf_bytes images; /* names, each with its NUL */
    size_t image_count;
} folder;

/* The root's own ancestors, the root, its class folders, and then one class's subfolders. */
typedef struct walk {
    pf_file_store *store;
    pf_bytes folders;
    size_t count;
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
static bool is_ancestor(const walk *w, size_t index, const struct stat *status) {
    for (; index != NO_PARENT; index = folder_at(w, index)->parent)
        if (folder_at(w, index)->device == status->st_dev &&
            folder_at(w, index)->inode == status->st_ino)
            return true;
    return false;
}

static pinfeed_status add_folder(walk *w, const char *path, size_t parent,
                                 const struct stat *status) {
    folder added = {strdup(path), parent, status->st_dev, .inode = status->st_ino};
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

static pinfeed_status fail_listing(walk *w, const char *path, int code) {
    return PF_FAIL_ERRNO(w->error, pf_io_status(code), code, "%s: cannot list the folder", path);
}

static pinfeed_status visit(walk *w, size_t index, int descriptor, const struct dirent *entry) {
    const char *name = entry->d_name;
    if (entry->d_type != DT_REG) {
        struct stat status;
        bool found = fstatat(descriptor, name, &status, 0) == 0;
        if (!found && errno != ENOENT && errno != ELOOP && errno != ENOTDIR && errno != EACCES)
            return fail_listing(w, folder_at(w, index)->path, errno);
        if (found && S_ISDIR(status.st_mode)) {
            if (is_clutter_folder(name) || is_ancestor(w, index, &status))
                return PINFEED_OK;
            char path[PATH_MAX];
            if (snprintf(path, sizeof path, "%s/%s", folder_at(w, index)->path, name) >= PATH_MAX)
                return fail_listing(w, folder_at(w, index)->path, ENAMETOOLONG);
            return add_folder(w, path, index, &status);
        }
    }
    size_t length = strlen(name);
    if (!pf_has_image_extension(name, length) || !strncmp(name, "._", 2))
        return PINFEED_OK;
    folder_at(w, index)->image_count++;
    return pf_bytes_append_text(&folder_at(w, index)->images, name, length)
               ? PINFEED_OK
               : PF_NO_MEMORY(w->error);
}

/* Notes its images, and adds its subfolders to the walk. */
static pinfeed_status read_folder(walk *w, size_t index) {
    const char *path = folder_at(w, index)->path;
    DIR *stream = opendir(*path ? path : "/");
    if (!stream)
        return fail_listing(w, path, errno);
    pinfeed_status status = PINFEED_OK;
    while (status == PINFEED_OK) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) {
            status = errno ? fail_listing(w, path, errno) : PINFEED_OK;
            break;
        }
        status = visit(w, index, dirfd(stream), entry);
    }
    closedir(stream);
    return status;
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
        status = pf_file_store_add(w->store, prefix, names[i], label, w->error);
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
    PF_TRY(pf_file_store_class(w->store, strrchr(folder_at(w, index)->path, '/') + 1, &label,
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
    struct stat status;
    size_t length = strlen(given), parent = NO_PARENT;
    if (length >= sizeof path)
        return fail_listing(w, given, ENAMETOOLONG);
    memcpy(path, given, length + 1);
    for (size_t end = length; end + 4 <= sizeof path; end += 3, parent = w->count - 1) {
        memcpy(path + end, "/..", 4);
        if (stat(path, &status) || is_ancestor(w, parent, &status))
            break;
        PF_TRY(add_folder(w, "", parent, &status));
    }
    if (stat(given, &status))
        return fail_listing(w, given, errno);
    while (length && path[length - 1] == '/')
        length--;
    path[length] = '\0';
    return add_folder(w, path, parent, &status);
}

static pinfeed_status walk_root(walk *w, const char *path) {
    int64_t before = pf_file_store_length(w->store);
    PF_TRY(add_root(w, path));
    size_t root = w->count - 1;
    PF_TRY(read_folder(w, root));
    sort_from(w, root + 1);
    for (size_t index = root + 1, end = w->count; index < end; index++)
        PF_TRY(add_class(w, index));
    /* As in torchvision, images beside the class folders belong to no class and do not count. */
    if (pf_file_store_length(w->store) == before)
        PF_TRY(add_images(w, folder_at(w, root), (pf_label){0}));
    if (pf_file_store_length(w->store) == before)
        return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                       "%s: the folder holds no images (.jpg, .jpeg, .png or .webp); for other "
                       "files, name them or use a pattern such as '%s/*.tar'",
                       path, folder_at(w, root)->path);
    return PINFEED_OK;
}

static pinfeed_status list_folder(pf_file_store *store, const pf_input *input,
                                  pinfeed_error *error) {
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s: a folder has no members; leave out \":%s\"",
                       input->path, input->member);
    walk w = {.store = store, .error = error};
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
    return pf_file_store_open("folder", list_folder, inputs, count, context, out, error);
}

const pf_format pf_folder_format = {"folder", recognises, open_folders, .opens_many = true,
                                    .takes_image_options = true};
