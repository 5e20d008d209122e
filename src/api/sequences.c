#include "api/sequences.h"

#include "base/settings.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/cut.h"
#include "source/pack.h"

#define SEQUENCE_OPTION(kind, ...) PINFEED_OPTION(kind, __VA_ARGS__, .topic = "sequences")

static const pinfeed_option schema[] = {
    SEQUENCE_OPTION(WHOLE, "max_length", .positive = true,
                    .help = "keep only the first N items of each sequence"),
    SEQUENCE_OPTION(WHOLE, "pack", .positive = true, .max = 1 << 24,
                    .help = "fill rows of N tokens with whole documents, and add position_ids and "
                            "segment_ids"),
    SEQUENCE_OPTION(TEXT, "pack_by", .placeholder = "FIELD", .needs = "pack",
                    .help =
                        "the tokens to pack (default: x or input_ids, else the first sequence)"),
};

const pinfeed_option *pf_sequence_option(size_t index) {
    return index < PF_COUNT(schema) ? &schema[index] : NULL;
}

pinfeed_status pf_fit_sequences(pinfeed_source **source, const pinfeed_settings *settings,
                                pinfeed_error *error) {
    uint32_t max_length = (uint32_t)pinfeed_settings_whole(settings, "max_length");
    uint32_t row_length = (uint32_t)pinfeed_settings_whole(settings, "pack");
    pinfeed_source *fitted;
    if (max_length) {
        PF_TRY(pf_source_cut(*source, max_length, &fitted, error));
        pinfeed_source_release(*source);
        *source = fitted;
    }
    if (row_length) {
        const char *field = pinfeed_settings_text(settings, "pack_by");
        PF_TRY(pf_source_pack(*source, field, row_length, &fitted, error));
        pinfeed_source_release(*source);
        *source = fitted;
    }
    return PINFEED_OK;
}

pinfeed_status pinfeed_source_fit_sequences(pinfeed_source *source,
                                            const pinfeed_settings *settings, pinfeed_source **out,
                                            pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    if (!source)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the source is NULL");
    PF_TRY(pinfeed_settings_check(settings, error));
    pf_watch watch;
    pinfeed_error cause;
    pf_settings_watch(settings, &watch);
    pinfeed_source_retain(source);
    pinfeed_status status = pf_fit_sequences(&source, settings, &cause);
    if (status != PINFEED_OK)
        pf_error_copy(error, &cause);
    return pf_watch_end(&watch, pf_source_finish(source, status, out), error);
}
