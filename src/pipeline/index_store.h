/* The indexes that codecs make of a source's files, kept within the budget until the source ends,
 * and in the disk cache for later runs and other ranks. Safe on any thread.
 *
 * An index is kept with a digest of its whole file, and is only ever given for those bytes. A file
 * that changes in this run gets no other, since the first must stay for any thread that reads it.
 */
#ifndef PF_PIPELINE_INDEX_STORE_H
#define PF_PIPELINE_INDEX_STORE_H

#include "codec/image.h"
#include "source/source.h"

/* Each image may take at least this where the budget allows, so that 1.3 million fit in 2 GB. */
enum { PF_USUAL_INDEX_BYTES = 1400 };

typedef struct pf_index_store pf_index_store;

/* NULL when out of memory. The shelf's cache, if any, outlasts it. */
pf_index_store *pf_index_store_create(size_t length, pf_shelf shelf);
void pf_index_store_destroy(pf_index_store *store);

/* Sets job->index, which may be empty. The first call for an image with a budget makes it. */
pinfeed_status pf_index_store_fetch(pf_index_store *store, int64_t image, pf_budget *budget,
                                    pf_decoder **decoder, pf_decode_job *job, pinfeed_error *error);
/* For an image that needs no index, so that the others get its share. */
void pf_index_store_pass(pf_index_store *store, int64_t image, pf_budget *budget);

/* Writes to the disk cache what the fetches have left unwritten. */
void pf_index_store_save(pf_index_store *store);

void pf_index_store_tally(pf_index_store *store, pf_index_tally *tally);

#endif
