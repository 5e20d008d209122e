/* The disk cache: bytes under keys, shared by one user's processes and kept between runs.
 *
 * Nothing here fails. What is absent, damaged or cannot be stored is a miss, and every byte that is
 * given has just passed its checksum. Safe on any thread and across fork(). Every function accepts
 * NULL for the cache, which then holds nothing. */
#ifndef PF_STORAGE_DISK_CACHE_H
#define PF_STORAGE_DISK_CACHE_H

#include "base/bytes.h"
#include "storage/cache_key.h"
#include "storage/pages.h"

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

/* The rest is for fetched data, which gives way to blobs. */

/* A whole file, with its version. Expecting one has the kernel load it, and says if it is there. */
bool pf_disk_cache_get_file(pf_disk_cache *cache, pf_cache_key key, pf_bytes *content,
                            uint64_t *version);
bool pf_disk_cache_put_file(pf_disk_cache *cache, pf_cache_key key, const void *bytes, size_t size,
                            uint64_t version);
bool pf_disk_cache_expect_file(pf_disk_cache *cache, pf_cache_key key);

/* A file of which the cache may have any pages. Each call keeps within one region of it. */
typedef struct pf_paged_file {
    pf_disk_cache *cache;
    pf_cache_key key; /* covers its version and its size */
    uint64_t size;
} pf_paged_file;

/* Which of the pages `around` seem to be there. True if all of the `wanted` among them do; the
 * kernel then begins to load those. */
bool pf_paged_file_find(const pf_paged_file *file, pf_pages around, pf_pages wanted,
                        pf_page_set *found);
/* A miss leaves anything in `bytes`. */
bool pf_paged_file_read(const pf_paged_file *file, uint64_t offset, void *bytes, size_t size);
bool pf_paged_file_write(const pf_paged_file *file, pf_pages pages, const void *bytes);

#endif
