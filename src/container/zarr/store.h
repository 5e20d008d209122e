/* The objects of a zarr store, by key: files below a folder, or the members of a zip archive. It is
 * counted by reference, and safe on any thread.
 *
 * An absent chunk stands for the fill value. So an object is absent only where the storage says
 * just that, and never because it could not be reached. Errors name the key. */
#ifndef PF_CONTAINER_ZARR_STORE_H
#define PF_CONTAINER_ZARR_STORE_H

#include "base/names.h"
#include "storage/file.h"

typedef struct pf_zarr_store pf_zarr_store;

/* `zip` is the file at `path`, or NULL for a folder. Shards that it holds deflated may take up to
 * `budget` bytes. Release *out after a failure too. */
pinfeed_status pf_zarr_store_open(pf_storage *storage, const char *path, pf_file *zip,
                                  pinfeed_io io, uint64_t budget, pf_zarr_store **out,
                                  pinfeed_error *error);
pf_zarr_store *pf_zarr_store_retain(pf_zarr_store *store);
void pf_zarr_store_release(pf_zarr_store *store);

/* Whether its root has a group's or an array's metadata. */
bool pf_zarr_store_has_root(const pf_zarr_store *store);
/* Whether each question may cost a round trip. */
bool pf_zarr_store_is_remote(const pf_zarr_store *store);
/* From this size on, a part of an object is better read where it lies than with all the rest. */
uint64_t pf_zarr_store_large_size(const pf_zarr_store *store);
pf_hint_use pf_zarr_store_hint_use(const pf_zarr_store *store);

pinfeed_status pf_zarr_store_has(const pf_zarr_store *store, const char *key, bool *exists,
                                 pinfeed_error *error);
/* How an object was when it was loaded. */
typedef struct pf_zarr_stamp {
    _Atomic uint64_t version; /* or 0 */
    uint64_t seen_at;         /* by pf_now(); the storage gave its answer no later */
    size_t size;
    uint32_t crc;
} pf_zarr_stamp;

/* All of an object, into `room`; zeroed if it is absent. Fails if it has more than `most` bytes,
 * which is at most PF_MAX_ENCODED_BYTES. */
pinfeed_status pf_zarr_store_load(const pf_zarr_store *store, const char *key, size_t most,
                                  pf_bytes *room, pf_encoded *content, pf_zarr_stamp *stamp,
                                  pinfeed_error *error);
/* Fails unless the object is still as it was. It asks the storage itself, past every cache. */
pinfeed_status pf_zarr_store_confirm(const pf_zarr_store *store, const char *key,
                                     pf_zarr_stamp *stamp, pinfeed_error *error);
pinfeed_status pf_zarr_changed(const char *key, const char *how, pinfeed_error *error);
void pf_zarr_store_hint_load(const pf_zarr_store *store, const char *key);
/* For reading ranges. *out is NULL if it is absent. */
pinfeed_status pf_zarr_store_open_file(pf_zarr_store *store, const char *key, pf_file **out,
                                       pinfeed_error *error);
/* Adds the folders in `folder`, which is empty or ends with a slash, and perhaps some twice. Gives
 * PINFEED_END where the storage has no listings. */
pinfeed_status pf_zarr_store_list(const pf_zarr_store *store, const char *folder, pf_names *names,
                                  pinfeed_error *error);

#endif
