/* From "[FIELD=]PATH[:MEMBER]" to the paths that it names. */
#ifndef PF_API_PATHS_H
#define PF_API_PATHS_H

#include "base/names.h"
#include "storage/storage.h"

enum { PF_MOST_PATHS = 1000000 };

/* The storages that one opening has connected to. Start it with its settings. */
typedef struct pf_storages {
    const pinfeed_settings *settings;
    pf_bytes connected;
} pf_storages;

void pf_storages_end(pf_storages *storages);

typedef struct pf_paths {
    const char *field;   /* or NULL */
    const char *member;  /* or NULL */
    pf_names found;      /* at least one path; the first exists, and all do if local */
    pf_storage *storage; /* of them all; `storages` owns it */
    pf_storages *storages;
    char *text;       /* what `field` and `member` point into */
    bool met_failure; /* on the way, other than a path's absence */
} pf_paths;

/* An existing path wins over splitting at '=' or ':', and over reading it as a pattern. End
 * `paths` even after a failure. */
pinfeed_status pf_paths_resolve(pf_paths *paths, const char *input, pf_storages *storages,
                                pinfeed_error *error);
void pf_paths_end(pf_paths *paths);
/* Makes the path's storage the one that is used from here on. */
pinfeed_status pf_paths_enter_storage(pf_paths *self, const char *path, pinfeed_error *error);

#endif
