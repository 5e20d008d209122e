/* A folder of class folders, in the order of torchvision's ImageFolder; or a flat folder. Its
 * samples are its images, or else its .npy files, or else its sound files. */
#include "base/error.h"
#include "base/names.h"
#include "base/util.h"
#include "formats/file_role.h"
#include "formats/image_files.h"
#include "formats/listings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define NO_PARENT SIZE_MAX
enum { MANY_TEXT_FILES = 4 };

/* The kinds of sample: the MEMBER that asks for each, and its name in messages. */
static const struct {
    const char *member, *plural;
} kinds[PF_FILE_ROLES] = {[PF_FILE_IMAGE] = {"image", "images"},
                          [PF_FILE_ARRAY] = {"npy", ".npy files"},
                          [PF_FILE_SOUND] = {"audio", "sound files"}};

/* A folder that the walk has reached. */
typedef struct folder {
    char *path; /* with no slash at its end, so empty for the very top */
    size_t parent;
    pinfeed_path_info info;
    pf_bytes samples; /* names, each with its NUL */
    size_t sample_count;
} folder;

/* The root's own ancestors, the root, its class folders, and then one class's subfolders. */
typedef struct walk {
    pf_image_files *files;
    const pf_storage *storage;
    pf_listings listings;
    pf_bytes folders;
    size_t count;
    size_t listed; /* the folder whose entries are arriving */
    size_t root;
    const pf_input *input;
    pf_file_role wanted;
    bool takes_rare_images;
    bool prefers_sound;
    pf_tally others[PF_FILE_ROLES]; /* the files that are not wanted */
    pf_tally metadata;              /* the tables that Hugging Face's imagefolder reads */
    pf_tally datasets;              /* the files that could be inputs of their own */
    bool as_1_0;
    pf_warnings *warnings;
    pinfeed_error *error;
} walk;

static folder *folder_at(const walk *w, size_t index) {
    return (folder *)w->folders.data + index;
}

