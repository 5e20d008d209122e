#include "base/progress.h"

#include "base/thread.h"

#include <pinfeed/storage.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define REPORT_INTERVAL (100 * PF_MILLISECOND)

static _Thread_local pf_watch *current;

void pf_watch_begin(pf_watch *watch, pinfeed_on_progress *callback, void *user) {
    if (current || !callback)
        return;
    *watch = (pf_watch){.callback = callback,
                        .user = user,
                        .progress = {.task = "opening", .path = watch->path},
                        .next_report = pf_now() + REPORT_INTERVAL};
    current = watch;
}

pinfeed_status pf_watch_end(pf_watch *watch, pinfeed_status status, pinfeed_error *error) {
    if (current != watch)
        return status;
    current = NULL;
    return watch->cancelled && status != PINFEED_OK
               ? PF_FAIL(error, PINFEED_CANCELLED, "the progress callback cancelled the call")
               : status;
}

void pf_progress_path(const char *path) {
    if (!current)
        return;
    char shown[PATH_MAX];
    snprintf(shown, sizeof shown, "%s", path);
    pf_hide_credentials(shown);
    size_t length = strlen(shown), room = sizeof current->path - 1;
    size_t skipped = length > room ? length - room : 0; /* its end says the most */
    memcpy(current->path, shown + skipped, length - skipped + 1);
}

pinfeed_status pf_progress_check(pinfeed_error *error) {
    pf_watch *watch = current;
    if (!watch)
        return PINFEED_OK;
    if (!watch->cancelled && pf_now() >= watch->next_report) {
        current = NULL; /* the callback may call the library */
        watch->cancelled = !watch->callback(watch->user, &watch->progress);
        current = watch;
        watch->next_report = pf_now() + REPORT_INTERVAL;
    }
    return watch->cancelled ? PF_FAIL(error, PINFEED_ERROR_USAGE, "the call was cancelled")
                            : PINFEED_OK;
}

pinfeed_status pf_progress_step(const char *task, uint64_t done, uint64_t total,
                                pinfeed_error *error) {
    if (current)
        current->progress = (pinfeed_progress){task, current->path, done, total};
    return pf_progress_check(error);
}

pinfeed_status pf_progress_count(const char *task, pinfeed_error *error) {
    bool goes_on = current && current->progress.task == task;
    return pf_progress_step(task, goes_on ? current->progress.done + 1 : 1, 0, error);
}

pinfeed_status pf_progress_announce(const char *task, pinfeed_error *error) {
    if (current)
        current->next_report = 0;
    return pf_progress_step(task, 0, 0, error);
}

static bool (*_Atomic program_goes_on)(void);

void pinfeed_storage_on_wait(bool (*goes_on)(void)) {
    program_goes_on = goes_on;
}

/* Once it has said no, it is asked each time. */
static bool program_gives_up(void) {
    static _Thread_local uint64_t next_question;
    bool (*goes_on)(void) = program_goes_on;
    if (!goes_on || pf_now() < next_question)
        return false;
    if (!goes_on())
        return true;
    next_question = pf_now() + REPORT_INTERVAL;
    return false;
}

pinfeed_status pf_wait_check(pinfeed_error *error) {
    return pf_waits_must_end() || program_gives_up()
               ? PF_FAIL(error, PINFEED_ERROR_USAGE, "the wait was cancelled")
               : pf_progress_check(error);
}

pinfeed_status pinfeed_storage_check_wait(pinfeed_error *error) {
    return pf_wait_check(error);
}
