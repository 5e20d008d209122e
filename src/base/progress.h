/* Telling the program how a long call goes, and letting it cancel that call.
 *
 * A call is watched on its own thread only, so its loops need no argument for this: each calls
 * pf_progress_step() and passes on a failure. Storages do that for every stat, listing and read.
 * On a thread with no watched call, these functions do nothing. */
#ifndef PF_BASE_PROGRESS_H
#define PF_BASE_PROGRESS_H

#include "base/error.h"

#include <pinfeed/options.h>

/* On the stack of the call. Only progress.c touches its members. */
typedef struct pf_watch {
    pinfeed_on_progress *callback;
    void *user;
    pinfeed_progress progress;
    uint64_t next_report;
    bool cancelled;
    char path[512];
} pf_watch;

/* Inside a call that is watched already, the outer one goes on. `callback` may be NULL. */
void pf_watch_begin(pf_watch *watch, pinfeed_on_progress *callback, void *user);
/* Gives `status`, or PINFEED_CANCELLED for a failure that the callback has caused. */
pinfeed_status pf_watch_end(pf_watch *watch, pinfeed_status status, pinfeed_error *error);

/* What the steps from now on concern. It is copied. */
void pf_progress_path(const char *path);
/* `task` is a literal such as "indexing", and `total` is 0 if unknown. It costs a look at the
 * clock. Once the call is cancelled it fails, with a status that no caller takes for bad data. */
pinfeed_status pf_progress_step(const char *task, uint64_t done, uint64_t total,
                                pinfeed_error *error);
/* The same, for a loop that has nothing new to tell. */
pinfeed_status pf_progress_check(pinfeed_error *error);
/* One more of an unknown number, counted from where the task began. */
pinfeed_status pf_progress_count(const char *task, pinfeed_error *error);
/* Before a long piece of work that has no steps: reports at once. */
pinfeed_status pf_progress_announce(const char *task, pinfeed_error *error);

/* Whatever may wait for long, as on a server, asks this at least ten times a second. It is
 * pf_progress_check(), and fails likewise for the flag of pf_end_waits_on(). */
pinfeed_status pf_wait_check(pinfeed_error *error);

#endif
