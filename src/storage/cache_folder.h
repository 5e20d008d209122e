/* The disk cache's folder: whose it is, what its files are called, and how much they may take.
 *
 * It knows nothing of what the files hold. Safe on any thread and across fork(). */
#ifndef PF_STORAGE_CACHE_FOLDER_H
#define PF_STORAGE_CACHE_FOLDER_H

#include "storage/cache_key.h"

#include <pinfeed/options.h>

typedef struct pf_cache_folder pf_cache_folder;

/* Each value is the last letter of its files' names. */
typedef enum pf_entry_kind {
    PF_ENTRY_BLOB = 'b',
    PF_ENTRY_DATA = 'f', /* that was fetched */
    PF_ENTRY_DRAFT = 'd' /* a blob that is being written */
} pf_entry_kind;

/* *out is NULL if the settings and the environment name no folder. It touches no file yet. */
pinfeed_status pf_cache_folder_create(const pinfeed_settings *settings, pf_cache_folder **out,
                                      pinfeed_error *error);
void pf_cache_folder_destroy(pf_cache_folder *folder);

/* A descriptor to read, or -1. The entry now counts as used. */
int pf_cache_folder_read(pf_cache_folder *folder, pf_cache_key key, pf_entry_kind kind,
                         uint64_t *size);

/* The limit; 0 if the folder cannot be written to. */
uint64_t pf_cache_folder_room(pf_cache_folder *folder);

/* Writes to a descriptor; false if that failed. */
typedef bool pf_entry_writer(int descriptor, const void *user);

/* Finds room for `bytes` more, and has them written to an entry that will end by `end`. A blob
 * replaces the old one, and may push anything out. Data is written into its entry, and pushes out
 * only what has not been used since the folder was created here. */
bool pf_cache_folder_write(pf_cache_folder *folder, pf_cache_key key, pf_entry_kind kind,
                           uint64_t bytes, uint64_t end, pf_entry_writer *write, const void *user);

/* False if another holds the key's lock. Else *descriptor holds it, or is -1 if none can. */
bool pf_cache_folder_lock(pf_cache_folder *folder, pf_cache_key key, int *descriptor);
void pf_cache_folder_unlock(int descriptor);

#endif
