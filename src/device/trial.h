/* Loading a plug-in runs its code, so a child process tries that first. */
#ifndef PF_DEVICE_TRIAL_H
#define PF_DEVICE_TRIAL_H

#include <pinfeed/core.h>

/* Fails if load(path) crashes, exits or hangs. Where no child can be started, it succeeds. */
pinfeed_status pf_try_in_child(void (*load)(const char *path), const char *path,
                               pinfeed_error *error);

#endif
