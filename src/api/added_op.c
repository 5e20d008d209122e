/* An op that a program provides, behind the library's own interface. */
#include "api/registry.h"
#include "base/sized.h"

#include <stdlib.h>

typedef struct added_op {
    pf_op op;
    pinfeed_op calls;
} added_op;

typedef struct call {
    const pinfeed_op *calls;
    const void *config;
    uint64_t key;
} call;

static pinfeed_status attempt(const pf_action *action, const pf_picture *input, uint8_t *out,
                              pinfeed_error *error) {
    call self;
    memcpy(&self, action->parameters, sizeof self);
    pf_form form = action->output;
    size_t row_bytes = (size_t)form.size.width * form.type.bytes;
    for (int64_t y = 0; y < form.size.height; y++)
        memcpy(out + (size_t)y * row_bytes, pf_picture_at(input, 0, y), row_bytes);
    pinfeed_pixels image = {out, form.type.dtype, (uint32_t)form.size.height,
                            (uint32_t)form.size.width, (uint32_t)form.type.channels};
    pinfeed_status status = pf_callback_status(
        self.calls->run(self.calls->user, self.config, self.key, &image, pf_cleared(error)), error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", self.calls->name);
    return status;
}

static void draw(const pf_op *op, const void *config, uint64_t key, pf_actions *actions) {
    static const pf_routine routine = {.attempt = attempt};
    call parameters = {&((const added_op *)op)->calls, config, key};
    pf_add_routine(actions, &routine, &parameters, sizeof parameters);
    pf_geometry copy = pf_unchanged(actions->form.size);
    pf_add_sweep(actions, &copy);
}

static pinfeed_status check_name(const char *name, pinfeed_error *error) {
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the name of the op '%s' must be small letters, digits and hyphens", name);
    for (size_t i = 0; pf_op_at(i); i++)
        if (!strcmp(pf_op_at(i)->info.name, name))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "there is an op '%s' already; rename yours", name);
    return PINFEED_OK;
}

pinfeed_status pinfeed_op_register(const pinfeed_op *op, pinfeed_error *error) {
    added_op added;
    const pinfeed_op *calls = &added.calls;
    PF_TRY(pf_sized_import(&added.calls, sizeof added.calls, op, "pinfeed_op", error));
    if (!calls->name || !calls->run)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "an op needs a name and run()");
    PF_TRY(check_name(calls->name, error));
    pinfeed_settings *schema;
    PF_TRY(pinfeed_settings_create_for(calls->options, calls->option_count, &schema, error));
    pinfeed_settings_destroy(schema);
    added.op = (pf_op){
        .info = {calls->name, calls->help ? calls->help : "", calls->options, calls->option_count},
        .config_bytes = calls->config_bytes,
        .configure = calls->configure,
        .stream = pf_hash_text(0, calls->name) | UINT64_C(1) << 63,
        .draw_added = draw};
    added_op *kept = pf_duplicate(&added, 1, sizeof added);
    pinfeed_status status = kept ? pf_add_op(&kept->op, error) : PF_NO_MEMORY(error);
    if (status != PINFEED_OK)
        free(kept);
    return status;
}
