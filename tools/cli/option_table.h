/* The one description of the commands and their options: parsing, --help and the manual page all
 * come from it. */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include "options.h"

/* What an option takes, and the type of its member in cli_options. */
typedef enum option_kind {
    OPTION_HEADING, /* not an option: the title of the rows that follow */
    OPTION_FLAG,    /* bool */
    OPTION_OFF,     /* pinfeed_switch */
    OPTION_CHOICE,  /* an enum */
    OPTION_WHOLE,   /* uint32_t or uint64_t */
    OPTION_RANK,    /* uint32_t, or "auto" */
    OPTION_SIZE,    /* uint64_t, with K, M, G or T */
    OPTION_REAL,    /* float or double */
    OPTION_REALS,   /* number_list */
    OPTION_EXTENT,  /* extent */
    OPTION_TEXT,    /* const char * */
    OPTION_TEXTS    /* text_list; the option may be repeated */
} option_kind;

typedef enum option_range { RANGE_ANY, RANGE_NOT_NEGATIVE, RANGE_POSITIVE } option_range;

typedef struct option_row {
    const char *name;  /* with its dashes; NULL ends the table */
    const char *value; /* what stands for the value; for a choice, "a|b|c" */
    unsigned commands; /* a bit for each command_id that takes it */
    option_kind kind;
    size_t offset;
    size_t size;
    const char *help;
    option_range range;
    int meanings[3]; /* of each choice */
    const char *letter;
} option_row;

typedef struct command_row {
    const char *name;
    const char *arguments;
    const char *summary;
    const char *description;
    const char *example;
    bool takes_inputs;
} command_row;

/* A term and its meaning. A NULL term ends a list. */
typedef struct help_entry {
    const char *term;
    const char *text;
} help_entry;

extern const option_row option_table[];
extern const command_row command_table[COMMAND_COUNT];
extern const char program_summary[];
extern const char input_help[];
extern const help_entry environment_help[];
extern const help_entry exit_status_help[];

static inline bool option_applies(const option_row *row, command_id command) {
    return row->commands >> command & 1;
}

#endif
