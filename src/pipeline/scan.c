#include "pipeline/scan.h"

#include "base/progress.h"
#include "base/util.h"
#include "codec/image.h"
#include "pipeline/scanners.h"

#include <stdlib.h>

/* Saved state depends on it. */
enum { FINGERPRINT_IMAGES = 16 };

/* Each axis has its own bounds. It starts zeroed. */
typedef struct size_range {
    pf_extent least, most;
} size_range;

static pinfeed_status read_facts(const pf_encoded *file, bool ignore_exif, pf_row_facts *facts,
                                 pinfeed_error *error) {
    pf_image_header header;
    PF_TRY(pf_image_read_header(file, ignore_exif, &header, error));
    pf_extent upright = pf_frame_upright(&(pf_frame){header.stored, header.orientation, 1});
    facts->image.width = (uint32_t)upright.width;
    facts->image.height = (uint32_t)upright.height;
    facts->image.traits = header.traits;
    return PINFEED_OK;
}

static pinfeed_status read_upright(const pf_encoded *file, pf_row_facts *facts,
                                   pinfeed_error *error) {
    return read_facts(file, false, facts, error);
}

static pinfeed_status read_as_stored(const pf_encoded *file, pf_row_facts *facts,
                                     pinfeed_error *error) {
    return read_facts(file, true, facts, error);
}

static pf_extent extent_of(const pf_row_facts *facts) {
    return (pf_extent){facts->image.width, facts->image.height};
}

static bool are_possible(const pf_row_facts *facts) {
    return facts->image.traits <= UINT8_MAX &&
           pf_check_image_size(extent_of(facts), "", NULL) == PINFEED_OK;
}

static const pf_scan upright = {"measuring images", "image sizes 1", read_upright, are_possible};
static const pf_scan as_stored = {"measuring images", "stored image sizes 1", read_as_stored,
                                  are_possible};

static void widen(size_range *range, pf_extent more) {
    pf_extent least = range->most.width ? range->least : more;
    range->least = (pf_extent){PF_MIN(least.width, more.width), PF_MIN(least.height, more.height)};
    range->most =
        (pf_extent){PF_MAX(range->most.width, more.width), PF_MAX(range->most.height, more.height)};
}

static pinfeed_status measure(const pf_views *views, pf_extent image, size_range *ranges,
                              pinfeed_error *error) {
    pf_extent sizes[PF_MAX_VIEWS];
    for (size_t view = 0; view < views->count; view++)
        PF_TRY(pf_chain_measure(&views->chains[view], PF_ALL_OPS, image, PF_RGB_PIXELS,
                                &sizes[view], error));
    for (size_t view = 0; view < views->count; view++)
        widen(&ranges[view], sizes[view]);
    return PINFEED_OK;
}

/* The first image is bad, or else the ops cannot take it. */
static pinfeed_status refuse_all(pf_stage_reader *reader, const pf_scan *scan,
                                 const pf_row_facts *first, pinfeed_error *error) {
    pinfeed_error reason;
    if (!first->image.width)
        return pf_refuse_all_rows(reader, scan, "images", error);
    measure(&reader->stage->views, extent_of(first), (size_range[PF_MAX_VIEWS]){0}, &reason);
    PF_TRY(pf_stage_name_row(reader, 0, reason.message, error));
    pf_count_unreadable(reader->stage, "images", error);
    return PINFEED_ERROR_DATA;
}

static pinfeed_status conclude(pf_stage *stage, pf_stage_reader *reader, const pf_scan *scan,
                               const pf_row_facts *facts, pf_image_losses *losses, unsigned *traits,
                               pinfeed_error *error) {
    size_range ranges[PF_MAX_VIEWS] = {0};
    for (int64_t index = 0; index < stage->inner->length; index++) {
        if (index % 65536 == 0)
            PF_TRY(pf_progress_check(error));
        pinfeed_status status =
            facts[index].image.width
                ? measure(&stage->views, extent_of(&facts[index]), ranges, error)
                : PINFEED_ERROR_DATA;
        if (status == PINFEED_ERROR_DATA)
            continue;
        PF_TRY(status);
        *traits |= facts[index].image.traits;
        PF_TRY(pf_warn_of_losses(losses, facts[index].image.traits, reader, index,
                                 &stage->combined.base.warnings, error));
    }
    for (size_t view = 0; view < stage->views.count; view++)
        pf_stage_set_size(stage, view, ranges[view].most,
                          !pf_same_extent(ranges[view].least, ranges[view].most));
    return ranges->most.width ? PINFEED_OK : refuse_all(reader, scan, facts, error);
}

pinfeed_status pf_scan_sizes(pf_stage *stage, bool ignore_exif, pf_image_losses *losses,
                             unsigned *traits, pinfeed_error *error) {
    const pf_scan *scan = ignore_exif ? &as_stored : &upright;
    pf_row_facts *facts;
    pf_stage_reader reader = {0};
    pinfeed_status status = pf_scan_all(stage, scan, &facts, error);
    if (status == PINFEED_OK)
        status = pf_stage_reader_init(&reader, stage, error);
    if (status == PINFEED_OK)
        status = conclude(stage, &reader, scan, facts, losses, traits, error);
    pf_stage_reader_clear(&reader);
    free(facts);
    return status;
}

/* An I/O error may pass, so what was learned without that image could prove wrong. */
static pinfeed_status unless_bad(pinfeed_status status) {
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

pinfeed_status pf_scan_first_traits(const pf_stage *stage, unsigned *traits, pinfeed_error *error) {
    pf_stage_reader reader = {0};
    pf_row_facts facts = {0};
    pinfeed_status status = pf_stage_reader_init(&reader, stage, error);
    if (status == PINFEED_OK)
        status = unless_bad(pf_scan_row(&reader, &as_stored, 0, &facts, error));
    pf_stage_reader_clear(&reader);
    *traits = facts.image.traits;
    return status;
}

typedef struct hasher {
    pf_stage_reader reader;
    uint64_t *hash;
} hasher;

static pinfeed_status hash_start(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                 pinfeed_error *error) {
    (void)row, (void)error;
    uint64_t *hash = ((hasher *)sink)->hash;
    *hash = pf_hash_bytes(*hash, file->bytes, PF_MIN(file->size, PF_START_BYTES));
    return PINFEED_OK;
}

pinfeed_status pf_scan_fingerprint(const pf_stage *stage, uint64_t *hash, pinfeed_error *error) {
    if (stage->inner->traits.unhashed_images)
        return PINFEED_OK;
    hasher self = {.reader.sink.put_encoded = hash_start};
    self.hash = hash;
    int64_t count = PF_MIN(stage->inner->length, FINGERPRINT_IMAGES);
    pinfeed_status status = pf_stage_reader_init(&self.reader, stage, error);
    if (status == PINFEED_OK)
        pf_hint_spread(&self.reader, count);
    for (int64_t i = 0; i < count && status == PINFEED_OK; i++)
        status = unless_bad(pf_stage_read_encoded(
            &self.reader, &(pf_sample){.index = pf_spread_row(stage, i, count)}, PF_START_BYTES,
            &(pf_read_context){0}, error));
    pf_stage_reader_clear(&self.reader);
    return status;
}
