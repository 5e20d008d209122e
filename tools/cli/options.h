/* The command line, parsed. option_table.c says which option sets which member. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <pinfeed/pinfeed.h>

enum { EXIT_USAGE = 2, EXIT_SIGNALLED = 128 };

typedef enum command_id {
    COMMAND_DEVICES,
    COMMAND_INSPECT,
    COMMAND_RUN,
    COMMAND_PREVIEW,
    COMMAND_DOCTOR,
    COMMAND_COUNT
} command_id;

typedef struct text_list {
    const char **items; /* the strings are borrowed */
    size_t count;
} text_list;

typedef struct number_list {
    float *items;
    size_t count;
} number_list;

/* "N" sets `side` alone, and "HxW" the other two. */
typedef struct extent {
    uint32_t side;
    uint32_t height;
    uint32_t width;
} extent;

#define RANK_FROM_LAUNCHER UINT32_MAX

typedef struct cli_options {
    command_id command;
    text_list inputs;
    bool given[96]; /* for each row of the option table */
    bool help;

    /* The library's own structs, as far as an option maps straight onto a member. */
    pinfeed_source_options source;
    pinfeed_loader_options loader;
    pinfeed_ranks ranks;
    struct {
        pinfeed_image_options base;
        extent resize;
        extent max_size;
        number_list crop_scale;
        number_list crop_ratio;
    } images;
    struct {
        pinfeed_cell_options base;
        text_list obs;
        text_list obsm;
        text_list extra_layers;
        const char *genes;
    } cells;
    struct {
        pinfeed_transform base;
        number_list mean;
        number_list std;
    } transform;
    struct {
        pinfeed_sampler base;
        const char *subset;
        const char *weights;
    } sampler;

    uint32_t workers;
    double device_timeout;
    bool no_pack_fields;
    uint64_t epochs;
    uint64_t max_batches;
    double step_ms;
    const char *load_state;
    const char *save_state;
    const char *save;
    const char *trace;
    const char *output;
    const char *junit;
    bool json;
    bool verify;
} cli_options;

/* Parses what follows the command's name. Returns 0, or complains and returns an exit status.
 * Call options_free() either way. */
int options_parse(command_id command, int count, char **arguments, cli_options *options);
void options_free(cli_options *options);

/* Whether the command line set `member`, or any part of it. */
#define OPTION_GIVEN(options, member)                                                              \
    options_given(options, offsetof(cli_options, member), sizeof((options)->member))
bool options_given(const cli_options *options, size_t offset, size_t size);

#endif
