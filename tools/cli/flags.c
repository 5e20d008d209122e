#include "flags.h"

#include "command_table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static pinfeed_settings *schema;

pinfeed_status schema_load(pinfeed_error *error) {
    pinfeed_status status = pinfeed_settings_create(&schema, error);
    for (const own_option *own = own_options; own->option.name && status == PINFEED_OK; own++)
        status = pinfeed_settings_add_option(schema, &own->option, error);
    return status;
}

pinfeed_settings *schema_settings(void) {
    return schema;
}

const pinfeed_option *schema_option(size_t index) {
    return pinfeed_settings_option(schema, index);
}

const char *topic_of(const pinfeed_option *option) {
    return option->topic ? option->topic : "other";
}

const char *schema_topic(size_t index) {
    const pinfeed_option *option;
    for (size_t i = 0; (option = schema_option(i)); i++) {
        size_t first = 0;
        while (strcmp(topic_of(schema_option(first)), topic_of(option)) != 0)
            first++;
        if (first == i && index-- == 0)
            return topic_of(option);
    }
    return NULL;
}

static bool means_on(const char *text) {
    return text && (strcmp(text, "on") == 0 || strcmp(text, "true") == 0);
}

const char *placeholder_of(const pinfeed_option *option) {
    if (option->placeholder)
        return option->placeholder;
    switch (option->type) {
    case PINFEED_OPTION_BOOL: return "true|false";
    case PINFEED_OPTION_SWITCH: return "auto|on|off";
    case PINFEED_OPTION_CHOICE: return option->choices;
    case PINFEED_OPTION_WHOLE: return "N";
    case PINFEED_OPTION_SIZE: return "SIZE";
    case PINFEED_OPTION_REAL: return "V";
    case PINFEED_OPTION_REALS: return option->ascending ? "MIN,MAX" : "A,B,C";
    case PINFEED_OPTION_EXTENT: return option->min_count < 2 ? "N|HxW" : "HxW";
    case PINFEED_OPTION_NAMES: return "A,B,C|@FILE";
    case PINFEED_OPTION_SAMPLES:
    case PINFEED_OPTION_WEIGHTS: return "FILE.npy";
    default: return "TEXT";
    }
}

flag flag_of(const pinfeed_option *option) {
    const own_option *own = find_own_option(option);
    bool turns_off = option->type == PINFEED_OPTION_SWITCH && option->flag;
    bool is_bool = option->type == PINFEED_OPTION_BOOL;
    flag spelled = {.letter = own ? own->letter : NULL,
                    .value = is_bool || turns_off ? NULL : placeholder_of(option),
                    .negates = turns_off || (is_bool && means_on(option->default_value))};
    snprintf(spelled.name, sizeof spelled.name, "--%s%s",
             spelled.negates && !option->flag ? "no-" : "",
             option->flag ? option->flag : option->name);
    for (char *at = spelled.name; (at = strchr(at, '_'));)
        *at = '-';
    return spelled;
}

static void append(long_text *out, const char *text) {
    size_t used = strlen(out->text);
    snprintf(out->text + used, sizeof out->text - used, "%s", text ? text : "");
}

long_text option_help(const pinfeed_option *option) {
    long_text help = {""};
    append(&help, option->help);
    if (option->type == PINFEED_OPTION_TEXTS)
        append(&help, "; may be repeated");
    if (option->type == PINFEED_OPTION_NAMES)
        append(&help, "; a file has one on each line");
    if (option->required)
        append(&help, " (required)");
    if (option->default_value) {
        append(&help, " (default: ");
        append(&help, option->default_value);
        append(&help, ")");
    }
    return help;
}

long_text flag_help(const pinfeed_option *option) {
    flag spelled = flag_of(option);
    long_text help = {""};
    append(&help, spelled.negates ? "do not " : "");
    append(&help, spelled.value ? option_help(option).text : option->help);
    return respell(help.text);
}

/* A mention stands between words, unlike most backticks in a file's name. */
static bool ends_a_word(const char *after) {
    after += strspn(after, ".,;:?)");
    return !*after || isspace((unsigned char)*after);
}

/* Appends the flag for the mention that begins at `start`, and returns its end, or NULL if there is
 * none. */
static const char *append_mention(long_text *out, const char *start) {
    char name[256];
    size_t length = strcspn(start + 1, "` ");
    const char *end = start + 1 + length;
    if (*end != '`' || length >= sizeof name || !ends_a_word(end + 1))
        return NULL;
    char *value = memcpy(name, start + 1, length);
    name[length] = '\0';
    const pinfeed_option *option = pinfeed_settings_find(schema, strsep(&value, "="));
    if (!option)
        return NULL;
    flag spelled = flag_of(option);
    append(out, value && !spelled.value && means_on(value) == spelled.negates ? "no " : "");
    append(out, spelled.name);
    if (value && spelled.value) {
        append(out, " ");
        append(out, value);
    }
    return end + 1;
}

long_text respell(const char *message) {
    long_text out = {""};
    for (const char *at = message; *at;) {
        bool begins = *at == '`' && (at == message || at[-1] == ' ' || at[-1] == '(');
        const char *end = begins ? append_mention(&out, at) : NULL;
        if (!end)
            append(&out, (char[]){*at, '\0'});
        at = end ? end : at + 1;
    }
    return out;
}
