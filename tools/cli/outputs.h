/* Refuses an output that would replace an input, or a file of another kind. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "options.h"

/* Both return the exit status. The first needs no input, so that a wrong name is found at once. */
int outputs_check_kinds(const cli_options *options);
int outputs_check_inputs(const pinfeed_settings *settings, const pinfeed_source *source);

#endif
