/* Reads a remote storage through the fetch pool and the disk cache, so that hints become requests
 * in flight, and each byte is fetched once. Safe on any thread. An error gives only the cause. */
#ifndef PF_STORAGE_FETCHER_H
#define PF_STORAGE_FETCHER_H

#include "base/error.h"
#include "storage/disk_cache.h"

#include <pinfeed/storage.h>

typedef struct pf_fetcher pf_fetcher;

/* It borrows the session and the cache. `settings` may be NULL. */
pinfeed_status pf_fetcher_create(const pinfeed_storage *calls, void *session, pf_disk_cache *cache,
                                 const pinfeed_settings *settings, pf_fetcher **out,
                                 pinfeed_error *error);
/* Its files have been closed. */
void pf_fetcher_destroy(pf_fetcher *fetcher);
/* The bytes of files that it has got from the storage so far. */
uint64_t pf_fetcher_traffic(const pf_fetcher *fetcher);

/* Tells a remote file's content from any other; 0 if its storage cannot. */
uint64_t pf_remote_version(const pinfeed_stored_file *file);

/* Files that are read in ranges. */

typedef struct pf_fetched_file pf_fetched_file;

/* It borrows the file, which is open and has no `data`. NULL when out of memory. */
pf_fetched_file *pf_fetched_file_open(pf_fetcher *fetcher, const pinfeed_stored_file *stored);
void pf_fetched_file_close(pf_fetched_file *file);
/* These take a range within the file. With `exactly`, no more is fetched, and none of it is kept.
 */
void pf_fetched_file_hint(pf_fetched_file *file, uint64_t offset, uint64_t size);
pinfeed_status pf_fetched_file_read(pf_fetched_file *file, uint64_t offset, void *bytes,
                                    size_t size, bool exactly, pinfeed_error *error);

/* Files that are loaded whole, by their paths. */

static inline pinfeed_status pf_reserve_encoded(pf_bytes *room, size_t size, pinfeed_error *error) {
    if (size > PF_MAX_ENCODED_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the file is %s, past the limit of %s",
                       pf_size_text(size).text, pf_size_text(PF_MAX_ENCODED_BYTES).text);
    return pf_bytes_reserve(room, size) ? PINFEED_OK : PF_NO_MEMORY(error);
}

void pf_fetcher_hint_load(pf_fetcher *fetcher, const char *path);
uint64_t pf_fetcher_arrival(pf_fetcher *fetcher, const char *path);
/* Gives up to `most` bytes. */
pinfeed_status pf_fetcher_load(pf_fetcher *fetcher, const char *path, size_t most, pf_bytes *room,
                               pf_encoded *content, uint64_t *version, pinfeed_error *error);

#endif
