#include "formats/table/folders.h"

#include "base/json_walk.h"
#include "base/util.h"
#include "formats/file_role.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_STATE_BYTES (64 * PF_MIB)

typedef struct listing {
    pf_names tables, folders;
    bool has_state, has_info; /* from Dataset.save_to_disk() */
    bool is_dict;             /* from DatasetDict.save_to_disk(), with a folder for each split */
} listing;

typedef struct path_text {
    char text[PATH_MAX];
} path_text;

static path_text join(const char *folder, const char *name, const char *end) {
    path_text path;
    size_t length = strlen(folder);
    snprintf(path.text, sizeof path.text, "%s%s%s%s", folder,
             length && folder[length - 1] != '/' ? "/" : "", name, end);
    return path;
}

static bool has_file(pf_storage *storage, const char *folder, const char *name) {
    pinfeed_path_info info;
    return pf_storage_stat(storage, join(folder, name, "").text, &info, &(pinfeed_error){0}) ==
               PINFEED_OK &&
           info.kind == PINFEED_PATH_FILE;
}

/* Stops at anything that could be a sample, or hold some. */
static pinfeed_status note_entry(void *user, const char *name, const pinfeed_path_info *info,
                                 pinfeed_error *error) {
    listing *self = user;
    bool is_folder = info->kind == PINFEED_PATH_FOLDER;
    if (is_folder && pf_is_clutter_folder(name, strlen(name)))
        return PINFEED_OK;
    if (is_folder && self->is_dict)
        return pf_names_add(&self->folders, name, SIZE_MAX, error);
    bool is_hidden = name[0] == '.' || name[0] == '_'; /* as Spark's _SUCCESS is */
    if (!is_folder && !is_hidden && pf_has_extension(name, ".parquet.pq.arrow.arrows.feather"))
        /* `datasets` keeps the results of map() beside the data. */
        return strncmp(name, "cache-", 6) ? pf_names_add(&self->tables, name, SIZE_MAX, error)
                                          : PINFEED_OK;
    self->has_state |= !strcmp(name, "state.json");
    self->has_info |= !strcmp(name, "dataset_info.json");
    pf_file_role role = pf_role_of_file(name);
    bool is_inert = role == PF_FILE_CLUTTER || role == PF_FILE_TEXT ||
                    (role == PF_FILE_OTHER && (is_hidden || pf_has_extension(name, ".lock.crc")));
    return self->is_dict || (!is_folder && is_inert)
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "it has more than tables");
}

/* End the listing after a failure too. */
static pinfeed_status list(pf_storage *storage, const char *folder, listing *found,
                           pinfeed_error *error) {
    *found = (listing){.is_dict = has_file(storage, folder, "dataset_dict.json")};
    return pf_storage_list(storage, join(folder, "", "").text, note_entry, found, error);
}

static void end_listing(listing *found) {
    pf_names_free(&found->tables);
    pf_names_free(&found->folders);
}

/* A failure that passes must not make it a folder of images. That format reports one that lasts. */
bool pf_is_table_folder(const pf_input *input) {
    for (int attempt = 0; attempt < 2; attempt++) {
        listing found;
        pinfeed_status status = list(input->storage, input->path, &found, &(pinfeed_error){0});
        bool is_table = found.is_dict || found.tables.count || (found.has_state && found.has_info);
        end_listing(&found);
        if (status == PINFEED_OK || status == PINFEED_ERROR_UNSUPPORTED)
            return status == PINFEED_OK && is_table;
    }
    return false;
}

static pinfeed_status read_data_files(pf_json_walk *walk, pf_names *files, pinfeed_error *error) {
    for (pf_json_enter(walk, '['); pf_json_next_item(walk);)
        for (pf_json_enter(walk, '{'); pf_json_next_key(walk);) {
            const char *name = NULL;
            if (pf_json_text_is(walk, "filename"))
                name = pf_json_string(walk);
            else
                pf_json_skip(walk);
            if (name && !walk->problem)
                PF_TRY(pf_names_add(files, name, SIZE_MAX, error));
        }
    return PINFEED_OK;
}

pinfeed_status pf_read_saved_state(const char *text, size_t size, pf_names *files,
                                   pinfeed_error *error) {
    pf_json_walk walk = {text + (PF_STARTS_WITH(text, size, "\xef\xbb\xbf") ? 3 : 0),
                         .end = text + size};
    pinfeed_status status = PINFEED_OK;
    for (pf_json_enter(&walk, '{'); status == PINFEED_OK && pf_json_next_key(&walk);)
        if (pf_json_text_is(&walk, "_data_files"))
            status = read_data_files(&walk, files, error);
        else
            pf_json_skip(&walk);
    free(walk.text.data);
    if (status != PINFEED_OK || walk.lacks_memory)
        return PF_NO_MEMORY(error);
    if (walk.problem || !files->count)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is damaged (%s); save the dataset again",
                       walk.problem ? walk.problem : "it names no files");
    return PINFEED_OK;
}

