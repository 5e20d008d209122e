#include "api/unused_options.h"

#include "api/images.h"
#include "api/registry.h"
#include "base/sized.h"
#include "base/util.h"

#include <stdlib.h>

static bool has_option(const pf_format *format, const char *name) {
    for (size_t i = 0; i < format->option_count; i++)
        if (!strcmp(((const pinfeed_option *)pf_sized_at(format->options, i))->name, name))
            return true;
    return false;
}

/* A front end may well give an option its default, or an empty list. */
static bool is_changed(const pinfeed_settings *settings, const pinfeed_option *option) {
    const char *text = pinfeed_settings_text(settings, option->name);
    uint64_t whole = pinfeed_settings_whole(settings, option->name);
    size_t count;
    if (!pinfeed_settings_given(settings, option->name))
        return false;
    if (option->type == PINFEED_OPTION_WHOLE && !text)
        return !option->default_value || whole != strtoull(option->default_value, NULL, 10);
    if (option->type == PINFEED_OPTION_BOOL || !text)
        return whole || pinfeed_settings_numbers(settings, option->name, &count);
    return !pf_same_text(text, option->default_value);
}

static pinfeed_status refuse_option(const pf_input *first, const char *name, const char *users,
                                    pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "`%s` is an option for %s, but the format of %s is %s; leave it out", name,
                   users, first->path, first->format->name);
}

pinfeed_status pf_check_options_are_taken(const pf_input *inputs, size_t count,
                                          const pinfeed_settings *settings, pinfeed_error *error) {
    const pf_format *format;
    for (size_t i = 0; (format = pf_format_at(i)); i++)
        for (size_t row = 0; row < format->option_count; row++) {
            const pinfeed_option *option = pf_sized_at(format->options, row);
            bool taken = !count || !is_changed(settings, option);
            for (size_t at = 0; at < count && !taken; at++)
                taken = has_option(inputs[at].format, option->name);
            if (!taken && !format->sibling) /* which has the same options, and a better name */
                return refuse_option(inputs, option->name, format->name, error);
        }
    for (size_t at = 0; at < count; at++)
        if (inputs[at].format->holds_images)
            return PINFEED_OK;
    const char *name = count ? pf_given_decoding_option(settings) : NULL;
    return name ? refuse_option(inputs, name, "images in a folder, tar or list", error)
                : PINFEED_OK;
}
