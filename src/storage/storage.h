/* A storage with its session, counted by reference and safe on any thread. All of an input's paths
 * go through here, or through the pf_file that is opened from here.
 *
 * An error gives only the cause, and its status is that of <pinfeed/storage.h>. */
#ifndef PF_STORAGE_STORAGE_H
#define PF_STORAGE_STORAGE_H

#include "base/bytes.h"
#include "base/error.h"
#include "storage/disk_cache.h"

#include <pinfeed/storage.h>

#include <stdatomic.h>

typedef struct pf_storage {
    const pinfeed_storage *calls;
    void *session;
    atomic_size_t references;
    pf_disk_cache *disk_cache;  /* or NULL */
    struct pf_fetcher *fetcher; /* NULL if it is local, only maps, or takes hints itself */
} pf_storage;

pinfeed_status pf_storage_connect(const pinfeed_storage *calls, const pinfeed_settings *settings,
                                  pf_storage **out, pinfeed_error *error);
pf_storage *pf_storage_retain(pf_storage *storage);
void pf_storage_release(pf_storage *storage);

/* The length of the "SCHEME://" that begins the path, if it is this storage's; else 0. */
size_t pf_scheme_length(const pinfeed_storage *calls, const char *path);
bool pf_storage_is_local(const pf_storage *storage);
bool pf_storage_is_absolute(const pf_storage *storage, const char *path);

/* Only a sample is bad data by being absent. For anything else, that is an I/O error. */
static inline pinfeed_status pf_as_io_error(pinfeed_error *error) {
    bool stays = error->status < 0 && error->status != PINFEED_ERROR_DATA;
    return error->status = stays ? error->status : PINFEED_ERROR_IO;
}

static inline pinfeed_status pf_cannot_open(const char *path, pinfeed_error *error) {
    pf_error_prefix(error, "cannot open %s", path);
    return pf_as_io_error(error);
}

pinfeed_status pf_storage_stat(const pf_storage *storage, const char *path, pinfeed_path_info *info,
                               pinfeed_error *error);
/* `folder` is empty, or ends with a slash. */
pinfeed_status pf_storage_list(const pf_storage *storage, const char *folder,
                               pinfeed_visit_entry *visit, void *listing, pinfeed_error *error);

/* The caller has set what the library sets in `file`, but for the session. */
pinfeed_status pf_storage_open(const pf_storage *storage, pinfeed_stored_file *file,
                               pinfeed_error *error);
void pf_storage_close(const pf_storage *storage, pinfeed_stored_file *file);
pinfeed_status pf_storage_read(const pf_storage *storage, const pinfeed_stored_file *file,
                               uint64_t offset, void *bytes, size_t size, pinfeed_error *error);

/* See pf_file_version(). */
uint64_t pf_storage_version_of(const pf_storage *storage, const pinfeed_stored_file *file);

/* For files that are one sample each. Loading reads up to `most` bytes into `room`. */
pinfeed_status pf_storage_find_version(const pf_storage *storage, const char *path,
                                       uint64_t *version, pinfeed_error *error);
pinfeed_status pf_storage_load_versioned(const pf_storage *storage, const char *path, size_t most,
                                         pf_bytes *room, pf_encoded *content, uint64_t *version,
                                         pinfeed_error *error);
static inline pinfeed_status pf_storage_load(const pf_storage *storage, const char *path,
                                             size_t most, pf_bytes *room, pf_encoded *content,
                                             pinfeed_error *error) {
    uint64_t version;
    return pf_storage_load_versioned(storage, path, most, room, content, &version, error);
}
void pf_storage_hint_load(const pf_storage *storage, const char *path);
/* When the storage gave the answer that a load would now get, by pf_now(); 0 if it has yet to. */
uint64_t pf_storage_arrival(const pf_storage *storage, const char *path);

/* When hints pay. Of two values, the larger one serves both. */
typedef enum pf_hint_use {
    PF_HINTS_NEVER,
    PF_HINTS_WHEN_COLD, /* each costs a system call, so give them while pf_disk_reads() rises */
    PF_HINTS_ALWAYS
} pf_hint_use;

pf_hint_use pf_storage_hint_use(const pf_storage *storage);
/* A count that rises when the calling thread waits for a local disk, or hints make it work. */
uint64_t pf_disk_reads(void);

#endif
