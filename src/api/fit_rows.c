#include "api/fit_rows.h"

#include "base/settings.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/cut.h"
#include "source/pack.h"
#include "source/patch.h"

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
    PINFEED_OPTION(EXTENT, "patch", .topic = "arrays", .placeholder = "DxHxW",
                   .max_count = PINFEED_MAX_DIMS - 1,
                   .help = "take a random patch of each row, at one place in every field that has "
                           "those axes; give any number of sides"),
    PINFEED_OPTION(WHOLE, "patch_axis", .topic = "arrays", .needs = "patch",
                   .max = PINFEED_MAX_DIMS - 2,
                   .help = "the first axis of a row that the patch cuts, from 0 (default: it cuts "
                           "the last axes that are not channels)"),
};

const pinfeed_option *pf_fit_rows_option(size_t index) {
    return index < PF_COUNT(schema) ? &schema[index] : NULL;
}

static pinfeed_status take_patches(pinfeed_source *source, const pinfeed_settings *settings,
                                   pinfeed_source **out, pinfeed_error *error) {
    size_t rank;
    const double *sides = pinfeed_settings_numbers(settings, "patch", &rank);
    int64_t size[PINFEED_MAX_DIMS];
    for (size_t i = 0; i < rank; i++)
        size[i] = (int64_t)sides[i];
    int axis = pinfeed_settings_given(settings, "patch_axis")
                   ? (int)pinfeed_settings_whole(settings, "patch_axis")
                   : -1;
    return pf_source_patch(source, size, (uint32_t)rank, axis, out, error);
}

pinfeed_status pf_fit_rows(pinfeed_source **source, const pinfeed_settings *settings,
                           pinfeed_error *error) {
    uint32_t max_length = (uint32_t)pinfeed_settings_whole(settings, "max_length");
    uint32_t row_length = (uint32_t)pinfeed_settings_whole(settings, "pack");
    pinfeed_source *fitted;
    if (pinfeed_settings_given(settings, "patch")) {
        PF_TRY(take_patches(*source, settings, &fitted, error));
        pinfeed_source_release(*source);
        *source = fitted;
    }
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

pinfeed_status pinfeed_source_fit_rows(pinfeed_source *source, const pinfeed_settings *settings,
                                       pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    if (!source)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the source is NULL");
    PF_TRY(pinfeed_settings_check(settings, error));
    pf_watch watch;
    pinfeed_error cause;
    pf_settings_watch(settings, &watch);
    pinfeed_source_retain(source);
    pinfeed_status status = pf_fit_rows(&source, settings, &cause);
    if (status != PINFEED_OK)
        pf_error_copy(error, &cause);
    return pf_watch_end(&watch, pf_source_finish(source, status, out), error);
}
