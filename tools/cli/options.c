#include "options.h"

#include "failure.h"
#include "flags.h"
#include "progress.h"

#include <errno.h>
#include <string.h>

enum { MAX_NAME_FILE_BYTES = 64 << 20 };

static bool is_named(const char *name, const char *text, size_t length) {
    return name && strlen(name) == length && memcmp(name, text, length) == 0;
}

static const pinfeed_option *find_option(const char *text, size_t length) {
    const pinfeed_option *option;
    for (size_t i = 0; (option = schema_option(i)); i++) {
        flag spelled = flag_of(option);
        if (is_named(spelled.name, text, length) || is_named(spelled.letter, text, length))
            break;
    }
    return option;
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
    const pinfeed_option *option, *nearest = NULL;
    size_t fewest = 3;
    for (size_t i = 0; (option = schema_option(i)) && length > 3; i++) {
        flag spelled = flag_of(option);
        size_t edits =
            strncmp(spelled.name, text, length) ? count_edits(spelled.name, text, length) : 1;
        if (command_takes(command, option) && edits < fewest) {
            fewest = edits;
            nearest = option;
        }
    }
    if (nearest)
        return fail_usage("unknown option '%.*s'; did you mean `%s`?", (int)length, text,
                          nearest->name);
    return fail_usage("unknown option '%.*s'; see `pinfeed help %s all`", (int)length, text,
                      command_table[command].name);
}

/* `text` has room for MAX_NAME_FILE_BYTES and a NUL. */
static int read_name_file(const char *option, const char *path, char *text) {
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_NAME_FILE_BYTES, file) : 0;
    int code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (code)
        return fail_run("`%s`: cannot read %s: %s", option, path, strerror(code));
    if (size == MAX_NAME_FILE_BYTES || memchr(text, '\0', size))
        return fail_run("`%s`: %s is not a text file with one name on each line", option, path);
    text[size] = '\0';
    return 0;
}

static int store_lines(pinfeed_settings *settings, const char *option, const char *path,
                       char *text) {
    const char **names = calloc(strlen(text) / 2 + 1, sizeof *names);
    if (!names)
        return fail_memory();
    size_t count = 0;
    char *rest = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (char *name; (name = strsep(&rest, "\r\n"));)
        if (*name)
            names[count++] = name;
    pinfeed_error error;
    int status =
        count ? checked(pinfeed_settings_set_texts(settings, option, names, count, &error), &error)
              : fail_run("`%s`: %s holds no name", option, path);
    free(names);
    return status;
}

static int store_name_file(pinfeed_settings *settings, const char *option, const char *path) {
    char *text = malloc(MAX_NAME_FILE_BYTES + 1); /* only the pages that are read get touched */
    int status = text ? read_name_file(option, path, text) : fail_memory();
    if (status == 0)
        status = store_lines(settings, option, path, text);
    free(text);
    return status;
}

static int store(cli_options *options, const pinfeed_option *option, const char *value) {
    pinfeed_settings *settings = options->settings;
    pinfeed_error error;
    if (option->type == PINFEED_OPTION_NAMES && value[0] == '@')
        return store_name_file(settings, option->name, value + 1);
    if (option->type != PINFEED_OPTION_SAMPLES && option->type != PINFEED_OPTION_WEIGHTS)
        return checked(pinfeed_settings_set(settings, option->name, value, &error), &error);
    *(option->type == PINFEED_OPTION_SAMPLES ? &options->subset_file : &options->weights_file) =
        value;
    return checked(pinfeed_settings_set_numbers(settings, option->name, &(double){0}, 1, &error),
                   &error);
}

