/* The library's whole schema: the loader's rows, those for every source, and the seams' own. */
#include "api/options.h"

#include "api/fit_rows.h"
#include "api/images.h"
#include "api/inputs.h"
#include "api/loader_options.h"
#include "api/open.h"
#include "api/registry.h"
#include "api/sounds.h"
#include "api/targets.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/util.h"

static const pinfeed_option source_schema[] = {
    PINFEED_OPTION(SIZE, "memory_budget", .topic = "resources",
                   .help = "for the ring and the caches; K, M, G and T are powers of 1024 "
                           "(default: a quarter of the available memory)"),
    PINFEED_OPTION(CHOICE, "io", .topic = "resources", .choices = "auto|map|read",
                   .default_value = "auto",
                   .help = "map files, or read them, which is slower but makes a truncated file an "
                           "ordinary error and not SIGBUS"),
    PINFEED_OPTION(TEXT, "cache_dir", .topic = "resources", .placeholder = "DIR",
                   .help = "keep fetched data and indexes here (default: $PINFEED_CACHE_DIR, else "
                           "pinfeed in $XDG_CACHE_HOME or ~/.cache)"),
    PINFEED_OPTION(SIZE, "cache_size", .topic = "resources", .choices = "0", .placeholder = "SIZE",
                   .help = "the most that the disk cache holds; 0 turns it off (default: a quarter "
                           "of the disk's free space)"),
    PINFEED_OPTION(REALS, "mix", .topic = "files", .placeholder = "W,W,...",
                   .help = "draw from the inputs by these weights, one for each; a pattern is one "
                           "input. It adds the field source"),
    PINFEED_OPTION(CHOICE, "read_as", .topic = "files", .choices = "latest|1.0",
                   .default_value = "latest",
                   .help = "1.0 finds samples and labels as release 1.0 did, mistakes included, so "
                           "that a state from it fits"),
};

static const pinfeed_option *source_option(size_t index) {
    return index < PF_COUNT(source_schema) ? &source_schema[index]
                                           : pf_image_option(index - PF_COUNT(source_schema));
}

static pinfeed_status add_options(pinfeed_settings *settings, pinfeed_error *error) {
    const pinfeed_option *option;
    for (size_t i = 0; (option = pf_loader_option(i)); i++)
        PF_TRY(pinfeed_settings_add_option(settings, option, error));
    for (size_t i = 0; (option = source_option(i)); i++)
        PF_TRY(pinfeed_settings_add_option(settings, option, error));
    for (size_t i = 0; (option = pf_target_option(i)); i++)
        PF_TRY(pinfeed_settings_add_option(settings, option, error));
    for (size_t i = 0; (option = pf_sound_option(i)); i++)
        PF_TRY(pinfeed_settings_add_option(settings, option, error));
    for (size_t i = 0; (option = pf_fit_rows_option(i)); i++)
        PF_TRY(pinfeed_settings_add_option(settings, option, error));
    return pf_add_seam_options(settings, error);
}

pinfeed_status pinfeed_settings_create(pinfeed_settings **out, pinfeed_error *error) {
    PF_TRY(pinfeed_settings_create_for(NULL, 0, out, error));
    pinfeed_status status = add_options(*out, error);
    if (status != PINFEED_OK) {
        pinfeed_settings_destroy(*out);
        *out = NULL;
    }
    return status;
}

pinfeed_status pf_opening_begin(pf_opening *opening, const pinfeed_settings *settings,
                                pinfeed_error *error) {
    opening->defaults = NULL;
    PF_TRY(settings ? pinfeed_settings_check(settings, error)
                    : pinfeed_settings_create(&opening->defaults, error));
    opening->settings = settings ? settings : opening->defaults;
    pf_settings_watch(settings, &opening->watch);
    return PINFEED_OK;
}

pinfeed_status pf_opening_end(pf_opening *opening, pinfeed_status status, pinfeed_error *error) {
    pinfeed_settings_destroy(opening->defaults);
    return pf_watch_end(&opening->watch, status, error);
}

pinfeed_status pinfeed_source_open_with(const char *const *inputs, size_t count,
                                        const pinfeed_settings *settings, pinfeed_source **out,
                                        pinfeed_error *error) {
    if (out)
        *out = NULL;
    pf_opening opening;
    PF_TRY(pf_opening_begin(&opening, settings, error));
    return pf_opening_end(&opening, pf_open_inputs(inputs, count, opening.settings, out, error),
                          error);
}

pinfeed_status pinfeed_list_members(const char *input, const pinfeed_settings *settings,
                                    pinfeed_contents_visitor *visit, void *user,
                                    pinfeed_error *error) {
    if (!input || !visit)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the input or the function is NULL");
    pf_opening opening;
    PF_TRY(pf_opening_begin(&opening, settings, error));
    pinfeed_status status = pf_list_input_members(input, opening.settings, visit, user, error);
    return pf_opening_end(&opening, status, error);
}
