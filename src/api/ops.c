#include "api/ops.h"

#include "api/registry.h"

#include <stdlib.h>

enum { MAX_NESTING = 16 };

const pinfeed_op_info *pinfeed_op_get(size_t index) {
    return pf_op_at(index) ? &pf_op_at(index)->info : NULL;
}

pinfeed_status pf_find_op(const char *name, const pf_op **op, pinfeed_settings **arguments,
                          pinfeed_error *error) {
    for (size_t i = 0; (*op = pf_op_at(i)); i++)
        if (!strcmp((*op)->info.name, name))
            return pinfeed_settings_create_for((*op)->info.options, (*op)->info.option_count,
                                               arguments, error);
    pf_error_set(error, PINFEED_ERROR_ARGUMENT, "there is no such op; there are");
    for (size_t i = 0; pf_op_at(i); i++)
        pf_error_append(error, "%s %s", i ? "," : "", pf_op_at(i)->info.name);
    return PINFEED_ERROR_ARGUMENT;
}

/* strsep(), but not inside brackets. */
static char *cut_at(char **rest, char separator) {
    char *start = *rest;
    int depth = 0;
    for (char *at = start; at && *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (*at == separator && !depth) {
            *at = '\0';
            *rest = at + 1;
            return start;
        }
    }
    *rest = NULL;
    return start;
}

static pinfeed_status set_list(pinfeed_settings *arguments, const char *key, char *list,
                               pinfeed_error *error) {
    size_t length = strlen(list);
    if (length < 3 || list[0] != '[' || list[length - 1] != ']')
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s takes one or more ops, written as [OP;OP...]", key);
    list++ [length - 1] = '\0';
    for (const char *member; (member = cut_at(&list, ';'));)
        PF_TRY(pinfeed_settings_set(arguments, key, member, error));
    return PINFEED_OK;
}

/* `text` is "KEY=VALUE:KEY=VALUE", which is cut up; or NULL. */
static pinfeed_status set_arguments(pinfeed_settings *arguments, char *text, pinfeed_error *error) {
    for (char *value; (value = cut_at(&text, ':'));) {
        const char *key = strsep(&value, "=");
        if (!value)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "'%s' is not KEY=VALUE; write it as in resize:size=256", key);
        if (pinfeed_settings_given(arguments, key))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s is given twice", key);
        const pinfeed_option *option = pinfeed_settings_find(arguments, key);
        PF_TRY(option && option->type == PINFEED_OPTION_TEXTS
                   ? set_list(arguments, key, value, error)
                   : pinfeed_settings_set(arguments, key, value, error));
    }
    return PINFEED_OK;
}

static pinfeed_status add_nested(pf_chain *chain, const char *written, int depth,
                                 pinfeed_error *error) {
    if (depth > MAX_NESTING)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "ops are nested more than %d deep",
                       MAX_NESTING);
    char *copy = strdup(written), *rest = copy;
    const pf_op *op;
    pinfeed_settings *arguments = NULL;
    pinfeed_status status =
        copy ? pf_find_op(strsep(&rest, ":"), &op, &arguments, error) : PF_NO_MEMORY(error);
    if (status == PINFEED_OK)
        status = set_arguments(arguments, rest, error);
    if (status == PINFEED_OK)
        status = pf_chain_add(chain, op, arguments, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "the op '%s'", written);
    size_t count = 0;
    const char *const *members = status == PINFEED_OK && op->choose
                                     ? pinfeed_settings_texts(arguments, "transforms", &count)
                                     : NULL;
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = add_nested(pf_chain_last_members(chain), members[i], depth + 1, error);
    pinfeed_settings_destroy(arguments);
    free(copy);
    return status;
}

pinfeed_status pf_add_written_op(pf_chain *chain, const char *written, pinfeed_error *error) {
    return add_nested(chain, written, 0, error);
}
