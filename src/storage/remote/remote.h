/* Files on a server, for any service that gives ranges over HTTP.
 *
 * A session remembers what it first learnt of each file, from a listing or an answer. So nothing is
 * asked twice, and every later answer must be of that same version: bytes are never mixed. */
#ifndef PF_STORAGE_REMOTE_REMOTE_H
#define PF_STORAGE_REMOTE_REMOTE_H

#include "storage/remote/client.h"

#include <pinfeed/storage.h>

/* A service's session begins with this, and is the `user` of its functions. */
typedef struct pf_remote {
    const pf_service *service;
    pf_client *client;
    struct pf_remote_files *files;
} pf_remote;

/* End it even after a failure. */
pinfeed_status pf_remote_start(pf_remote *remote, const pf_service *service,
                               const pinfeed_settings *settings, pinfeed_error *error);
void pf_remote_end(pf_remote *remote);

/* A file or a folder. */
typedef struct pf_remote_facts {
    pinfeed_path_kind kind;
    uint64_t size;
    uint64_t modified; /* or PF_UNTOLD */
    uint64_t version;
    char etag[PF_MOST_ETAG];
    bool is_denied; /* after a failure: the answer was 403, as some servers' is for a folder */
} pf_remote_facts;

/* Notes what a listing says: a folder, or a file's size and ETag. `salt` is as in a call. */
pinfeed_status pf_remote_note(pf_remote *remote, const char *path, pf_remote_facts *facts,
                              uint64_t salt, pinfeed_error *error);
/* Asks the server, unless it is known. */
pinfeed_status pf_remote_describe(pf_remote *remote, const char *path, pf_remote_facts *facts,
                                  pinfeed_error *error);

/* For a pinfeed_storage. */
pinfeed_status pf_remote_open(pinfeed_stored_file *file, pinfeed_error *error);
void pf_remote_close(pinfeed_stored_file *file);
pinfeed_status pf_remote_read(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                              size_t size, pinfeed_error *error);

#endif
