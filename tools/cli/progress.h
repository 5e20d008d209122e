/* The progress bar, on standard error when that is a terminal. For the main thread. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <pinfeed/pinfeed.h>

/* For pinfeed_settings_on_progress(). */
bool progress_show_task(void *user, const pinfeed_progress *progress);

/* Call it just before the first batch. `batches` is how many are expected. */
void progress_begin(double batches);
/* Cheap enough for every batch: it draws ten times a second. */
void progress_update(uint64_t epoch, uint64_t batches, uint64_t samples);
/* Call it before printing anything else. */
void progress_erase(void);

#endif