static void forget_from(walk *w, size_t first) {
    for (; w->count > first; w->count--) {
        free(folder_at(w, w->count - 1)->path);
        free(folder_at(w, w->count - 1)->samples.data);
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

static void note_other(walk *w, const char *name, pf_file_role role) {
    const char *path = folder_at(w, w->listed)->path + strlen(folder_at(w, w->root)->path);
    path += *path == '/';
    if (role == PF_FILE_TEXT && !strncmp(name, "metadata.", 9))
        pf_tally_add(&w->metadata, path, name);
    if (role == PF_FILE_OTHER &&
        (pf_has_extension(name, ".tar.tgz.gz.npz.safetensors.h5ad.h5.hdf5.h5mu") ||
         strstr(name, "-idx")))
        pf_tally_add(&w->datasets, path, name);
    pf_tally_add(&w->others[role], path, name);
}

static pinfeed_status visit(void *listing, const char *name, const pinfeed_path_info *info,
                            pinfeed_error *error) {
    walk *w = listing;
    folder *parent = folder_at(w, w->listed);
    if (info->kind == PINFEED_PATH_FOLDER) {
        if (pf_is_clutter_folder(name, strlen(name)) || is_ancestor(w, w->listed, info))
            return PINFEED_OK;
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", parent->path, name) >= PATH_MAX)
            return PF_FAIL(error, PINFEED_ERROR_IO, "a path in it is too long");
        return add_folder(w, path, w->listed, info);
    }
    pf_file_role role = pf_role_of_file(name);
    if (role == PF_FILE_RARE_IMAGE && w->takes_rare_images)
        role = PF_FILE_IMAGE;
    if (role != w->wanted) {
        note_other(w, name, role);
        return PINFEED_OK;
    }
    parent->sample_count++;
    return pf_bytes_append_text(&parent->samples, name, strlen(name)) ? PINFEED_OK
                                                                      : PF_NO_MEMORY(error);
}

/* Notes its images, and adds its subfolders to the walk. */
static pinfeed_status read_folder(walk *w, size_t index) {
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s/", folder_at(w, index)->path);
    w->listed = index;
    if (index == w->root)
        PF_TRY(pf_listings_fetch(&w->listings, w->storage, path, w->error));
    if (pf_listings_visit(&w->listings, w->storage, path, visit, w, w->error) == PINFEED_OK)
        return PINFEED_OK;
    pf_error_prefix(w->error, "%s: cannot list the folder", folder_at(w, index)->path);
    return pf_as_io_error(w->error);
}

static pinfeed_status add_samples(walk *w, const folder *from, pf_label label) {
    if (!from->sample_count)
        return PINFEED_OK;
    const char **names = calloc(from->sample_count, sizeof *names);
    if (!names)
        return PF_NO_MEMORY(w->error);
    const char *name = from->samples.data;
    for (size_t i = 0; i < from->sample_count; i++, name += strlen(name) + 1)
        names[i] = name;
    qsort((void *)names, from->sample_count, sizeof *names, pf_compare_strings);

    char prefix[PATH_MAX + 1];
    snprintf(prefix, sizeof prefix, "%s/", from->path);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < from->sample_count && status == PINFEED_OK; i++)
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
    pf_label label = {0};
    if (!w->input->member && !w->input->is_labelled)
        PF_TRY(pf_image_files_class(w->files, strrchr(folder_at(w, index)->path, '/') + 1, &label,
                                    w->error));
    PF_TRY(read_folder(w, index));
    for (size_t below = first; below < w->count; below++)
        PF_TRY(read_folder(w, below));
    sort_from(w, first);
    PF_TRY(add_samples(w, folder_at(w, index), label));
    for (size_t below = first; below < w->count; below++)
        PF_TRY(add_samples(w, folder_at(w, below), label));
    forget_from(w, first);
    free(folder_at(w, index)->samples.data);
    folder_at(w, index)->samples = (pf_bytes){0};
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

static pinfeed_status warn_of_samples_beside(walk *w, const folder *root) {
    pf_tally beside = {0};
    const char *name = root->samples.data, *path = w->input->path;
    for (size_t i = 0; i < root->sample_count; i++, name += strlen(name) + 1)
        pf_tally_add(&beside, "", name);
    return pf_warn(
        w->warnings, w->error,
        "%s: %s beside the class folders are left out: %zu, such as %s; move them into a "
        "class, or read all without labels with %s:%s",
        path, w->wanted == PF_FILE_ARRAY ? "arrays" : kinds[w->wanted].plural, beside.count,
        beside.example, path, kinds[w->wanted].member);
}

/* Adds the wanted files, and says whether subfolders held any. */
static pinfeed_status walk_root(walk *w, bool *has_classes) {
    int64_t before = pf_image_files_length(w->files);
    pf_image_files_take_sound(w->files, w->wanted == PF_FILE_SOUND);
    PF_TRY(add_root(w, w->input->path));
    w->root = w->count - 1;
    PF_TRY(read_folder(w, w->root));
    sort_from(w, w->root + 1);
    if (w->input->member)
        PF_TRY(add_samples(w, folder_at(w, w->root), (pf_label){0}));
    for (size_t index = w->root + 1, end = w->count; index < end; index++)
        PF_TRY(add_class(w, index));
    const folder *root = folder_at(w, w->root);
    *has_classes = !w->input->member && pf_image_files_length(w->files) > before;
    pf_image_files_set_origin(w->files,
                              root->sample_count ? PF_LABELS_UNDOUBTED : PF_LABELS_FROM_FOLDERS);
    if (w->input->member || !root->sample_count)
        return PINFEED_OK;
    /* As in torchvision, samples beside the class folders belong to no class and do not count. */
    return *has_classes ? warn_of_samples_beside(w, root) : add_samples(w, root, (pf_label){0});
}

static pinfeed_status refuse(const walk *w) {
    const char *path = w->input->path, *member = w->input->member;
    const pf_tally *other = &w->others[PF_FILE_OTHER];
    /* Each shard may have a table and a checksum beside it. */
    if (w->datasets.count && 4 * w->datasets.count >= other->count)
        other = &w->datasets;
    other = other->count ? other : &w->others[PF_FILE_TEXT];
    if (member)
        return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                       "%s: the folder holds no %s; leave out \":%s\"", path,
                       kinds[w->wanted].plural, member);
    if (w->prefers_sound)
        return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                       "%s: the folder holds no sound files; leave out `prefer_audio`", path);
    if (!other->count)
        return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                       "%s: the folder is empty of data: it has no images, and no other files but "
                       "hidden ones or notes",
                       path);
    const char *name = pf_own_name(other->example), *extension = strrchr(name, '.');
    pf_error_set(
        w->error, PINFEED_ERROR_DATA,
        "%s: a folder's samples are images, sounds or .npy files, but this one holds other files: "
        "%zu, such as %s; ",
        path, other->count, other->example);
    if (other == &w->datasets)
        pf_error_append(w->error, "%sname them as inputs, or use a pattern such as '%s/%.*s*%s'",
                        pf_has_extension(name, ".npz.safetensors.h5.hdf5")
                            ? "if each is one sample, convert them; if each holds many, "
                            : "",
                        folder_at(w, w->root)->path, (int)(name - other->example), other->example,
                        extension ? extension : "");
    else if (other == &w->others[PF_FILE_TEXT])
        pf_error_append(w->error, "if one is a list of images, name it as the input");
    else if (pf_has_extension(name, ".parquet.arrow"))
        pf_error_append(w->error, "to read those tables, use a pattern such as '%s/%.*s*%s'",
                        folder_at(w, w->root)->path, (int)(name - other->example), other->example,
                        extension);
    else if (!extension)
        pf_error_append(w->error,
                        "if they are images, give them an extension or name them in a list");
    else
        pf_error_append(w->error, "pinfeed does not read %s files, so convert them", extension);
    return PINFEED_ERROR_DATA;
}

