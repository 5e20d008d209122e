#include "formats/listings.h"

#include "base/overlap.h"
#include "formats/file_role.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A folder's content is a pf_bytes, which has for each entry its info, its name and a NUL. */
static pf_bytes *content_at(const pf_listings *self, size_t at) {
    return (pf_bytes *)self->contents.data + at;
}

static pinfeed_status record(void *content, const char *name, const pinfeed_path_info *info,
                             pinfeed_error *error) {
    return pf_bytes_append(content, info, sizeof *info) &&
                   pf_bytes_append_text(content, name, strlen(name))
               ? PINFEED_OK
               : PF_NO_MEMORY(error);
}

static pinfeed_status replay(pf_bytes content, pinfeed_visit_entry *visit, void *user,
                             pinfeed_error *error) {
    pinfeed_path_info info;
    for (size_t at = 0; at < content.size;) {
        const char *name = (const char *)content.data + at + sizeof info;
        PF_TRY(visit(user, name, memcpy(&info, name - sizeof info, sizeof info), error));
        at += sizeof info + strlen(name) + 1;
    }
    return PINFEED_OK;
}

static pinfeed_status add_folder(pf_listings *self, const char *path, pinfeed_error *error) {
    return pf_bytes_append(&self->contents, &(pf_bytes){0}, sizeof(pf_bytes))
               ? pf_names_add(&self->folders, path, SIZE_MAX, error)
               : PF_NO_MEMORY(error);
}

typedef struct level {
    pf_listings *listings;
    const pf_storage *storage;
    size_t first; /* of the folders that are being listed; or the one whose entries are arriving */
} level;

static pinfeed_status list_one(void *user, size_t index, pinfeed_error *error) {
    const level *self = user;
    const char *path = pf_names_at(&self->listings->folders, index += self->first);
    if (pf_storage_list(self->storage, path, record, content_at(self->listings, index), error) ==
        PINFEED_OK)
        return PINFEED_OK;
    pf_error_prefix(error, "%.*s: cannot list the folder", (int)strlen(path) - 1, path);
    return pf_as_io_error(error);
}

static pinfeed_status descend(void *user, const char *name, const pinfeed_path_info *info,
                              pinfeed_error *error) {
    const level *self = user;
    char path[PATH_MAX];
    if (info->kind != PINFEED_PATH_FOLDER || info->identity[0] || info->identity[1] ||
        pf_is_clutter_folder(name, strlen(name)) ||
        snprintf(path, sizeof path, "%s%s/", pf_names_at(&self->listings->folders, self->first),
                 name) >= PATH_MAX)
        return PINFEED_OK;
    return add_folder(self->listings, path, error);
}

pinfeed_status pf_listings_fetch(pf_listings *self, const pf_storage *storage, const char *root,
                                 pinfeed_error *error) {
    if (pf_storage_hint_use(storage) != PF_HINTS_ALWAYS || self->folders.count)
        return PINFEED_OK;
    PF_TRY(add_folder(self, root, error));
    for (level at = {self, storage, 0}; at.first < self->folders.count;) {
        size_t end = self->folders.count;
        PF_TRY(pf_overlap(end - at.first, PF_ROUND_TRIPS_AT_ONCE, "listing", list_one, &at, error));
        for (; at.first < end; at.first++)
            PF_TRY(replay(*content_at(self, at.first), descend, &at, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_listings_visit(pf_listings *self, const pf_storage *storage, const char *folder,
                                 pinfeed_visit_entry *visit, void *user, pinfeed_error *error) {
    int64_t at = -1;
    if (self->folders.count)
        PF_TRY(pf_names_find(&self->folders, folder, &at, error));
    return at < 0 ? pf_storage_list(storage, folder, visit, user, error)
                  : replay(*content_at(self, (size_t)at), visit, user, error);
}

void pf_listings_free(pf_listings *self) {
    for (size_t at = 0; at < self->folders.count; at++)
        free(content_at(self, at)->data);
    free(self->contents.data);
    pf_names_free(&self->folders);
}
