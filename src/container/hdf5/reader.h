/* One thread's access to the values of HDF5 datasets. Numbers come out in native byte order. */
#ifndef PF_CONTAINER_HDF5_READER_H
#define PF_CONTAINER_HDF5_READER_H

#include "base/fetch.h"
#include "container/hdf5/cache.h"
#include "container/hdf5/filters.h"

/* What a thread's lanes share. A zeroed one works, without a cache. */
typedef struct pf_h5_reader {
    pf_h5_cache *cache;
    pf_read_context *context; /* needed with a cache */
    pf_h5_decoder decoder;
    pf_h5_buffer packed;
} pf_h5_reader;

/* Reads one dataset at a time. It remembers its last chunk, so reading in order decodes each chunk
 * once even with no cache. Zero it and set `reader`. */
typedef struct pf_h5_lane {
    pf_h5_reader *reader;
    pf_h5_cache_hold hold;
    const pf_h5_chunk *decoded_chunk;
    pf_h5_buffer decoded;
    pf_h5_buffer joined;
} pf_h5_lane;

void pf_h5_reader_free(pf_h5_reader *reader);
void pf_h5_lane_free(pf_h5_lane *lane);
/* Ends the last view, and lets the cache evict its chunk. */
void pf_h5_lane_rest(pf_h5_lane *lane);

/* Points at `count` rows from `first`, in place where it can and at any alignment, until the
 * lane's next use. With more than one axis, `count` is 1. */
pinfeed_status pf_h5_view(pf_h5_lane *lane, const pf_h5_dataset *dataset, uint64_t first,
                          size_t count, const void **values, pinfeed_error *error);
/* All of the values, if they can be used where they lie; else NULL. */
const uint8_t *pf_h5_in_place(const pf_h5_dataset *dataset);

/* Where a vector's values lie, as far as they are in one piece; nothing if they are not at hand. */
pf_upcoming pf_h5_upcoming(const pf_h5_dataset *dataset, uint64_t first, size_t count);
/* Asks the kernel for the rows' bytes. */
void pf_h5_read_ahead(const pf_h5_dataset *dataset, uint64_t first, uint64_t count);

#endif
