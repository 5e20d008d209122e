/* The disk cache, which keeps fetched data and indexes for later epochs, other ranks and later
 * runs.
 *
 * The options `cache_dir` and `cache_size` say which one is meant; NULL settings mean the default.
 * Both calls are safe on any thread, and while loaders of any process use the cache. */
#ifndef PINFEED_CACHE_H
#define PINFEED_CACHE_H

#include <pinfeed/core.h>
#include <pinfeed/options.h>

PINFEED_BEGIN_DECLS

typedef struct pinfeed_cache_info {
    uint32_t struct_size;
    uint32_t reserved;
    uint64_t data_bytes;  /* on the disk, of what was fetched */
    uint64_t index_bytes; /* of what was worked out from data, such as the indexes of shards */
    uint64_t limit_bytes; /* for both together */
    char folder[4096];    /* this user's own, inside `cache_dir`; it may not exist yet */
} pinfeed_cache_info;

/* Fills `info`, whose struct_size the caller has set. It creates nothing. */
PINFEED_API pinfeed_status pinfeed_cache_get_info(const pinfeed_settings *settings,
                                                  pinfeed_cache_info *info, pinfeed_error *error);
/* Deletes the cache's entries and no other file. `cleared`, unless NULL, is filled likewise with
 * what was there. */
PINFEED_API pinfeed_status pinfeed_cache_clear(const pinfeed_settings *settings,
                                               pinfeed_cache_info *cleared, pinfeed_error *error);

PINFEED_END_DECLS

#endif
