/* --help, from the option table. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "options.h"

#include <stdio.h>

void help_print_program(FILE *out);
void help_print_command(FILE *out, command_id command);

#endif
