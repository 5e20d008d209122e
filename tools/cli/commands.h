/* The commands. Each returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

int cache_command(const cli_options *options);
int devices_command(const cli_options *options);
int inspect_command(const cli_options *options);
int ops_command(const cli_options *options);
int run_command(const cli_options *options);
int preview_command(const cli_options *options);

#endif
