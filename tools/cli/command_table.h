/* The commands, and the options that the library does not know. With the library's schema, this is
 * all that parsing, the help and the manual page are made from. */
#ifndef CLI_COMMAND_TABLE_H
#define CLI_COMMAND_TABLE_H

#include <pinfeed/options.h>

typedef enum command_id {
    COMMAND_DEVICES,
    COMMAND_INSPECT,
    COMMAND_RUN,
    COMMAND_PREVIEW,
    COMMAND_OPS,
    COMMAND_CACHE,
    COMMAND_DOCTOR,
    COMMAND_COUNT
} command_id;

typedef struct command_row {
    const char *name;
    const char *arguments;
    const char *summary;
    const char *description;
    const char *example;
    bool opens;          /* it takes inputs, and the options of a source */
    bool loads;          /* it takes those of a loader and a transform */
    const char *also[2]; /* more of the library's options */
} command_row;

typedef struct own_option {
    pinfeed_option option; /* a NULL name ends the table */
    unsigned commands;     /* a bit for each command_id that takes it */
    const char *letter;
} own_option;

/* A term and its meaning. A NULL term ends a list. */
typedef struct help_entry {
    const char *term;
    const char *text;
} help_entry;

extern const command_row command_table[COMMAND_COUNT];
extern const own_option own_options[];
extern const char program_summary[];
extern const char input_help[];
extern const help_entry environment_help[];
extern const help_entry exit_status_help[];

/* COMMAND_COUNT for an unknown name. */
command_id find_command(const char *name);
/* NULL for an option of the library. */
const own_option *find_own_option(const pinfeed_option *option);
bool command_takes(command_id command, const pinfeed_option *option);

#endif
