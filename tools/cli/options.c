#include "options.h"

#include "failure.h"
#include "option_values.h"

#include <stdlib.h>
#include <string.h>

static bool is_named(const char *name, const char *text, size_t length) {
    return name && strlen(name) == length && memcmp(name, text, length) == 0;
}

static const option_row *find_option(const char *text, size_t length) {
    for (const option_row *row = option_table; row->name; row++)
        if (is_named(row->name, text, length) || is_named(row->letter, text, length))
            return row;
    return NULL;
}

/* Levenshtein's distance; `name` is one of ours, and so is short. */
static size_t count_edits(const char *name, const char *text, size_t length) {
    size_t costs[64];
    size_t columns = strnlen(name, 63);
    for (size_t j = 0; j <= columns; j++)
        costs[j] = j;
    for (size_t i = 0; i < length; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replaced = diagonal + (name[j - 1] != text[i]);
            size_t shifted = 1 + (costs[j] < costs[j - 1] ? costs[j] : costs[j - 1]);
            diagonal = costs[j];
            costs[j] = replaced < shifted ? replaced : shifted;
        }
    }
    return costs[columns];
}

static int refuse_unknown(command_id command, const char *text, size_t length) {
    const char *nearest = NULL;
    size_t fewest = 3;
    for (const option_row *row = option_table; row->name && length > 3; row++) {
        size_t edits = strncmp(row->name, text, length) ? count_edits(row->name, text, length) : 1;
        if (option_applies(row, command) && edits < fewest) {
            fewest = edits;
            nearest = row->name;
        }
    }
    if (nearest)
        return fail_usage("unknown option '%.*s'; did you mean %s?", (int)length, text, nearest);
    return fail_usage("unknown option '%.*s'; see `pinfeed %s --help`", (int)length, text,
                      command_table[command].name);
}

/* Takes the option at `*at`, and steps onto its value if that is the next argument. */
static int parse_option(int count, char **arguments, int *at, cli_options *options) {
    const char *text = arguments[*at];
    size_t length = strcspn(text, "=");
    const option_row *row = find_option(text, length);
    const char *command = command_table[options->command].name;
    if (!row)
        return refuse_unknown(options->command, text, length);
    if (!option_applies(row, options->command))
        return fail_usage("%s is not an option of %s; see `pinfeed %s --help`", row->name, command,
                          command);
    const char *value = text + length + (text[length] == '=');
    if (!row->value && text[length])
        return fail_usage("%s takes no value", row->name);
    if (row->value && !text[length] && *at + 1 < count && strncmp(arguments[*at + 1], "--", 2) != 0)
        value = arguments[++*at];
    if (row->value && !*value)
        return fail_usage("%s needs a value: %s", row->name, row->value);
    options->given[row - option_table] = true;
    return option_store(row, value, options);
}

bool options_given(const cli_options *options, size_t offset, size_t size) {
    for (const option_row *row = option_table; row->name; row++)
        if (options->given[row - option_table] && row->offset >= offset &&
            row->offset < offset + size)
            return true;
    return false;
}

static int check_sampler(const cli_options *options) {
    const pinfeed_sampler *sampler = &options->sampler.base;
    bool weighted = options->sampler.weights || sampler->balance;
    if (!sampler->split && (OPTION_GIVEN(options, sampler.base.validation_fraction) ||
                            OPTION_GIVEN(options, sampler.base.split_seed)))
        return fail_usage("--validation-fraction and --split-seed need --split train|validation");
    if (sampler->validation_fraction >= 1)
        return fail_usage("--validation-fraction must be below 1");
    if (options->sampler.weights && sampler->balance)
        return fail_usage("--weights and --balance conflict; give one of them");
    if (sampler->draws && !weighted)
        return fail_usage("--draws needs --weights or --balance");
    return 0;
}

static int check_crop_range(const cli_options *options, const char *name,
                            const number_list *range) {
    if (range->count == 0)
        return 0;
    if (range->count != 2 || range->items[0] <= 0 || range->items[0] > range->items[1])
        return fail_usage("%s takes MIN,MAX, with 0 < MIN <= MAX", name);
    return options->images.base.random_resized_crop
               ? 0
               : fail_usage("%s needs --random-resized-crop", name);
}

/* What can be refused before any data is opened. The library checks the rest. */
static int check(const cli_options *options) {
    const command_row *command = &command_table[options->command];
    if (command->takes_inputs && options->inputs.count == 0)
        return fail_usage("%s needs an INPUT, as in `%s`", command->name, command->example);
    if (!command->takes_inputs && options->inputs.count > 0)
        return fail_usage("%s takes no input, but got '%s'; see `pinfeed %s --help`", command->name,
                          options->inputs.items[0], command->name);
    if (options->command == COMMAND_PREVIEW && !options->output)
        return fail_usage("preview needs -o GRID.png");
    const pinfeed_ranks *ranks = &options->ranks;
    if (ranks->rank != RANK_FROM_LAUNCHER && ranks->rank > 0 && ranks->rank >= ranks->world_size)
        return fail_usage("--rank %u needs a --world-size above it: ranks count from 0",
                          ranks->rank);
    for (size_t i = 0; i < options->transform.std.count; i++)
        if (options->transform.std.items[i] == 0)
            return fail_usage("--std holds a zero, which cannot be divided by; give 1 to leave a "
                              "channel unscaled");
    if (options->device_timeout > UINT32_MAX / 1000)
        return fail_usage("--device-timeout can be at most %u seconds", UINT32_MAX / 1000);
    TRY(check_crop_range(options, "--crop-scale", &options->images.crop_scale));
    TRY(check_crop_range(options, "--crop-ratio", &options->images.crop_ratio));
    return check_sampler(options);
}

int options_parse(command_id command, int count, char **arguments, cli_options *options) {
    *options = (cli_options){.command = command, .epochs = 1, .max_batches = UINT64_MAX};
    bool only_inputs = false;
    for (int at = 0; at < count && !options->help; at++) {
        const char *text = arguments[at];
        if (only_inputs || text[0] != '-' || text[1] == '\0')
            TRY(text_list_append(&options->inputs, text));
        else if (strcmp(text, "--") == 0)
            only_inputs = true;
        else
            TRY(parse_option(count, arguments, &at, options));
    }
    return options->help ? 0 : check(options);
}

void options_free(cli_options *options) {
    free(options->inputs.items);
    free(options->images.crop_scale.items);
    free(options->images.crop_ratio.items);
    free(options->cells.obs.items);
    free(options->cells.obsm.items);
    free(options->cells.extra_layers.items);
    free(options->transform.mean.items);
    free(options->transform.std.items);
}
