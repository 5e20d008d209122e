#include "outputs.h"

#include "failure.h"

#include <string.h>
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

int outputs_check_kinds(const pinfeed_settings *settings) {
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
    return 0;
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
