/* What the library does with settings, beyond <pinfeed/options.h>. */
#ifndef PF_BASE_SETTINGS_H
#define PF_BASE_SETTINGS_H

#include "base/progress.h"

#include <pinfeed/options.h>

/* Adds a row to `settings`, with the value that it has in `from`, if any. */
pinfeed_status pf_settings_copy_option(pinfeed_settings *settings, const pinfeed_option *option,
                                       const pinfeed_settings *from, pinfeed_error *error);

/* pf_watch_begin(), with their progress callback. `settings` may be NULL. */
void pf_settings_watch(const pinfeed_settings *settings, pf_watch *watch);

#endif
