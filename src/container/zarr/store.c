#include "container/zarr/store.h"

#include "base/thread.h"
#include "base/util.h"
#include "codec/inflate.h"
#include "container/zip.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MOST_DIRECTORY_BYTES (1024 * PF_MIB)

struct pf_zarr_store {
    atomic_size_t references;
    pf_storage *storage;
    pinfeed_io io;
    pf_zip zip; /* its entries are sorted by name, each once; without a file for a folder */
    _Atomic uint64_t budget_left;
    char *root; /* what comes before a key, in a path or in a member's name */
};

static const char *const metadata_keys[] = {"zarr.json", ".zgroup", ".zarray", ".zmetadata"};

typedef struct object_path {
    char text[PATH_MAX];
} object_path;

static pinfeed_status path_of(const pf_zarr_store *store, const char *key, object_path *path,
                              pinfeed_error *error) {
    if (snprintf(path->text, sizeof path->text, "%s%s", store->root, key) < (int)sizeof path->text)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_IO, "the path of %.60s is too long", key);
}

/* A member's name lies in the directory, so of two alike the later one has the higher address. */
static int compare_entries(const void *a, const void *b) {
    const char *first = ((const pf_zip_entry *)a)->name, *second = ((const pf_zip_entry *)b)->name;
    int order = strcmp(first, second);
    return order ? order : (first > second) - (first < second);
}

