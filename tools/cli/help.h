/* The help, made from the command table and the schema. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command_table.h"

#include <stdio.h>

/* A term and its meaning, in two columns. */
void help_print_entry(const char *term, const char *text);
void help_print_program(FILE *out);
/* One screen: a command that has many options shows the common ones, and names its topics. */
void help_print_command(command_id command);
/* pinfeed help [COMMAND] [TOPIC|all], or pinfeed help --json. Returns the exit status. */
int help_command(int count, char **arguments);

#endif
