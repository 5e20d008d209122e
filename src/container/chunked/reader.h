/* One thread's access to the values of chunked arrays. Numbers come out in native byte order.
 *
 * A reader has lanes, so that views of several arrays can be in use at once. A lane remembers its
 * last chunk, so reading in order decodes each chunk once even with no cache. An array must outlive
 * the use of every reader that has read it. */
#ifndef PF_CONTAINER_CHUNKED_READER_H
#define PF_CONTAINER_CHUNKED_READER_H

#include "base/fetch.h"
#include "base/section.h"
#include "container/chunked/cache.h"

typedef struct pf_chunk_reader pf_chunk_reader;

pinfeed_status pf_chunk_reader_create(size_t lane_count, pf_chunk_reader **out,
                                      pinfeed_error *error);
void pf_chunk_reader_destroy(pf_chunk_reader *reader);

/* Makes the views that follow heed the context, and use the cache if the context has a budget. All
 * readers of a cache have the same number of lanes. */
void pf_chunk_reader_attach(pf_chunk_reader *reader, pf_chunk_cache *cache,
                            pf_read_context *context);
/* Ends every view, and the attachment. Until then, other threads may wait for its scratch. */
void pf_chunk_reader_detach(pf_chunk_reader *reader);
/* Ends the lane's last view, and lets the cache evict its chunk. */
void pf_chunk_reader_rest(pf_chunk_reader *reader, size_t lane);

/* Points at `count` rows from `first`, in place where it can and at any alignment, until the
 * lane's next use. With more than one axis, `count` is 1. */
pinfeed_status pf_chunked_view(pf_chunk_reader *reader, size_t lane, const pf_chunked_array *array,
                               uint64_t first, size_t count, const void **values,
                               pinfeed_error *error);
/* Copies a section of one row, which is not empty, from just the chunks that it touches. `out` is
 * aligned. It ends the lane's last view. */
pinfeed_status pf_chunked_copy(pf_chunk_reader *reader, size_t lane, const pf_chunked_array *array,
                               uint64_t row, const pf_section *section, void *out,
                               pinfeed_error *error);
/* All of the values, if they can be used where they lie; else NULL. */
const uint8_t *pf_chunked_in_place(const pf_chunked_array *array);

/* Where a vector's values lie, as far as they are in one piece; nothing if they are not at hand. */
pf_upcoming pf_chunked_upcoming(const pf_chunked_array *array, uint64_t first, size_t count);
/* Tells the storage that the rows' bytes will be read soon. */
void pf_chunked_hint(const pf_chunked_array *array, uint64_t first, uint64_t count);
void pf_chunked_hint_section(const pf_chunked_array *array, uint64_t row,
                             const pf_section *section);

#endif
