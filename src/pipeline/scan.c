#include "pipeline/scan.h"

#include "codec/image.h"
#include "pipeline/scanners.h"

#include <inttypes.h>

/* Saved state depends on these. */
enum { FINGERPRINT_IMAGES = 16, START_BYTES = 4096 };

/* Each axis has its own bounds. It starts zeroed. */
typedef struct size_range {
    pf_extent least, most;
} size_range;

typedef struct scanner {
    pf_scanner base;
    uint64_t hash;
    bool ignore_exif;
    pf_image_losses *losses;
    pf_warnings *warnings;
    unsigned traits; /* of the last image */
    unsigned all_traits;
    size_range sizes[PF_MAX_VIEWS];
} scanner;

static pinfeed_status look_at(pf_scanner *self, int64_t index) {
    return pf_stage_read_encoded(&self->reader, &(pf_sample){.index = index}, START_BYTES,
                                 &(pf_read_context){0}, &self->error);
}

/* An I/O error may pass, so what was learned without that image could prove wrong. */
static pinfeed_status look_unless_bad(pf_scanner *self, int64_t index) {
    pinfeed_status status = look_at(self, index);
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

static void widen(size_range *range, size_range more) {
    if (!more.most.width)
        return;
    pf_extent least = range->most.width ? range->least : more.least;
    range->least =
        (pf_extent){PF_MIN(least.width, more.least.width), PF_MIN(least.height, more.least.height)};
    range->most = (pf_extent){PF_MAX(range->most.width, more.most.width),
                              PF_MAX(range->most.height, more.most.height)};
}

static pinfeed_status measure(pf_sink *sink, uint32_t row, const pf_encoded *file,
                              pinfeed_error *error) {
    (void)row;
    scanner *self = (scanner *)sink;
    pf_image_header header;
    PF_TRY(pf_image_read_header(file, self->ignore_exif, &header, error));
    const pf_views *views = &self->base.reader.stage->views;
    pf_extent upright = pf_frame_upright(&(pf_frame){header.stored, header.orientation, 1});
    pf_extent sizes[PF_MAX_VIEWS];
    for (size_t view = 0; view < views->count; view++)
        PF_TRY(pf_chain_measure(&views->chains[view], PF_ALL_OPS, upright, PF_RGB_PIXELS,
                                &sizes[view], error));
    for (size_t view = 0; view < views->count; view++)
        widen(&self->sizes[view], (size_range){sizes[view], sizes[view]});
    self->all_traits |= self->traits = header.traits;
    return PINFEED_OK;
}

static pinfeed_status scan_one(pf_scanner *base, int64_t index) {
    scanner *self = (scanner *)base;
    pinfeed_status status = look_at(base, index);
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
    return pf_warn_of_losses(self->losses, self->traits, &base->reader, index, self->warnings,
                             &base->error);
}

static pinfeed_status conclude(pf_stage *stage, scanner *scanners, pinfeed_error *error) {
    scanner *first = scanners;
    for (size_t i = 0; i < PF_MAX_SCANNERS; i++) {
        for (size_t view = 0; view < stage->views.count; view++)
            widen(&first->sizes[view], scanners[i].sizes[view]);
        first->all_traits |= scanners[i].all_traits;
    }
    for (size_t view = 0; view < stage->views.count; view++) {
        size_range range = first->sizes[view];
        pf_stage_set_size(stage, view, range.most, !pf_same_extent(range.least, range.most));
    }
    if (first->sizes->most.width)
        return PINFEED_OK;
    pinfeed_status status = pf_scan_one(stage, &first->base, look_at, 0, error);
    if (status == PINFEED_OK)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the images are changing; try again");
    if (stage->inner->length > 1)
        pf_error_prefix(error, "none of the %" PRId64 " images can be read", stage->inner->length);
    return status;
}

pinfeed_status pf_scan_sizes(pf_stage *stage, bool ignore_exif, pf_image_losses *losses,
                             unsigned *traits, pinfeed_error *error) {
    scanner scanners[PF_MAX_SCANNERS];
    for (size_t i = 0; i < PF_MAX_SCANNERS; i++)
        scanners[i] = (scanner){.base.reader.sink.put_encoded = measure,
                                .ignore_exif = ignore_exif,
                                .losses = losses,
                                .warnings = &stage->combined.base.warnings};
    PF_TRY(pf_scan_all(stage, scanners, sizeof *scanners, scan_one, "measuring images", error));
    PF_TRY(conclude(stage, scanners, error));
    *traits |= scanners->all_traits;
    return PINFEED_OK;
}

pinfeed_status pf_scan_first_traits(const pf_stage *stage, unsigned *traits, pinfeed_error *error) {
    scanner self = {.base.reader.sink.put_encoded = measure, .ignore_exif = true};
    PF_TRY(pf_scan_one(stage, &self.base, look_unless_bad, 0, error));
    *traits = self.traits;
    return PINFEED_OK;
}

static pinfeed_status hash_start(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                 pinfeed_error *error) {
    (void)row, (void)error;
    scanner *self = (scanner *)sink;
    self->hash = pf_hash_bytes(self->hash, file->bytes, PF_MIN(file->size, START_BYTES));
    return PINFEED_OK;
}

static pinfeed_status look_at_a_few(pf_scanner *self, int64_t length) {
    for (int64_t i = 0, count = PF_MIN(length, FINGERPRINT_IMAGES); i < count; i++)
        PF_TRY(look_unless_bad(self, i * length / count));
    return PINFEED_OK;
}

pinfeed_status pf_scan_fingerprint(const pf_stage *stage, uint64_t *hash, pinfeed_error *error) {
    if (stage->inner->traits.unhashed_images)
        return PINFEED_OK;
    scanner self = {.base.reader.sink.put_encoded = hash_start, .hash = *hash};
    PF_TRY(pf_scan_one(stage, &self.base, look_at_a_few, stage->inner->length, error));
    *hash = self.hash;
    return PINFEED_OK;
}
