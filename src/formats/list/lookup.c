/* Ids are looked up in listings: one for each folder costs less than a stat for each extension of
 * each id, and shows when two files have one id. */
#include "formats/list/lookup.h"

#include "formats/file_role.h"

#include <stdio.h>
#include <stdlib.h>

/* Places in `endings`. */
typedef struct id_endings {
    int64_t first;
    int64_t rival; /* or -1 */
} id_endings;

typedef struct listing {
    pf_lookup *lookup;
    const char *folder;
    pf_names *subfolders;
    size_t most;
} listing;

void pf_lookup_clear(pf_lookup *lookup) {
    pf_names_free(&lookup->listed);
    pf_names_free(&lookup->ids);
    pf_names_free(&lookup->endings);
    free(lookup->endings_of.data);
    free(lookup->name.data);
}

void pf_lookup_turn_to_sound(pf_lookup *lookup) {
    pf_lookup_clear(lookup);
    size_t rest = offsetof(pf_lookup, slash_is_root);
    memset((char *)lookup + rest, 0, sizeof *lookup - rest);
    lookup->by_id = lookup->suffix;
    lookup->takes_sound = true;
}

static bool has_extension(const pf_lookup *lookup, const char *name) {
    return pf_names_a_medium(lookup->takes_sound, name, strlen(name));
}

bool pf_lookup_is_file(const pf_lookup *lookup, const char *folder, const char *name) {
    char path[PATH_MAX];
    pinfeed_path_info info;
    pinfeed_error ignored;
    bool absolute = pf_storage_is_absolute(lookup->storage, name);
    return snprintf(path, sizeof path, "%s%s", absolute ? "" : folder, name) < PATH_MAX &&
           pf_storage_stat(lookup->storage, path, &info, &ignored) == PINFEED_OK &&
           info.kind == PINFEED_PATH_FILE;
}

/* Only local files have a working folder. */
static bool is_file_from_here(const pf_lookup *lookup, const char *name) {
    return !lookup->is_fixed && !lookup->storage->calls->scheme &&
           pf_lookup_is_file(lookup, "", name);
}

static void drop_first_slash(char *path) {
    if (*path == '/')
        memmove(path, path + 1, strlen(path));
}

void pf_lookup_mend(const pf_lookup *lookup, char *path) {
    if (lookup->slash_is_root)
        drop_first_slash(path);
    char *backslash = strchr(path, '\\');
    if (!backslash || pf_lookup_is_file(lookup, lookup->folder, path))
        return;
    for (; backslash; backslash = strchr(backslash, '\\'))
        *backslash = '/';
}

void pf_lookup_choose_folder(pf_lookup *lookup, const char *cell) {
    if (!pf_lookup_is_file(lookup, lookup->folder, cell) && is_file_from_here(lookup, cell))
        lookup->folder[0] = '\0';
}

/* A missing folder has nothing in it. A failure that may pass must not look like that. */
static pinfeed_status list(const pf_lookup *lookup, const char *path, pinfeed_visit_entry *visit,
                           listing *state, pinfeed_error *error) {
    pinfeed_error cause;
    pinfeed_status status = pf_storage_list(lookup->storage, path, visit, state, &cause);
    bool is_empty = status == PINFEED_OK || status == PINFEED_ERROR_DATA ||
                    (status == PINFEED_ERROR_IO && lookup->is_tentative) ||
                    status == PINFEED_ERROR_UNSUPPORTED;
    if (is_empty)
        return PINFEED_OK;
    pf_error_prefix(&cause, "%s: cannot list the folder", *path ? path : ".");
    return pf_error_copy(error, &cause);
}

static bool is_array(const pf_lookup *lookup, int64_t ending) {
    return pf_role_of_file(pf_names_at(&lookup->endings, (size_t)ending)) == PF_FILE_ARRAY;
}

static pinfeed_status note_id(void *user, const char *name, const pinfeed_path_info *info,
                              pinfeed_error *error) {
    const listing *state = user;
    pf_lookup *lookup = state->lookup;
    char id[PATH_MAX];
    const char *dot = strrchr(name, '.');
    if (info->kind == PINFEED_PATH_FOLDER || !dot || dot == name || !has_extension(lookup, name))
        return PINFEED_OK;
    snprintf(id, sizeof id, "%s%.*s", state->folder, (int)(dot - name), name);
    int64_t at, ending, known = (int64_t)lookup->ids.count;
    PF_TRY(pf_names_intern(&lookup->endings, dot, &ending, error));
    PF_TRY(pf_names_intern(&lookup->ids, id, &at, error));
    if (at == known)
        return pf_bytes_append(&lookup->endings_of, &(id_endings){ending, -1}, sizeof(id_endings))
                   ? PINFEED_OK
                   : PF_NO_MEMORY(error);
    /* An image wins over an array, as in a folder. */
    id_endings *endings = (id_endings *)lookup->endings_of.data + at;
    if (!is_array(lookup, ending))
        *(is_array(lookup, endings->first) ? &endings->first : &endings->rival) = ending;
    return PINFEED_OK;
}

