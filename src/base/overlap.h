/* Calls that mostly wait, such as round trips to a server, made side by side. */
#ifndef PF_BASE_OVERLAP_H
#define PF_BASE_OVERLAP_H

#include "base/error.h"

/* For requests to a server. */
enum { PF_ROUND_TRIPS_AT_ONCE = 384 };

typedef pinfeed_status pf_overlapped_call(void *user, size_t index, pinfeed_error *error);

/* Makes `count` calls, begun in order, on up to `width` threads, and on no more than one for each
 * eight files that the process may open. With one, or if none can start, the caller's thread makes
 * them. Of those that fail, it reports the first, as a loop would.
 *
 * `task` is for progress. A failure or a cancel makes pf_progress_check() fail in later calls. */
pinfeed_status pf_overlap(size_t count, size_t width, const char *task, pf_overlapped_call *call,
                          void *user, pinfeed_error *error);

#endif
