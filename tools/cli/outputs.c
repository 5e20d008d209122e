#include "outputs.h"

#include "failure.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct output {
    const char *option;
    const char *signature;
    const char *kind;
    bool is_data; /* an input may be of this kind too */
} output;

static const output outputs[] = {
    {"save_state", PINFEED_STATE_SIGNATURE, "a saved state", false},
    {"trace", PINFEED_TRACE_SIGNATURE, "a trace", false},
    {"output", "\x89PNG\r\n\x1a\n", "a PNG image", true},
    {0},
};

/* Every release's previews are 8-bit RGB, with one sRGB chunk between the header and the pixels. */
static bool is_other_picture(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || !facts.st_size)
        return false;
    char start[54] = {0};
    FILE *file = fopen(path, "rbe");
    bool is_preview = file && fread(start, sizeof start, 1, file) == 1 &&
                      !memcmp(start + 24, "\x08\x02", 2) && !memcmp(start + 37, "sRGB", 4) &&
                      !memcmp(start + 50, "IDAT", 4);
    if (file)
        fclose(file);
    return !is_preview;
}

/* `preview -o *.png` puts the first picture in the output's place, where it is no longer an input.
 */
static int check_preview(const cli_options *options) {
    const char *path = pinfeed_settings_text(options->settings, "output");
    const char *slash = path ? strrchr(path, '/') : NULL;
    size_t folder = slash ? (size_t)(slash + 1 - path) : 0;
    for (size_t i = 0; path && i < options->input_count; i++) {
        const char *input = options->inputs[i], *ending = strrchr(input, '.');
        if (!strncmp(input, path, folder) && !strchr(input + folder, '/') && ending &&
            !strcasecmp(ending, ".png") && is_other_picture(path))
            return fail_run("`output`: will not overwrite %s: it is not a preview, and may be an "
                            "input like %s; give another name, or remove the file first",
                            path, input);
    }
    return 0;
}

int outputs_check_kinds(const cli_options *options) {
    const pinfeed_settings *settings = options->settings;
    const char *state = pinfeed_settings_text(settings, "save_state");
    const char *trace = pinfeed_settings_text(settings, "trace");
    if (state && trace && strcmp(state, trace) == 0)
        return fail_usage("--save-state and --trace are both %s; give each its own file", state);
    for (const output *each = outputs; each->option; each++) {
        const char *path = pinfeed_settings_text(settings, each->option);
        pinfeed_error error;
        if (path && pinfeed_check_file_kind(path, each->signature, each->kind, &error) < 0)
            return fail_run("`%s`: %s", each->option, error.message);
    }
    return check_preview(options);
}

/* A job that resumes must not look up a million images to learn that its state is none of them. */
static bool may_be_input(const output *of, const char *path) {
    struct stat facts;
    return of->is_data || (stat(path, &facts) == 0 && facts.st_size == 0);
}

int outputs_check_inputs(const pinfeed_settings *settings, const pinfeed_source *source) {
    for (const output *each = outputs; each->option; each++) {
        const char *path = pinfeed_settings_text(settings, each->option);
        pinfeed_error error;
        if (path && may_be_input(each, path) && pinfeed_check_not_input(path, source, &error) < 0)
            return fail_run("`%s`: %s", each->option, error.message);
    }
    return 0;
}
