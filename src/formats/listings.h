/* The listings of a remote folder and of all the folders below it, made a level at a time, so that
 * their round trips overlap. A zeroed one has none. */
#ifndef PF_FORMATS_LISTINGS_H
#define PF_FORMATS_LISTINGS_H

#include "base/names.h"
#include "storage/storage.h"

typedef struct pf_listings {
    pf_names folders;
    pf_bytes contents; /* for each folder */
} pf_listings;

/* `root` ends with a slash. It does nothing for a storage that answers at once. Folders of clutter,
 * and those that may be links, are left out. */
pinfeed_status pf_listings_fetch(pf_listings *listings, const pf_storage *storage, const char *root,
                                 pinfeed_error *error);
/* pf_storage_list(), which is asked only for a folder that was left out. */
pinfeed_status pf_listings_visit(pf_listings *listings, const pf_storage *storage,
                                 const char *folder, pinfeed_visit_entry *visit, void *user,
                                 pinfeed_error *error);
void pf_listings_free(pf_listings *listings);

#endif
