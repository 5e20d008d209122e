/* The disk cache: bytes under keys, shared by one user's processes and kept between runs.
 *
 * Nothing here fails. What is absent, damaged or cannot be stored is a miss, and every byte that is
 * given has just passed its checksum. Safe on any thread and across fork(). Every function accepts
 * NULL for the cache, which then holds nothing. */
#ifndef PF_STORAGE_DISK_CACHE_H
#define PF_STORAGE_DISK_CACHE_H

#include "base/bytes.h"
#include "storage/cache_key.h"

#include <pinfeed/options.h>

typedef struct pf_disk_cache pf_disk_cache;

/* By `cache_dir` and `cache_size`; it touches no file yet. *out is NULL if the cache is off, and
 * for NULL settings. It fails only when out of memory. */
pinfeed_status pf_disk_cache_open(const pinfeed_settings *settings, pf_disk_cache **out,
                                  pinfeed_error *error);
pf_disk_cache *pf_disk_cache_retain(pf_disk_cache *cache);
void pf_disk_cache_release(pf_disk_cache *cache);

/* The most that it may hold; 0 if it cannot be written to. It makes the folder. */
uint64_t pf_disk_cache_room(pf_disk_cache *cache);

/* Replaces the content of `blob`, whose memory is the caller's to free after a miss too. */
bool pf_disk_cache_get(pf_disk_cache *cache, pf_cache_key key, pf_bytes *blob);
/* Replaces the key's blob at one stroke. False if it was not kept. */
bool pf_disk_cache_put(pf_disk_cache *cache, pf_cache_key key, const void *bytes, size_t size);

/* Lets one thread of all the processes build a blob while the others do something else, or wait by
 * trying again. False while another holds the claim. It only saves work: where the cache is out of
 * use, everyone gets it. A claim ends with its process, if not before. */
typedef struct pf_cache_claim {
    int descriptor;
} pf_cache_claim;

bool pf_disk_cache_claim(pf_disk_cache *cache, pf_cache_key key, pf_cache_claim *claim);
void pf_disk_cache_end_claim(pf_cache_claim *claim);

#endif
