/* The process's one schema, which is the library's and then the command's own, and how its options
 * are spelled on a command line. Once loaded, any thread may read it. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include <pinfeed/ops.h>

pinfeed_status schema_load(pinfeed_error *error);
/* The settings for the command line to fill. They last until the process ends. */
pinfeed_settings *schema_settings(void);
/* Both give NULL past the last. Topics come in the order of their first options. */
const pinfeed_option *schema_option(size_t index);
const char *schema_topic(size_t index);
const char *topic_of(const pinfeed_option *option);

typedef struct flag {
    char name[64];      /* with its dashes */
    const char *letter; /* as "-o", or NULL */
    const char *value;  /* what stands for the value; NULL if it takes none */
    bool negates;       /* it turns its option off */
} flag;

const char *placeholder_of(const pinfeed_option *option);
flag flag_of(const pinfeed_option *option);

typedef struct long_text {
    char text[8192];
} long_text;

/* An option's line of help, with its default; and the same, worded for its flag. */
long_text option_help(const pinfeed_option *option);
long_text flag_help(const pinfeed_option *option);
/* Turns a message's `block_size` and `block_size=256` into --block-size and --block-size 256. */
long_text respell(const char *message);

static inline const pinfeed_option *argument_of(const pinfeed_op_info *op, size_t index) {
    return (const void *)((const char *)op->options + index * op->options->struct_size);
}

#endif