/* *found is NULL if no sample has this id. */
static pinfeed_status find_id(pf_lookup *lookup, const char *id, const id_endings **found,
                              pinfeed_error *error) {
    int64_t at, known = (int64_t)lookup->listed.count;
    PF_TRY(pf_names_intern_part(&lookup->listed, id, (size_t)(pf_own_name(id) - id), &at, error));
    if (at == known) {
        char path[PATH_MAX];
        listing state = {.lookup = lookup, .folder = pf_names_at(&lookup->listed, (size_t)at)};
        if (snprintf(path, sizeof path, "%s%s",
                     pf_storage_is_absolute(lookup->storage, id) ? "" : lookup->folder,
                     state.folder) < PATH_MAX)
            PF_TRY(list(lookup, path, note_id, &state, error));
    }
    PF_TRY(pf_names_find(&lookup->ids, id, &at, error));
    *found = at < 0 ? NULL : (const id_endings *)lookup->endings_of.data + at;
    return PINFEED_OK;
}

pinfeed_status pf_lookup_name(pf_lookup *lookup, const char *cell, const char **name,
                              pinfeed_error *error) {
    *name = cell;
    const char *ending = lookup->suffix;
    if (!lookup->by_id || (!ending && has_extension(lookup, cell)))
        return PINFEED_OK;
    if (!ending) {
        const id_endings *found;
        PF_TRY(find_id(lookup, cell, &found, error));
        /* A missing file gets the ending of the one before it, and fails when it is read. */
        lookup->last_ending = found ? (size_t)found->first : lookup->last_ending;
        ending =
            lookup->endings.count ? pf_names_at(&lookup->endings, lookup->last_ending) : ".jpg";
        if (found && found->rival >= 0)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "both %s%s and %s%s exist; choose, as with `image_suffix=%s`", cell,
                           ending, cell, pf_names_at(&lookup->endings, (size_t)found->rival),
                           ending);
    }
    lookup->name.size = 0;
    if (!pf_bytes_append(&lookup->name, cell, strlen(cell)) ||
        !pf_bytes_append_text(&lookup->name, ending, strlen(ending)))
        return PF_NO_MEMORY(error);
    *name = lookup->name.data;
    return PINFEED_OK;
}

pinfeed_status pf_lookup_judge(pf_lookup *lookup, char *cell, pf_likeness *likeness,
                               pinfeed_error *error) {
    *likeness = PF_NOT_A_PATH;
    if (!*cell)
        return PINFEED_OK;
    pf_lookup_mend(lookup, cell);
    if (lookup->by_id && !lookup->suffix) {
        const id_endings *found;
        PF_TRY(find_id(lookup, cell, &found, error));
        lookup->last_ending = found ? (size_t)found->first : lookup->last_ending;
        *likeness = found ? PF_NAMES_A_FILE : PF_NOT_A_PATH;
        return PINFEED_OK;
    }
    const char *name;
    PF_TRY(pf_lookup_name(lookup, cell, &name, error));
    bool extension = !lookup->by_id && has_extension(lookup, name);
    if (lookup->is_fixed && *name == '/' && !pf_lookup_is_file(lookup, "", name) &&
        pf_lookup_is_file(lookup, lookup->folder, name + 1)) {
        lookup->slash_is_root = true;
        name++;
    }
    if (pf_lookup_is_file(lookup, lookup->folder, name) ||
        (extension && is_file_from_here(lookup, name)))
        *likeness = PF_NAMES_A_FILE;
    else if (extension)
        *likeness = PF_LOOKS_LIKE_A_PATH;
    return PINFEED_OK;
}

static pinfeed_status note_subfolder(void *user, const char *name, const pinfeed_path_info *info,
                                     pinfeed_error *error) {
    const listing *state = user;
    char path[PATH_MAX];
    if (info->kind != PINFEED_PATH_FOLDER || state->subfolders->count >= state->most ||
        pf_is_clutter_folder(name, strlen(name)) ||
        snprintf(path, sizeof path, "%s%s/", state->folder, name) >= PATH_MAX)
        return PINFEED_OK;
    return pf_names_add(state->subfolders, path, SIZE_MAX, error);
}

pinfeed_status pf_lookup_subfolders(const pf_lookup *lookup, const char *folder, size_t most,
                                    pf_names *folders, pinfeed_error *error) {
    char copy[PATH_MAX]; /* it may be one of the names, which move */
    snprintf(copy, sizeof copy, "%s", folder);
    listing state = {.folder = copy, .subfolders = folders, .most = most};
    return folders->count < most ? list(lookup, copy, note_subfolder, &state, error) : PINFEED_OK;
}
