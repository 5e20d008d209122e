/* Settings own a copy of each row of their schema, and one value for each: the one given, or else
 * the default. Names are unique. */
#include "base/settings.h"

#include "base/error.h"
#include "base/option_value.h"
#include "base/sized.h"

#include <stdlib.h>
#include <string.h>

typedef struct setting {
    pinfeed_option option;
    pf_option_value value;
    bool given;
} setting;

struct pinfeed_settings {
    setting *rows;
    size_t count;
    pinfeed_on_progress *on_progress;
    void *progress_user;
};

static setting *find_named(const pinfeed_settings *settings, const char *name, size_t length) {
    for (size_t i = 0; settings && i < settings->count; i++) {
        const char *known = settings->rows[i].option.name;
        if (known[0] == name[0] && strncmp(known, name, length) == 0 && !known[length])
            return &settings->rows[i];
    }
    return NULL;
}

static setting *find(const pinfeed_settings *settings, const char *name) {
    return name ? find_named(settings, name, strlen(name)) : NULL;
}

static pinfeed_status check_row(const pinfeed_settings *settings, const pinfeed_option *option,
                                pinfeed_error *error) {
    const char *name = option->name ? option->name : "";
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "an option is named '%s'; use lower case, digits and underscores", name);
    if (find(settings, name))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "two options are named '%s'", name);
    if (!pinfeed_option_type_name(option->type) || !pinfeed_option_scope_name(option->scope))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the option '%s' has a type or a scope that pinfeed %s lacks", name,
                       pinfeed_version());
    if (option->type == PINFEED_OPTION_CHOICE && !option->choices)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the option '%s' has no choices", name);
    return PINFEED_OK;
}

pinfeed_status pinfeed_settings_add_option(pinfeed_settings *settings, const pinfeed_option *option,
                                           pinfeed_error *error) {
    if (!settings)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the settings are NULL");
    setting row = {0};
    PF_TRY(pf_sized_import(&row.option, sizeof row.option, option, "pinfeed_option", error));
    PF_TRY(check_row(settings, &row.option, error));
    size_t count = settings->count;
    if ((count & (count + 1)) == 0) { /* full at 0, 1, 3, 7, ... */
        setting *grown = realloc(settings->rows, (2 * count + 1) * sizeof *grown);
        if (!grown)
            return PF_NO_MEMORY(error);
        settings->rows = grown;
    }
    const char *text = row.option.default_value;
    pinfeed_status status =
        text ? pf_option_parse(&row.option, text, &row.value, error) : PINFEED_OK;
    if (status == PINFEED_OK)
        settings->rows[settings->count++] = row;
    else
        pf_option_value_free(&row.value);
    return status;
}

pinfeed_status pinfeed_settings_create_for(const pinfeed_option *schema, size_t count,
                                           pinfeed_settings **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    if (!out || (count && !schema))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the schema or the output is NULL");
    pinfeed_settings *settings = calloc(1, sizeof *settings);
    pinfeed_status status = settings ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = pinfeed_settings_add_option(settings, pf_sized_at(schema, i), error);
    if (status == PINFEED_OK)
        *out = settings;
    else
        pinfeed_settings_destroy(settings);
    return status;
}

void pinfeed_settings_destroy(pinfeed_settings *settings) {
    if (!settings)
        return;
    for (size_t i = 0; i < settings->count; i++)
        pf_option_value_free(&settings->rows[i].value);
    free(settings->rows);
    free(settings);
}

const pinfeed_option *pinfeed_settings_option(const pinfeed_settings *settings, size_t index) {
    return settings && index < settings->count ? &settings->rows[index].option : NULL;
}

const pinfeed_option *pinfeed_settings_find(const pinfeed_settings *settings, const char *name) {
    const setting *row = find(settings, name);
    return row ? &row->option : NULL;
}

static pinfeed_status find_to_set(pinfeed_settings *settings, const char *name, bool has_value,
                                  setting **row, pinfeed_error *error) {
    if (!settings || !name || !has_value)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the settings, name or value is NULL");
    if ((*row = find(settings, name)))
        return PINFEED_OK;
    pf_error_set(error, PINFEED_ERROR_ARGUMENT, "there is no option '%s'; there %s", name,
                 settings->count == 0   ? "are none"
                 : settings->count == 1 ? "is"
                                        : "are");
    for (size_t i = 0; i < settings->count; i++)
        pf_error_append(error, "%s %s", i ? "," : "", settings->rows[i].option.name);
    return PINFEED_ERROR_ARGUMENT;
}

/* Keeps `value` if making it gave PINFEED_OK, and frees whichever value is left over. */
static pinfeed_status replace(setting *row, pf_option_value *value, pinfeed_status status) {
    pf_option_value_free(status == PINFEED_OK ? &row->value : value);
    if (status == PINFEED_OK) {
        row->value = *value;
        row->given = true;
    }
    return status;
}

