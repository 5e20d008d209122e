#include "storage/storage.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/util.h"
#include "storage/fetcher.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define MOST_HINTED_BYTES (16 * PF_MIB)

pinfeed_status pf_storage_connect(const pinfeed_storage *calls, const pinfeed_settings *settings,
                                  pf_storage **out, pinfeed_error *error) {
    pf_storage *storage = *out = malloc(sizeof *storage);
    if (!storage)
        return PF_NO_MEMORY(error);
    *storage = (pf_storage){calls, calls->user, 1, NULL, NULL};
    pinfeed_status status = pf_disk_cache_open(settings, &storage->disk_cache, error);
    if (status == PINFEED_OK && calls->connect)
        status = calls->connect(calls->user, settings, &storage->session, pf_cleared(error));
    if (status != PINFEED_OK) {
        pf_disk_cache_release(storage->disk_cache);
        free(storage);
        *out = NULL;
        return pf_callback_status(status, error);
    }
    if (calls->read && !calls->hint)
        status = pf_fetcher_create(calls, storage->session, storage->disk_cache, settings,
                                   &storage->fetcher, error);
    if (status != PINFEED_OK) {
        pf_storage_release(storage);
        *out = NULL;
    }
    return status;
}

pf_storage *pf_storage_retain(pf_storage *storage) {
    atomic_fetch_add(&storage->references, 1);
    return storage;
}

void pf_storage_release(pf_storage *storage) {
    if (!storage || atomic_fetch_sub(&storage->references, 1) != 1)
        return;
    pf_fetcher_destroy(storage->fetcher);
    if (storage->calls->disconnect)
        storage->calls->disconnect(storage->session);
    pf_disk_cache_release(storage->disk_cache);
    free(storage);
}

static bool is_local(const pinfeed_storage *calls) {
    return !calls->scheme;
}

bool pf_storage_is_local(const pf_storage *storage) {
    return is_local(storage->calls);
}

size_t pf_scheme_length(const pinfeed_storage *calls, const char *path) {
    if (is_local(calls))
        return 0;
    bool takes_any = !strcmp(calls->scheme, PINFEED_ANY_SCHEME);
    size_t length = takes_any ? strcspn(path, ":/=") : strlen(calls->scheme);
    bool is_own = takes_any || !strncmp(path, calls->scheme, length);
    return length && is_own && !strncmp(path + length, "://", 3) ? length + 3 : 0;
}

bool pf_storage_is_absolute(const pf_storage *storage, const char *path) {
    return is_local(storage->calls) ? *path == '/' : pf_scheme_length(storage->calls, path);
}

pinfeed_status pf_storage_stat(const pf_storage *storage, const char *path, pinfeed_path_info *info,
                               pinfeed_error *error) {
    *info = (pinfeed_path_info){0};
    PF_TRY(pf_progress_check(error));
    return pf_callback_status(storage->calls->stat(storage->session, path, info, pf_cleared(error)),
                              error);
}

typedef struct counted_listing {
    pinfeed_visit_entry *visit;
    void *listing;
} counted_listing;

static pinfeed_status count_and_visit(void *user, const char *name, const pinfeed_path_info *info,
                                      pinfeed_error *error) {
    const counted_listing *self = user;
    PF_TRY(pf_progress_count("listing", error));
    return self->visit(self->listing, name, info, error);
}

pinfeed_status pf_storage_list(const pf_storage *storage, const char *folder,
                               pinfeed_visit_entry *visit, void *listing, pinfeed_error *error) {
    if (!storage->calls->list)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s:// has no listings; name the files, as in part-{0..9}",
                       storage->calls->scheme);
    counted_listing counted = {visit, listing};
    return pf_callback_status(storage->calls->list(storage->session, folder, count_and_visit,
                                                   &counted, pf_cleared(error)),
                              error);
}

pinfeed_status pf_storage_open(const pf_storage *storage, pinfeed_stored_file *file,
                               pinfeed_error *error) {
    file->session = storage->session;
    PF_TRY(pf_progress_check(error));
    PF_TRY(pf_callback_status(storage->calls->open(file, pf_cleared(error)), error));
    if (file->data || !file->size || storage->calls->read)
        return PINFEED_OK;
    pf_storage_close(storage, file);
    return PF_FAIL(error, PINFEED_ERROR_USAGE, "its storage has no read(), and gave no `data`");
}

void pf_storage_close(const pf_storage *storage, pinfeed_stored_file *file) {
    if (storage->calls->close)
        storage->calls->close(file);
}

pinfeed_status pf_storage_read(const pf_storage *storage, const pinfeed_stored_file *file,
                               uint64_t offset, void *bytes, size_t size, pinfeed_error *error) {
    if (size == 0)
        return PINFEED_OK;
    if (file->data) {
        memcpy(bytes, (const uint8_t *)file->data + offset, size);
        return PINFEED_OK;
    }
    return pf_callback_status(storage->calls->read(file, offset, bytes, size, pf_cleared(error)),
                              error);
}

/* A local file's version holds its inode, which serves for all of its names. */
uint64_t pf_storage_version_of(const pf_storage *storage, const pinfeed_stored_file *file) {
    return is_local(storage->calls) ? file->version : pf_remote_version(file);
}

pinfeed_status pf_storage_find_version(const pf_storage *storage, const char *path,
                                       uint64_t *version, pinfeed_error *error) {
    /* A remote file's content may come with a brief open. */
    pinfeed_stored_file file = {
        .path = path, .io = PINFEED_IO_READ, .brief = is_local(storage->calls)};
    PF_TRY(pf_storage_open(storage, &file, error));
    *version = pf_storage_version_of(storage, &file);
    pf_storage_close(storage, &file);
    return PINFEED_OK;
}

pinfeed_status pf_storage_load_versioned(const pf_storage *storage, const char *path, size_t most,
                                         pf_bytes *room, pf_encoded *content, uint64_t *version,
                                         pinfeed_error *error) {
    if (storage->fetcher) {
        PF_TRY(pf_progress_check(error));
        return pf_fetcher_load(storage->fetcher, path, most, room, content, version, error);
    }
    pinfeed_stored_file file = {.path = path, .io = PINFEED_IO_READ, .brief = true};
    PF_TRY(pf_storage_open(storage, &file, error));
    *version = pf_storage_version_of(storage, &file);
    size_t size = PF_MIN(file.size, most);
    pinfeed_status status = pf_reserve_encoded(room, size, error);
    if (status == PINFEED_OK)
        status = pf_storage_read(storage, &file, 0, room->data, size, error);
    *content = (pf_encoded){room->data, size, size == file.size};
    pf_storage_close(storage, &file);
    return status;
}

void pf_storage_hint_load(const pf_storage *storage, const char *path) {
    pinfeed_stored_file file = {storage->session, path, PINFEED_IO_READ, .brief = true};
    if (storage->fetcher)
        pf_fetcher_hint_load(storage->fetcher, path);
    else if (storage->calls->hint)
        storage->calls->hint(&file, 0, MOST_HINTED_BYTES);
}

uint64_t pf_storage_arrival(const pf_storage *storage, const char *path) {
    return storage->fetcher ? pf_fetcher_arrival(storage->fetcher, path) : 0;
}

pf_hint_use pf_storage_hint_use(const pf_storage *storage) {
    return is_local(storage->calls)                   ? PF_HINTS_WHEN_COLD
           : storage->calls->hint || storage->fetcher ? PF_HINTS_ALWAYS
                                                      : PF_HINTS_NEVER;
}

uint64_t pf_disk_reads(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) ? 0 : (uint64_t)(usage.ru_inblock + usage.ru_majflt);
}