/* The first member whose name does not sort before this one. */
static const pf_zip_entry *seek_entry(const pf_zip *zip, const char *name) {
    size_t low = 0;
    for (size_t high = zip->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(zip->entries[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return zip->entries + low;
}

static const pf_zip_entry *find_entry(const pf_zip *zip, const char *name) {
    const pf_zip_entry *entry = seek_entry(zip, name);
    return entry < zip->entries + zip->count && !strcmp(entry->name, name) ? entry : NULL;
}

/* Zipping a store from outside puts its folder's name before every key. */
static char *root_of_zip(const pf_zip *zip) {
    const char *folder = "";
    size_t length = 0, folders = 0;
    for (const pf_zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        const char *slash = strchr(entry->name, '/'), *name = slash ? slash + 1 : entry->name;
        size_t own = (size_t)(name - entry->name);
        for (size_t i = 0; i < PF_COUNT(metadata_keys); i++) {
            if (strcmp(name, metadata_keys[i]) != 0)
                continue;
            if (!slash)
                return strdup("");
            folders += own != length || strncmp(folder, entry->name, own) != 0;
            folder = entry->name;
            length = own;
        }
    }
    return strndup(folder, folders == 1 ? length : 0);
}

static pinfeed_status open_zip(pf_zarr_store *store, pf_file *file, pinfeed_error *error) {
    pf_zip *zip = &store->zip;
    PF_TRY(pf_zip_read_large(zip, pf_file_retain(file), MOST_DIRECTORY_BYTES, error));
    qsort(zip->entries, zip->count, sizeof *zip->entries, compare_entries);
    /* A store cannot replace a member, so it adds another of that name. */
    size_t kept = 0;
    for (size_t i = 0; i < zip->count; i++)
        if (i + 1 == zip->count || strcmp(zip->entries[i].name, zip->entries[i + 1].name) != 0)
            zip->entries[kept++] = zip->entries[i];
    zip->count = kept;
    return (store->root = root_of_zip(zip)) ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status open_folder(pf_zarr_store *store, const char *path, pinfeed_error *error) {
    /* Chunks are opened long after the store, and a relative path must outlive a chdir(). */
    char absolute[PATH_MAX];
    if (pf_storage_is_local(store->storage) && !(path = realpath(path, absolute)))
        return PF_FAIL_ERRNO(error, pf_io_status(errno), errno, "cannot open it");
    size_t length = strlen(path);
    if (!(store->root = malloc(length + 2)))
        return PF_NO_MEMORY(error);
    stpcpy(stpcpy(store->root, path), length && path[length - 1] == '/' ? "" : "/");
    return PINFEED_OK;
}

pinfeed_status pf_zarr_store_open(pf_storage *storage, const char *path, pf_file *zip,
                                  pinfeed_io io, uint64_t budget, pf_zarr_store **out,
                                  pinfeed_error *error) {
    pf_zarr_store *store = *out = malloc(sizeof *store);
    if (!store)
        return PF_NO_MEMORY(error);
    *store = (pf_zarr_store){.references = 1, .io = io, .budget_left = budget};
    if (zip)
        return open_zip(store, zip, error);
    store->storage = pf_storage_retain(storage);
    return open_folder(store, path, error);
}

pf_zarr_store *pf_zarr_store_retain(pf_zarr_store *store) {
    atomic_fetch_add(&store->references, 1);
    return store;
}

void pf_zarr_store_release(pf_zarr_store *store) {
    if (!store || atomic_fetch_sub(&store->references, 1) != 1)
        return;
    pf_zip_end(&store->zip);
    pf_file_release(store->zip.file);
    pf_storage_release(store->storage);
    free(store->root);
    free(store);
}

bool pf_zarr_store_has_root(const pf_zarr_store *store) {
    bool exists = false;
    for (size_t i = 0; i < PF_COUNT(metadata_keys) && !exists; i++)
        pf_zarr_store_has(store, metadata_keys[i], &exists, &(pinfeed_error){0});
    return exists;
}

bool pf_zarr_store_is_remote(const pf_zarr_store *store) {
    return !store->zip.file && !pf_storage_is_local(store->storage);
}

uint64_t pf_zarr_store_large_size(const pf_zarr_store *store) {
    return store->zip.file || pf_zarr_store_is_remote(store) ? 16 * PF_MIB : 256 * PF_KIB;
}

pf_hint_use pf_zarr_store_hint_use(const pf_zarr_store *store) {
    return store->zip.file ? pf_file_hint_use(store->zip.file)
                           : pf_storage_hint_use(store->storage);
}

static pinfeed_status cannot_read(const char *key, pinfeed_error *error) {
    pf_error_prefix(error, "cannot read %s", key);
    return pf_as_io_error(error);
}

/* A link that leads nowhere stands for data that was written but is not here, as when git-annex has
 * not fetched it. It may be the object's own, or one of its folders'. */
static pinfeed_status refuse_broken_link(const pf_zarr_store *store, object_path *path,
                                         pinfeed_error *error) {
    struct stat info;
    char *key = path->text + strlen(store->root);
    while (lstat(path->text, &info) != 0) {
        char *slash = strrchr(key, '/');
        if (!slash)
            return PINFEED_OK;
        *slash = '\0';
    }
    if (!S_ISLNK(info.st_mode) || stat(path->text, &info) == 0)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "%s is a link to something that is missing; fetch or restore that", key);
}

pinfeed_status pf_zarr_store_has(const pf_zarr_store *store, const char *key, bool *exists,
                                 pinfeed_error *error) {
    object_path path;
    *exists = false;
    PF_TRY(path_of(store, key, &path, error));
    if (store->zip.file) {
        *exists = find_entry(&store->zip, path.text);
        return PINFEED_OK;
    }
    pinfeed_path_info info;
    pinfeed_status status = pf_storage_stat(store->storage, path.text, &info, error);
    *exists = status == PINFEED_OK;
    if (status == PINFEED_ERROR_DATA && !pf_zarr_store_is_remote(store))
        return refuse_broken_link(store, &path, error);
    return *exists || status == PINFEED_ERROR_DATA ? PINFEED_OK : cannot_read(key, error);
}

static pinfeed_status too_large(const char *key, size_t most, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA, "%s is larger than its limit of %s", key,
                   pf_size_text(most).text);
}

static pinfeed_status load_file(const pf_zarr_store *store, const char *key, const char *path,
                                size_t most, pf_bytes *room, pf_encoded *content, uint64_t *version,
                                pinfeed_error *error) {
    pinfeed_status status =
        pf_storage_load_versioned(store->storage, path, most, room, content, version, error);
    if (status == PINFEED_OK)
        return content->whole ? PINFEED_OK : too_large(key, most, error);
    bool was_opened = content->bytes;
    pinfeed_status failure = cannot_read(key, error);
    if (status != PINFEED_ERROR_DATA || was_opened)
        return failure;
    /* The local storage says the same of a file that may not be read. */
    bool exists = false;
    pinfeed_error cause; /* asking clears the message */
    if (!pf_zarr_store_is_remote(store) &&
        pf_zarr_store_has(store, key, &exists, &cause) != PINFEED_OK)
        return pf_error_copy(error, &cause);
    return exists ? failure : PINFEED_OK;
}

static pinfeed_status load_member(const pf_zip *zip, const pf_zip_entry *entry, size_t most,
                                  pf_bytes *room, pf_encoded *content, pinfeed_error *error) {
    if (entry->size > most)
        return too_large(entry->name, most, error);
    if (!pf_bytes_reserve(room, entry->size))
        return PF_NO_MEMORY(error);
    *content = (pf_encoded){room->data, entry->size, true};
    return pf_zip_load(zip, entry, room->data, error);
}

pinfeed_status pf_zarr_store_load(const pf_zarr_store *store, const char *key, size_t most,
                                  pf_bytes *room, pf_encoded *content, pf_zarr_stamp *stamp,
                                  pinfeed_error *error) {
    object_path path;
    *content = (pf_encoded){0};
    PF_TRY(path_of(store, key, &path, error));
    if (!pf_bytes_reserve(room, 1)) /* so that an empty object does not look absent */
        return PF_NO_MEMORY(error);
    uint64_t version = 0, arrival = 0;
    const pf_zip_entry *entry;
    if (!store->zip.file) {
        arrival = pf_storage_arrival(store->storage, path.text);
        PF_TRY(load_file(store, key, path.text, most, room, content, &version, error));
    } else if ((entry = find_entry(&store->zip, path.text))) {
        PF_TRY(load_member(&store->zip, entry, most, room, content, error));
    }
    *stamp = (pf_zarr_stamp){version, arrival ? arrival : pf_now(), content->size,
                             content->bytes ? pf_crc32(0, content->bytes, content->size) : 0};
    return PINFEED_OK;
}

pinfeed_status pf_zarr_changed(const char *key, const char *how, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "%s was %s while in use; leave a store unchanged during a run", key, how);
}

/* A remote storage may open a file from what it remembers, but holds each read to that. */
static pinfeed_status compare(const pf_zarr_store *store, const pinfeed_stored_file *file,
                              pf_zarr_stamp *stamp, bool *is_same, pinfeed_error *error) {
    uint64_t known = stamp->version, version = pf_storage_version_of(store->storage, file);
    *is_same = file->size == stamp->size && (!known || version == known);
    if (!*is_same || (known && !pf_zarr_store_is_remote(store)))
        return PINFEED_OK;
    size_t size = known ? 1 : stamp->size;
    void *bytes = malloc(size);
    pinfeed_status status =
        bytes ? pf_storage_read(store->storage, file, 0, bytes, size, error) : PF_NO_MEMORY(error);
    if (status == PINFEED_OK && !known && (*is_same = pf_crc32(0, bytes, size) == stamp->crc))
        stamp->version = version;
    free(bytes);
    return status;
}

pinfeed_status pf_zarr_store_confirm(const pf_zarr_store *store, const char *key,
                                     pf_zarr_stamp *stamp, pinfeed_error *error) {
    if (store->zip.file) /* which sees its own changes */
        return PINFEED_OK;
    object_path path;
    PF_TRY(path_of(store, key, &path, error));
    pinfeed_stored_file file = {
        .path = path.text, .io = PINFEED_IO_READ, .brief = !pf_zarr_store_is_remote(store)};
    pinfeed_status status = pf_storage_open(store->storage, &file, error);
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_DATA ? pf_zarr_changed(key, "removed", error)
                                            : cannot_read(key, error);
    bool is_same;
    status = compare(store, &file, stamp, &is_same, error);
    pf_storage_close(store->storage, &file);
    if (status != PINFEED_OK)
        return cannot_read(key, error);
    return is_same ? PINFEED_OK : pf_zarr_changed(key, "changed", error);
}

void pf_zarr_store_hint_load(const pf_zarr_store *store, const char *key) {
    object_path path;
    const pf_zip_entry *entry;
    if (path_of(store, key, &path, NULL) != PINFEED_OK)
        return;
    if (!store->zip.file)
        pf_storage_hint_load(store->storage, path.text);
    else if ((entry = find_entry(&store->zip, path.text)))
        pf_zip_hint(&store->zip, entry);
}

static pinfeed_status open_member(pf_zarr_store *store, const pf_zip_entry *entry, pf_file **out,
                                  pinfeed_error *error) {
    /* Its checksum would take all of it. */
    if (entry->stored && entry->size >= pf_zarr_store_large_size(store))
        return pf_zip_open_packed(&store->zip, entry, out, error);
    uint64_t before = atomic_load(&store->budget_left), left = before;
    PF_TRY(pf_zip_extract(&store->zip, entry, &left, out, error));
    for (uint64_t taken = before - left; !atomic_compare_exchange_weak(
             &store->budget_left, &before, before - PF_MIN(before, taken));)
        ;
    return PINFEED_OK;
}

pinfeed_status pf_zarr_store_open_file(pf_zarr_store *store, const char *key, pf_file **out,
                                       pinfeed_error *error) {
    object_path path;
    *out = NULL;
    PF_TRY(path_of(store, key, &path, error));
    if (store->zip.file) {
        const pf_zip_entry *entry = find_entry(&store->zip, path.text);
        return entry ? open_member(store, entry, out, error) : PINFEED_OK;
    }
    bool exists;
    PF_TRY(pf_zarr_store_has(store, key, &exists, error));
    return exists ? pf_file_open(store->storage, path.text, store->io, out, error) : PINFEED_OK;
}

static pinfeed_status add_folder(void *names, const char *name, const pinfeed_path_info *info,
                                 pinfeed_error *error) {
    return info->kind == PINFEED_PATH_FOLDER ? pf_names_add(names, name, SIZE_MAX, error)
                                             : PINFEED_OK;
}

static pinfeed_status list_members(const pf_zip *zip, object_path *path, pf_names *names,
                                   pinfeed_error *error) {
    size_t start = strlen(path->text);
    for (const pf_zip_entry *entry = seek_entry(zip, path->text);
         entry < zip->entries + zip->count && !strncmp(entry->name, path->text, start);) {
        const char *name = entry->name + start;
        size_t length = strcspn(name, "/");
        if (!name[length] || start + length + 2 > sizeof path->text) {
            entry++;
            continue;
        }
        PF_TRY(pf_names_add(names, name, length, error));
        /* Past all that the folder holds: '0' follows '/'. */
        stpcpy(mempcpy(path->text + start, name, length), "0");
        entry = seek_entry(zip, path->text);
    }
    return PINFEED_OK;
}

pinfeed_status pf_zarr_store_list(const pf_zarr_store *store, const char *folder, pf_names *names,
                                  pinfeed_error *error) {
    object_path path;
    PF_TRY(path_of(store, folder, &path, error));
    if (store->zip.file)
        return list_members(&store->zip, &path, names, error);
    pinfeed_status status = pf_storage_list(store->storage, path.text, add_folder, names, error);
    /* A server that gives the objects may well refuse to list them, in one way or another. */
    bool is_refused = status == PINFEED_ERROR_UNSUPPORTED || status == PINFEED_ERROR_DATA ||
                      status == PINFEED_ERROR_IO;
    return is_refused && !names->count && pf_zarr_store_is_remote(store) ? PINFEED_END : status;
}