static pinfeed_status add_saved(pf_storage *storage, const char *folder, pf_names *paths,
                                pinfeed_error *error) {
    path_text path = join(folder, "state.json", "");
    pf_bytes room = {0};
    pf_names files = {0};
    pf_encoded text;
    pinfeed_status status =
        pf_storage_load(storage, path.text, MOST_STATE_BYTES, &room, &text, error);
    if (status == PINFEED_OK)
        status = pf_read_saved_state(text.size ? (const char *)text.bytes : "", text.size, &files,
                                     error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", path.text);
    for (size_t i = 0; i < files.count && status == PINFEED_OK; i++)
        status =
            pf_names_add(paths, join(folder, pf_names_at(&files, i), "").text, SIZE_MAX, error);
    pf_names_free(&files);
    free(room.data);
    return status;
}

static pinfeed_status choose_split(const pf_input *input, pf_names *splits, const char **chosen,
                                   pinfeed_error *error) {
    int64_t at = splits->count == 1 ? 0 : -1;
    if (input->member)
        PF_TRY(pf_names_find(splits, input->member, &at, error));
    if (at >= 0) {
        *chosen = pf_names_at(splits, (size_t)at);
        return PINFEED_OK;
    }
    pf_error_set(error, PINFEED_ERROR_DATA, "%s has the splits ", input->path);
    pf_names_append_to_error(splits, error);
    PF_TRY(pf_names_find(splits, "train", &at, error));
    if (splits->count)
        pf_error_append(error, "; choose one, as in %s:%s", input->path,
                        pf_names_at(splits, (size_t)PF_MAX(at, 0)));
    return PINFEED_ERROR_DATA;
}

/* Where a file's name has its split: SPLIT-00000-of-00004, or a usual word. Gives its length. */
static size_t find_split(const char *name, const char **split) {
    static const char *const words[] = {"train", "test", "validation", "valid",
                                        "val",   "dev",  "eval"};
    const char *count = strstr(name, "-of-"), *end = count;
    while (end && end > name && end[-1] >= '0' && end[-1] <= '9')
        end--;
    *split = name;
    if (end && end != count && end > name && end[-1] == '-')
        return (size_t)(end - 1 - name);
    for (size_t length; **split; *split += length + ((*split)[length] != '\0')) {
        length = strcspn(*split, "-_. ");
        for (size_t i = 0; i < PF_COUNT(words); i++)
            if (length == strlen(words[i]) && !strncmp(*split, words[i], length))
                return length;
    }
    return 0;
}

/* So part-2 comes before part-10. */
static int compare_numbered(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* A name such as train-00000-of-00004 says how many there should be. */
static pinfeed_status warn_of_missing(const pf_names *paths, pf_warnings *warnings,
                                      pinfeed_error *error) {
    const char *first = pf_names_at(paths, 0), *total = strstr(strrchr(first, '/'), "-of-");
    unsigned long expected = total ? strtoul(total + strlen("-of-"), NULL, 10) : 0;
    return paths->count < expected
               ? pf_warn(warnings, error, "%s is one of %lu parts, but its folder has only %zu",
                         first, expected, paths->count)
               : PINFEED_OK;
}

static pinfeed_status add_split(const pf_input *input, const char **names, size_t count,
                                pf_names *splits, pf_names *paths, bool *is_split,
                                pinfeed_error *error) {
    const char *own, *chosen = NULL;
    int64_t at = -1;
    qsort(names, count, sizeof *names, compare_numbered);
    for (size_t i = 0, length; i < count; i++)
        if ((length = find_split(names[i], &own)))
            PF_TRY(pf_names_intern_part(splits, own, length, &(int64_t){0}, error));
    if (input->member)
        PF_TRY(pf_names_find(splits, input->member, &at, error));
    if ((*is_split = splits->count > 1 || at >= 0))
        PF_TRY(choose_split(input, splits, &chosen, error));
    for (size_t i = 0; i < count; i++) {
        size_t length = find_split(names[i], &own);
        if (!chosen || (length == strlen(chosen) && !strncmp(own, chosen, length)))
            PF_TRY(pf_names_add(paths, join(input->path, names[i], "").text, SIZE_MAX, error));
    }
    return PINFEED_OK;
}

static pinfeed_status add_listed(const pf_input *input, listing *found, pf_names *paths,
                                 bool *is_split, pinfeed_error *error) {
    if ((*is_split = found->is_dict)) {
        const char *chosen;
        PF_TRY(choose_split(input, &found->folders, &chosen, error));
        return add_saved(input->storage, join(input->path, chosen, "").text, paths, error);
    }
    if (found->has_state && found->has_info)
        return add_saved(input->storage, input->path, paths, error);
    if (!found->tables.count)
        return PF_FAIL(error, PINFEED_ERROR_IO, "%s has changed while it was opened", input->path);
    const char **names = pf_names_pointers(&found->tables);
    pf_names splits = {0};
    pinfeed_status status =
        names ? add_split(input, names, found->tables.count, &splits, paths, is_split, error)
              : PF_NO_MEMORY(error);
    pf_names_free(&splits);
    free(names);
    return status;
}

pinfeed_status pf_list_table_folder(const pf_input *input, pf_names *paths, bool *is_split,
                                    pf_warnings *warnings, pinfeed_error *error) {
    listing found;
    pinfeed_status status = list(input->storage, input->path, &found, error) == PINFEED_OK
                                ? add_listed(input, &found, paths, is_split, error)
                                : pf_cannot_open(input->path, error);
    end_listing(&found);
    return status == PINFEED_OK ? warn_of_missing(paths, warnings, error) : status;
}
