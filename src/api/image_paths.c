/* Images whose paths a program has listed itself. */
#include "api/images.h"
#include "api/ops.h"
#include "api/registry.h"
#include "api/targets.h"
#include "base/settings.h"
#include "formats/image_files.h"
#include "source/combine.h"

typedef struct listed_paths {
    pf_input input;
    const char *const *paths;
    size_t count;
} listed_paths;

static pinfeed_status list_paths(pf_image_files *files, const pf_input *input,
                                 pf_open_context *context, pinfeed_error *error) {
    (void)context;
    const listed_paths *self = (const listed_paths *)input;
    for (size_t i = 0; i < self->count; i++) {
        if (!self->paths[i])
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "path %zu is NULL", i);
        PF_TRY(pf_image_files_add(files, "", self->paths[i], (pf_label){0}, error));
    }
    return PINFEED_OK;
}

static const pinfeed_storage *local_storage(void) {
    const pinfeed_storage *calls;
    for (size_t i = 0; (calls = pf_storage_at(i))->scheme;)
        i++;
    return calls;
}

static pinfeed_status open_paths(listed_paths *listed, pf_open_context *context,
                                 pinfeed_source **source, pinfeed_error *error) {
    bool has_images = false;
    PF_TRY(pinfeed_settings_check(context->settings, error));
    PF_TRY(pf_check_image_options(context->settings, error));
    PF_TRY(pf_storage_connect(local_storage(), context->settings, &listed->input.storage, error));
    PF_TRY(pf_image_files_open(list_paths, true, &listed->input, 1, context, source, error));
    PF_TRY(pf_add_image_stages(source, context->settings, &has_images, error));
    PF_TRY(pf_add_array_stages(source, context->settings, has_images, error));
    PF_TRY(pf_add_target_stage(source, context->settings, true, error));
    return pf_add_tail(source, context->settings, error);
}

pinfeed_status pinfeed_source_from_image_files(const char *const *paths, size_t count,
                                               const pinfeed_settings *settings,
                                               pinfeed_source **out, pinfeed_error *error) {
    static const pf_format format = {.name = "image"};
    PF_TRY(pf_clear_source_output(out, error));
    if (!paths || !count || !settings)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "give at least one path, and settings");
    listed_paths listed = {{.path = paths[0], .format = &format}, paths, count};
    pf_open_context context = {.settings = settings};
    pinfeed_error cause;
    pinfeed_source *source = NULL;
    pf_watch watch;
    pf_settings_watch(settings, &watch);
    pinfeed_status status = open_paths(&listed, &context, &source, &cause);
    pf_storage_release(listed.input.storage);
    pf_warnings_clear(&context.warnings);
    if (status == PINFEED_OK) {
        *out = source;
    } else {
        pinfeed_source_release(source);
        pf_error_copy(error, &cause);
    }
    return pf_watch_end(&watch, status, error);
}