pinfeed_status pinfeed_settings_set(pinfeed_settings *settings, const char *name, const char *text,
                                    pinfeed_error *error) {
    setting *row;
    PF_TRY(find_to_set(settings, name, text, &row, error));
    if (row->given && row->option.type == PINFEED_OPTION_TEXTS)
        return pf_option_parse(&row->option, text, &row->value, error);
    pf_option_value value = {0};
    return replace(row, &value, pf_option_parse(&row->option, text, &value, error));
}

pinfeed_status pinfeed_settings_set_numbers(pinfeed_settings *settings, const char *name,
                                            const double *numbers, size_t count,
                                            pinfeed_error *error) {
    setting *row;
    PF_TRY(find_to_set(settings, name, numbers || !count, &row, error));
    pf_option_value value = {0};
    return replace(row, &value,
                   pf_option_take_numbers(&row->option, numbers, count, &value, error));
}

pinfeed_status pinfeed_settings_set_texts(pinfeed_settings *settings, const char *name,
                                          const char *const *texts, size_t count,
                                          pinfeed_error *error) {
    setting *row;
    PF_TRY(find_to_set(settings, name, texts || !count, &row, error));
    pf_option_value value = {0};
    return replace(row, &value, pf_option_take_texts(&row->option, texts, count, &value, error));
}

pinfeed_status pf_settings_copy_option(pinfeed_settings *settings, const pinfeed_option *option,
                                       const pinfeed_settings *from, pinfeed_error *error) {
    PF_TRY(pinfeed_settings_add_option(settings, option, error));
    const setting *source = find(from, option->name);
    pf_option_value value = {0};
    if (!source || !source->given)
        return PINFEED_OK;
    return replace(find(settings, option->name), &value,
                   pf_option_value_copy(&source->value, &value, error));
}

void pinfeed_settings_on_progress(pinfeed_settings *settings, pinfeed_on_progress *callback,
                                  void *user) {
    if (!settings)
        return;
    settings->on_progress = callback;
    settings->progress_user = user;
}

void pf_settings_watch(const pinfeed_settings *settings, pf_watch *watch) {
    if (settings)
        pf_watch_begin(watch, settings->on_progress, settings->progress_user);
}

static pinfeed_status check_needs(const pinfeed_settings *settings, const pinfeed_option *option,
                                  pinfeed_error *error) {
    pinfeed_error lack;
    pf_error_set(&lack, PINFEED_ERROR_ARGUMENT, "`%s` needs", option->name);
    for (const char *name = option->needs; *name;) {
        size_t length = strcspn(name, "|");
        const setting *other = find_named(settings, name, length);
        if (other && other->given)
            return PINFEED_OK;
        pf_error_append(&lack, "%s `%.*s`", name == option->needs ? "" : " or", (int)length, name);
        name += length + (name[length] == '|');
    }
    return pf_error_copy(error, &lack);
}

pinfeed_status pinfeed_settings_check(const pinfeed_settings *settings, pinfeed_error *error) {
    for (size_t i = 0; settings && i < settings->count; i++) {
        const setting *row = &settings->rows[i];
        if (row->option.required && !row->given)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "`%s` must be given", row->option.name);
        if (row->option.needs && row->given)
            PF_TRY(check_needs(settings, &row->option, error));
    }
    return PINFEED_OK;
}

static const pf_option_value *value_of(const pinfeed_settings *settings, const char *name) {
    static const pf_option_value empty;
    const setting *row = find(settings, name);
    return row ? &row->value : &empty;
}

bool pinfeed_settings_given(const pinfeed_settings *settings, const char *name) {
    const setting *row = find(settings, name);
    return row && row->given;
}

uint64_t pinfeed_settings_whole(const pinfeed_settings *settings, const char *name) {
    return value_of(settings, name)->whole;
}

double pinfeed_settings_real(const pinfeed_settings *settings, const char *name) {
    const pf_option_value *value = value_of(settings, name);
    return value->number_count ? value->numbers[0] : 0;
}

const char *pinfeed_settings_text(const pinfeed_settings *settings, const char *name) {
    const pf_option_value *value = value_of(settings, name);
    return value->text_count ? value->texts[0] : NULL;
}

const double *pinfeed_settings_numbers(const pinfeed_settings *settings, const char *name,
                                       size_t *count) {
    const pf_option_value *value = value_of(settings, name);
    *count = value->number_count;
    return value->numbers;
}

const char *const *pinfeed_settings_texts(const pinfeed_settings *settings, const char *name,
                                          size_t *count) {
    const pf_option_value *value = value_of(settings, name);
    *count = value->text_count;
    return (const char *const *)value->texts;
}
