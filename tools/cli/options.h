/* The command line, parsed, and checked as far as that needs no data. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "command_table.h"

#include <pinfeed/pinfeed.h>

typedef struct cli_options {
    command_id command;
    const char **inputs;
    size_t input_count;
    pinfeed_settings *settings; /* the value of every flag */
    /* These files are read once the data is open. Until then their options hold a stand-in. */
    const char *subset_file;
    const char *weights_file;
    bool json;
    bool help;
} cli_options;

/* Both return the exit status. */

/* Parses what follows the command's name, and moves the inputs to the front of `arguments`. */
int options_parse(command_id command, int count, char **arguments, cli_options *options);
int options_open_inputs(const cli_options *options, pinfeed_source **out);
/* The same, but a failure is the caller's to report. */
pinfeed_status options_try_inputs(const cli_options *options, pinfeed_source **out,
                                  pinfeed_error *error);

#endif