static pinfeed_status warn_of_others(const walk *w, bool has_classes, size_t samples) {
    const char *path = w->input->path;
    const pf_tally *arrays = &w->others[PF_FILE_ARRAY], *other = &w->others[PF_FILE_OTHER];
    const pf_tally *text =
        has_classes || w->metadata.count ? &w->metadata : &w->others[PF_FILE_TEXT];
    const pf_tally *sounds = &w->others[PF_FILE_SOUND];
    if (sounds->count && !w->input->has_member_read)
        PF_TRY(pf_warn(w->warnings, w->error, PF_SOUNDS_LEFT_OUT, path, sounds->count,
                       sounds->example, path));
    if (arrays->count && !w->input->has_member_read && !w->input->is_labelled)
        PF_TRY(pf_warn(w->warnings, w->error,
                       "%s: the .npy files beside the %s are left out: %zu, such as %s; add "
                       "them with x=%s:npy",
                       path, kinds[w->wanted].plural, arrays->count, arrays->example, path));
    const pf_tally *rare = &w->others[PF_FILE_RARE_IMAGE];
    if (rare->count && w->wanted != PF_FILE_SOUND &&
        !(w->input->member && w->wanted == PF_FILE_ARRAY))
        PF_TRY(pf_warn(w->warnings, w->error, PF_RARE_IMAGES_LEFT_OUT, path, rare->count,
                       rare->example));
    if (other->count)
        PF_TRY(pf_warn(
            w->warnings, w->error,
            "%s: files that are neither images or sounds of a known kind nor .npy are left out: "
            "%zu, such as %s; convert any that are samples",
            path, other->count, other->example));
    if (w->input->member || w->input->is_labelled)
        return PINFEED_OK;
    if (text->count)
        return pf_warn(w->warnings, w->error,
                       "%s: text files that may hold labels are not read: %zu, such as %s; if one "
                       "is a list of the samples, name it as the input",
                       path, text->count, text->example);
    text = &w->others[PF_FILE_TEXT];
    if (text->count < PF_MAX(samples, MANY_TEXT_FILES))
        return PINFEED_OK;
    return pf_warn(
        w->warnings, w->error,
        "%s: the labels are the folders' names, and the text file that each sample seems "
        "to have is not read: %zu, such as %s; if the folders are no classes, read the "
        "samples alone with %s:%s",
        path, text->count, text->example, path, kinds[w->wanted].member);
}

static pinfeed_status walk_folder(walk *w) {
    int64_t before = pf_image_files_length(w->files);
    bool has_classes;
    PF_TRY(walk_root(w, &has_classes));
    size_t arrays = w->input->member || w->prefers_sound ? 0 : w->others[PF_FILE_ARRAY].count;
    size_t rare = w->wanted == PF_FILE_IMAGE ? w->others[PF_FILE_RARE_IMAGE].count : 0;
    size_t sounds = w->input->member ? 0 : w->others[PF_FILE_SOUND].count;
    if (pf_image_files_length(w->files) == before && (arrays || rare || sounds)) {
        forget_from(w, 0);
        memset(w->others, 0, sizeof w->others);
        w->metadata.count = 0;
        w->takes_rare_images = rare >= arrays;
        w->wanted = !arrays && !rare ? PF_FILE_SOUND
                    : rare >= arrays ? PF_FILE_IMAGE
                                     : PF_FILE_ARRAY;
        PF_TRY(walk_root(w, &has_classes));
    }
    size_t samples = (size_t)(pf_image_files_length(w->files) - before);
    return samples ? warn_of_others(w, has_classes, samples) : refuse(w);
}

static pinfeed_status list_folder(pf_image_files *files, const pf_input *input,
                                  pf_open_context *context, pinfeed_error *error) {
    pf_file_role wanted = PF_FILE_IMAGE;
    while (input->member && wanted < PF_FILE_ROLES &&
           !(kinds[wanted].member && !strcmp(kinds[wanted].member, input->member)))
        wanted++;
    if (wanted == PF_FILE_ROLES)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "%s: a folder has no members but \"image\", \"audio\" and \"npy\"; leave out \":%s\"",
            input->path, input->member);
    bool prefers_sound =
        !input->member && pinfeed_settings_whole(context->settings, "prefer_audio");
    walk w = {.files = files,
              .storage = input->storage,
              .input = input,
              .wanted = prefers_sound ? PF_FILE_SOUND : wanted,
              .prefers_sound = prefers_sound,
              .takes_rare_images = pinfeed_settings_whole(context->settings, "all_images"),
              .as_1_0 = pf_reads_as_1_0(context),
              .warnings = &context->warnings,
              .error = error};
    pinfeed_status status = walk_folder(&w);
    forget_from(&w, 0);
    free(w.folders.data);
    pf_listings_free(&w.listings);
    return status;
}

static bool recognises(const pf_input *input) {
    return !input->file;
}

static pinfeed_status open_folders(const pf_input *inputs, size_t count, pf_open_context *context,
                                   pinfeed_source **out, pinfeed_error *error) {
    return pf_image_files_open(list_folder, false, inputs, count, context, out, error);
}

const pf_format pf_folder_format = {.name = "folder",
                                    .recognises = recognises,
                                    .open = open_folders,
                                    .opens_many = true,
                                    .holds_images = true};
