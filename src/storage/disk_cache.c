/* What the cache's files hold. A checksum covers the key as well, so no file can pass for another.
 *
 * A blob's file is its checksum and then its bytes. */
#include "storage/disk_cache.h"

#include "base/error.h"
#include "base/util.h"
#include "storage/cache_folder.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_BLOB_BYTES ((uint64_t)16 << 30)

struct pf_disk_cache {
    atomic_size_t references;
    pf_cache_folder *folder;
};

pinfeed_status pf_disk_cache_open(const pinfeed_settings *settings, pf_disk_cache **out,
                                  pinfeed_error *error) {
    *out = NULL;
    if (!settings || (pinfeed_settings_given(settings, "cache_size") &&
                      !pinfeed_settings_whole(settings, "cache_size")))
        return PINFEED_OK;
    pf_cache_folder *folder;
    PF_TRY(pf_cache_folder_create(settings, &folder, error));
    if (!folder)
        return PINFEED_OK;
    if (!(*out = malloc(sizeof **out))) {
        pf_cache_folder_destroy(folder);
        return PF_NO_MEMORY(error);
    }
    **out = (pf_disk_cache){1, folder};
    return PINFEED_OK;
}

pf_disk_cache *pf_disk_cache_retain(pf_disk_cache *cache) {
    if (cache)
        atomic_fetch_add(&cache->references, 1);
    return cache;
}

void pf_disk_cache_release(pf_disk_cache *cache) {
    if (!cache || atomic_fetch_sub(&cache->references, 1) != 1)
        return;
    pf_cache_folder_destroy(cache->folder);
    free(cache);
}

uint64_t pf_disk_cache_room(pf_disk_cache *cache) {
    return cache ? pf_cache_folder_room(cache->folder) : 0;
}

static bool read_all(int descriptor, void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)PF_MAX(got, 0);
    }
    return true;
}

static bool write_all(int descriptor, const void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put == 0 || (put < 0 && errno != EINTR))
            return false;
        done += (size_t)PF_MAX(put, 0);
    }
    return true;
}

/* Never zero, which is what a hole in a file reads as. */
static uint64_t checksum(pf_cache_key key, const void *bytes, size_t size) {
    return pf_derive(pf_derive(key.words[0], key.words[1]), pf_digest(size ? bytes : "", size)) | 1;
}

/* Blobs. */

bool pf_disk_cache_get(pf_disk_cache *cache, pf_cache_key key, pf_bytes *blob) {
    uint64_t size = 0, sum;
    int descriptor = cache ? pf_cache_folder_read(cache->folder, key, PF_ENTRY_BLOB, &size) : -1;
    blob->size = 0;
    if (descriptor < 0)
        return false;
    size -= sizeof sum;
    bool found = size <= MOST_BLOB_BYTES && pf_bytes_reserve(blob, size) &&
                 read_all(descriptor, &sum, sizeof sum, 0) &&
                 read_all(descriptor, blob->data, size, sizeof sum) &&
                 sum == checksum(key, blob->data, size);
    close(descriptor);
    blob->size = found ? size : 0;
    return found;
}

typedef struct blob_to_write {
    uint64_t sum;
    const void *bytes;
    size_t size;
} blob_to_write;

static bool write_blob(int descriptor, const void *user) {
    const blob_to_write *blob = user;
    return write_all(descriptor, &blob->sum, sizeof blob->sum, 0) &&
           write_all(descriptor, blob->bytes, blob->size, sizeof blob->sum);
}

bool pf_disk_cache_put(pf_disk_cache *cache, pf_cache_key key, const void *bytes, size_t size) {
    if (!cache || size > MOST_BLOB_BYTES)
        return false;
    blob_to_write blob = {checksum(key, bytes, size), bytes, size};
    size += sizeof blob.sum;
    return pf_cache_folder_write(cache->folder, key, PF_ENTRY_BLOB, size, size, write_blob, &blob);
}

bool pf_disk_cache_claim(pf_disk_cache *cache, pf_cache_key key, pf_cache_claim *claim) {
    claim->descriptor = -1;
    return !cache || pf_cache_folder_lock(cache->folder, key, &claim->descriptor);
}

void pf_disk_cache_end_claim(pf_cache_claim *claim) {
    pf_cache_folder_unlock(claim->descriptor);
    claim->descriptor = -1;
}