/* Takes the option at `*at`, and steps onto its value if that is the next argument. */
static int parse_option(int count, char **arguments, int *at, cli_options *options) {
    const char *text = arguments[*at];
    size_t length = strcspn(text, "=");
    const pinfeed_option *option = find_option(text, length);
    const char *command = command_table[options->command].name;
    if (!option)
        return refuse_unknown(options->command, text, length);
    flag spelled = flag_of(option);
    if (!command_takes(options->command, option))
        return fail_usage("%s is not an option of %s; see `pinfeed %s --help`", spelled.name,
                          command, command);
    if (!spelled.value)
        return text[length] ? fail_usage("%s takes no value", spelled.name)
                            : store(options, option, spelled.negates ? "off" : "on");
    const char *value = text + length + (text[length] == '=');
    if (!text[length] && *at + 1 < count && strncmp(arguments[*at + 1], "--", 2) != 0)
        value = arguments[++*at];
    return *value ? store(options, option, value)
                  : fail_usage("%s needs a value: %s", spelled.name, spelled.value);
}

/* A loader would refuse these too, but only once the data is open, which can take minutes. */
static int check_for_loader(const pinfeed_settings *settings) {
    uint64_t rank = pinfeed_settings_whole(settings, "rank");
    if (rank >= pinfeed_settings_whole(settings, "world_size"))
        return fail_usage("--rank %u needs a --world-size above it: ranks count from 0",
                          (unsigned)rank);
    size_t count;
    const double *std = pinfeed_settings_numbers(settings, "std", &count);
    for (size_t i = 0; i < count; i++)
        if ((float)std[i] == 0)
            return fail_usage("--std holds a zero, which cannot be divided by; give 1 to leave a "
                              "channel unscaled");
    if (pinfeed_settings_real(settings, "validation_fraction") >= 1)
        return fail_usage("--validation-fraction must be below 1");
    if (pinfeed_settings_given(settings, "weights") && pinfeed_settings_given(settings, "balance"))
        return fail_usage("--weights and --balance conflict; give one of them");
    if (pinfeed_settings_given(settings, "draws") && !pinfeed_settings_given(settings, "mix") &&
        !pinfeed_settings_given(settings, "weights") &&
        !pinfeed_settings_given(settings, "balance"))
        return fail_usage("--draws needs --weights or --balance");
    return 0;
}

static int check(const cli_options *options) {
    const command_row *command = &command_table[options->command];
    if (command->opens && options->input_count == 0)
        return fail_usage("%s needs an INPUT, as in `%s`", command->name, command->example);
    if (!command->opens && options->input_count > 0)
        return fail_usage("%s takes no input, but got '%.*s'; see `pinfeed %s --help`",
                          command->name, text_quotable_length(options->inputs[0]),
                          options->inputs[0], command->name);
    pinfeed_error error;
    TRY(checked(pinfeed_settings_check(options->settings, &error), &error));
    return check_for_loader(options->settings);
}

int options_parse(command_id command, int count, char **arguments, cli_options *options) {
    *options = (cli_options){
        .command = command, .settings = schema_settings(), .inputs = (const char **)arguments};
    bool only_inputs = false;
    for (int at = 0; at < count && !options->help; at++) {
        char *text = arguments[at];
        if (only_inputs || text[0] != '-' || text[1] == '\0')
            options->inputs[options->input_count++] = text;
        else if (strcmp(text, "--") == 0)
            only_inputs = true;
        else
            TRY(parse_option(count, arguments, &at, options));
        options->help = pinfeed_settings_whole(options->settings, "help");
    }
    options->json = pinfeed_settings_whole(options->settings, "json");
    return options->help ? 0 : check(options);
}

pinfeed_status options_try_inputs(const cli_options *options, pinfeed_source **out,
                                  pinfeed_error *error) {
    pinfeed_settings_on_progress(options->settings, progress_show_task, NULL);
    pinfeed_status status = pinfeed_source_open_with(options->inputs, options->input_count,
                                                     options->settings, out, error);
    progress_erase();
    return status;
}

int options_open_inputs(const cli_options *options, pinfeed_source **out) {
    pinfeed_error error;
    return checked(options_try_inputs(options, out, &error), &error);
}
