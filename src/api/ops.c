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

/* A list of ops, as far as it has been read. */
typedef struct reading {
    pf_tail *tail; /* or NULL */
    pf_phase phase;
} reading;

/* That of the op, or of a group's first member. */
static pf_phase phase_of(const char *written) {
    const char *name = written;
    for (const char *at; *(at = name + strcspn(name, "[;]")) == '[';)
        name = at + 1;
    size_t length = strcspn(name, ":;]");
    for (size_t i = 0; pf_op_at(i); i++)
        if (!strncmp(pf_op_at(i)->info.name, name, length) && !pf_op_at(i)->info.name[length])
            return pf_op_at(i)->phase;
    return PF_ON_PIXELS;
}

static pinfeed_status note_labels(pf_tail *tail, const pinfeed_settings *arguments,
                                  pinfeed_error *error) {
    const char *field = pinfeed_settings_text(arguments, "labels_getter");
    int64_t classes = (int64_t)pinfeed_settings_whole(arguments, "num_classes");
    field = strcmp(field, "default") != 0 ? field : NULL;
    if ((classes && tail->classes && classes != tail->classes) ||
        (field && tail->labels && strcmp(field, tail->labels) != 0))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "all ops that mix need the same num_classes and labels_getter");
    tail->classes = classes ? classes : tail->classes;
    if (field && !tail->labels && !(tail->labels = strdup(field)))
        return PF_NO_MEMORY(error);
    return PINFEED_OK;
}

static pinfeed_status add_to(const reading *self, pf_chain *chain, const pf_op *op,
                             const pinfeed_settings *arguments, pinfeed_error *error) {
    if (!op->choose && op->phase != self->phase)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the ops on pixels come first, then erasing, and then mixing, and a group "
                       "holds only one of those kinds; reorder them");
    if (!op->choose && op->phase == PF_ON_BATCHES)
        PF_TRY(note_labels(self->tail, arguments, error));
    return pf_chain_add(chain, op, arguments, error);
}

static pinfeed_status add_nested(const reading *self, pf_chain *chain, const char *written,
                                 int depth, pinfeed_error *error) {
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
        status = add_to(self, chain, op, arguments, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "the op '%s'", written);
    size_t count = 0;
    const char *const *members = status == PINFEED_OK && op->choose
                                     ? pinfeed_settings_texts(arguments, "transforms", &count)
                                     : NULL;
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = add_nested(self, pf_chain_last_members(chain), members[i], depth + 1, error);
    pinfeed_settings_destroy(arguments);
    free(copy);
    return status;
}

pinfeed_status pf_add_written_op(pf_chain *chain, const char *written, pinfeed_error *error) {
    if (phase_of(written) != PF_ON_PIXELS)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the op '%s' follows normalising; give it in `op`, for all views", written);
    return add_nested(&(reading){.phase = PF_ON_PIXELS}, chain, written, 0, error);
}

pinfeed_status pf_add_written_ops(pf_chain *chain, pf_tail *tail, const char *const *written,
                                  size_t count, pinfeed_error *error) {
    pf_chain *chains[] = {chain, &tail->rows, &tail->batches};
    reading self = {tail, PF_ON_PIXELS};
    for (size_t i = 0; i < count; i++) {
        self.phase = PF_MAX(self.phase, phase_of(written[i]));
        PF_TRY(add_nested(&self, chains[self.phase], written[i], 0, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_add_tail(pinfeed_source **source, const pinfeed_settings *settings,
                           pinfeed_error *error) {
    size_t count;
    const char *const *written = pinfeed_settings_texts(settings, "op", &count);
    while (count && phase_of(*written) == PF_ON_PIXELS)
        written++, count--;
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = pf_hash_text(hash, written[i]) | 1;
    /* Python gives one list to the files and again to the arrays that it joins to them. */
    if (!count || hash == (*source)->traits.tail_hash)
        return PINFEED_OK;
    if ((*source)->traits.tail)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the source is erased or mixed already; give all of those ops in one list");
    pf_tail tail = {0};
    pinfeed_source *tailed = NULL;
    pinfeed_status status = pf_add_written_ops(NULL, &tail, written, count, error);
    if (status == PINFEED_OK)
        status = pf_tail_attach(*source, &tail, hash, &tailed, error);
    pf_tail_clear(&tail);
    if (tailed) {
        pinfeed_source_release(*source);
        *source = tailed;
    }
    return status;
}
