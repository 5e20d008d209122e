/* Visiting every encoded row of a stage on several threads, while it is opened. */
#ifndef PF_PIPELINE_SCANNERS_H
#define PF_PIPELINE_SCANNERS_H

#include "pipeline/stage.h"

#include <pthread.h>

enum { PF_MAX_SCANNERS = 16 };

/* One thread's state. Embed it first, and set its reader's sink. The rest starts zeroed. */
typedef struct pf_scanner {
    pf_stage_reader reader;
    pinfeed_status status;
    pinfeed_error error;
    struct pf_scan *scan;
    pthread_t thread;
} pf_scanner;

/* Reports a failure in the scanner's own error. */
typedef pinfeed_status pf_scan_visit(pf_scanner *scanner, int64_t index);

/* `scanners` is an array of PF_MAX_SCANNERS structs of `size` bytes, of which some may stay unused.
 * Their readers last only during the call. It stops at the first failure. `task` is for progress.
 */
pinfeed_status pf_scan_all(const pf_stage *stage, void *scanners, size_t size, pf_scan_visit *visit,
                           const char *task, pinfeed_error *error);
/* The same for one row, with one scanner, on this thread. */
pinfeed_status pf_scan_one(const pf_stage *stage, pf_scanner *scanner, pf_scan_visit *visit,
                           int64_t index, pinfeed_error *error);

#endif
