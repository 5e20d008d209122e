#include "setup.h"

#include "failure.h"
#include "outputs.h"
#include "progress.h"
#include "sampler_files.h"

#include <inttypes.h>

/* The loader warns only if it is given no ranks at all. */
static void warn_if_rank_is_missing(const pinfeed_settings *settings, pipeline *out) {
    pinfeed_ranks launched = {.struct_size = sizeof launched};
    bool placed = pinfeed_settings_given(settings, "world_size") ||
                  pinfeed_settings_given(settings, "local_rank") ||
                  pinfeed_settings_given(settings, "local_size");
    if (!placed || pinfeed_settings_given(settings, "rank") ||
        pinfeed_ranks_from_launcher(&launched, NULL) != PINFEED_OK || launched.world_size == 1)
        return;
    notices_receive(&out->notices, PINFEED_NOTICE_WARNING,
                    "a launcher started several ranks, but without --rank each is rank 0 and gets "
                    "the same batches; add --rank auto");
}

static int create_loader(const cli_options *options, pipeline *out) {
    pinfeed_settings *settings = options->settings;
    int64_t samples = pinfeed_source_length(out->source);
    if (options->subset_file)
        TRY(read_subset(options->subset_file, samples, settings));
    if (options->weights_file)
        TRY(read_weights(options->weights_file, samples, settings));
    const pinfeed_loader_options *base =
        PINFEED_LOADER_OPTIONS(.seed = out->seed,
                               .pack_fields = pinfeed_settings_whole(settings, "pack_fields"),
                               .trace = pinfeed_settings_given(settings, "trace"),
                               .on_notice = notices_receive, .notice_user = &out->notices);
    pinfeed_error error;
    pinfeed_status status =
        pinfeed_loader_create_with(out->source, settings, NULL, 0, base, &out->loader, &error);
    progress_erase();
    return checked(status, &error);
}

int pipeline_open(const cli_options *options, pipeline *out) {
    const pinfeed_settings *settings = options->settings;
    *out = (pipeline){.seed = pinfeed_settings_whole(settings, "seed")};
    warn_if_rank_is_missing(settings, out);
    pinfeed_error error;
    pinfeed_state state = {.struct_size = sizeof state};
    const char *state_file = pinfeed_settings_text(settings, "load_state");
    if (state_file) {
        if (pinfeed_state_load(state_file, &state, &error) != PINFEED_OK)
            return fail_run("%s", error.message);
        if (!pinfeed_settings_given(settings, "seed"))
            out->seed = state.seed;
    }
    TRY(outputs_check_kinds(options));
    TRY(options_open_inputs(options, &out->source));
    TRY(outputs_check_inputs(settings, out->source));
    notices_take_warnings(&out->notices, out->source);
    TRY(create_loader(options, out));
    if (state_file && pinfeed_loader_set_state(out->loader, &state, &error) != PINFEED_OK)
        return fail_run("%s: %s", state_file, error.message);
    if (pinfeed_loader_get_info(out->loader)->epoch_samples == 0)
        return fail_run("there are no samples to load; check the input with `pinfeed inspect`");
    return 0;
}

void pipeline_close(pipeline *opened) {
    pinfeed_loader_destroy(opened->loader);
    pinfeed_source_release(opened->source);
    notices_free(&opened->notices);
}

const char *pipeline_explain_empty(const pipeline *opened) {
    static char text[256];
    const pinfeed_loader_info *info = pinfeed_loader_get_info(opened->loader);
    snprintf(text, sizeof text,
             "an epoch has no batches: its %" PRId64 " samples are fewer than the %" PRIu64
             " of one step, and --last-batch drop omits them; use keep, pad or a smaller "
             "--batch-size",
             info->epoch_samples, (uint64_t)info->batch_size * info->world_size);
    return text;
}
