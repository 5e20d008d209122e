/* The arrays behind --subset and --weights. */
#ifndef CLI_SAMPLER_FILES_H
#define CLI_SAMPLER_FILES_H

#include <pinfeed/pinfeed.h>

/* Each checks its file against the number of samples, sets its option, and returns the exit status.
 */
int read_subset(const char *input, int64_t samples, pinfeed_settings *settings);
int read_weights(const char *input, int64_t samples, pinfeed_settings *settings);

#endif
