/* From an option's text to its member of cli_options. */
#ifndef CLI_OPTION_VALUES_H
#define CLI_OPTION_VALUES_H

#include "option_table.h"

/* Both return 0, or complain and return an exit status. */
int option_store(const option_row *row, const char *text, cli_options *options);
int text_list_append(text_list *list, const char *text);

#endif
