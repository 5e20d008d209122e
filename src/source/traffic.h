/* How much a source has fetched from remote storages. */
#ifndef PF_SOURCE_TRAFFIC_H
#define PF_SOURCE_TRAFFIC_H

#include "source/source.h"

/* The source was opened from this storage, which it retains if it is remote. */
pinfeed_status pf_source_note_storage(pinfeed_source *source, pf_storage *storage,
                                      pinfeed_error *error);
/* The bytes that it and its parts have fetched since they were opened, the opening included. */
pinfeed_status pf_source_traffic(const pinfeed_source *source, uint64_t *bytes,
                                 pinfeed_error *error);

#endif
