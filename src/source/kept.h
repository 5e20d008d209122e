/* What is slow to learn of some data is kept in the disk cache, in parts that processes share out.
 *
 * A kept blob is input like any other: whoever reads one checks all that it relies on. */
#ifndef PF_SOURCE_KEPT_H
#define PF_SOURCE_KEPT_H

#include "base/overlap.h"
#include "storage/file.h"

/* Where facts about a source's rows are kept. The key only finds them again, and may well be that
 * of other data: each fact is checked against its row before use. */
typedef struct pf_shelf {
    pf_disk_cache *cache; /* or NULL */
    pf_cache_key key;
} pf_shelf;

/* For the data from one path to another. It retains the cache. `member` may be NULL. */
pf_shelf pf_shelf_of(pf_disk_cache *cache, const char *first, const char *last, const char *member);

/* Folds in the file's version. False if it has none. */
bool pf_key_add_file(pf_cache_key *key, const pf_file *file);

/* pf_key_of() for what this release has worked out, which another might do differently. */
pf_cache_key pf_key_of_release(const char *kind);

typedef struct pf_shared_work {
    const char *task; /* for progress */
    size_t parts, width;
    void *user;
    /* The cache and the key of a part. NULL if it is not worth keeping. */
    pf_disk_cache *(*place)(void *user, size_t part, pf_cache_key *key);
    /* Finishes a part, and keeps it. Unless it `may_build`, it does so only if the cache has the
     * part, and else gives PINFEED_END. */
    pinfeed_status (*finish)(void *user, size_t part, bool may_build, pinfeed_error *error);
} pf_shared_work;

/* Finishes every part, on up to `width` threads. Those that another process is building come last,
 * and so mostly from the cache. */
pinfeed_status pf_share_work(const pf_shared_work *work, pinfeed_error *error);

/* The threads that are worth starting for work that keeps a CPU busy. */
size_t pf_usable_cpus(void);

#endif
