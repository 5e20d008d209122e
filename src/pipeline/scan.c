#include "pipeline/scan.h"

#include "base/progress.h"
#include "base/thread.h"
#include "codec/image.h"

#include <inttypes.h>
#include <sched.h>

enum { MAX_SCANNERS = 16, IMAGES_PER_TURN = 256, IMAGES_PER_SCANNER = 4096 };
/* Saved state depends on these. */
enum { FINGERPRINT_IMAGES = 16, START_BYTES = 4096 };

/* Each axis has its own bounds. It starts zeroed. */
typedef struct size_range {
    pf_extent least, most;
} size_range;

typedef struct scanner {
    pf_stage_reader reader;
    uint64_t hash;
    bool ignore_exif;
    pf_image_losses *losses;
    pf_warnings *warnings;
    unsigned traits; /* of the last image */
    unsigned all_traits;
    size_range sizes[PF_MAX_VIEWS];
    int64_t length;
    _Atomic int64_t *next; /* shared */
    pthread_t thread;
    pinfeed_status status;
    pinfeed_error error;
} scanner;

static pinfeed_status look_at(scanner *self, int64_t index) {
    return pf_stage_read_encoded(&self->reader, &(pf_sample){.index = index}, START_BYTES,
                                 &(pf_read_context){0}, &self->error);
}

/* An I/O error may pass, so what was learned without that image could prove wrong. */
static pinfeed_status look_unless_bad(scanner *self, int64_t index) {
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
    const pf_views *views = &self->reader.stage->views;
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

static pinfeed_status scan_one(scanner *self, int64_t index) {
    PF_TRY(pf_progress_step("measuring images", (uint64_t)index, (uint64_t)self->length,
                            &self->error));
    pinfeed_status status = look_at(self, index);
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
    return pf_warn_of_losses(self->losses, self->traits, &self->reader, index, self->warnings,
                             &self->error);
}

static void *scan(void *argument) {
    scanner *self = argument;
    int64_t length = self->length, index;
    while (self->status == PINFEED_OK &&
           (index = atomic_fetch_add(self->next, IMAGES_PER_TURN)) < length)
        for (int64_t end = PF_MIN(index + IMAGES_PER_TURN, length);
             index < end && self->status == PINFEED_OK; index++)
            self->status = scan_one(self, index);
    if (self->status != PINFEED_OK)
        atomic_store(self->next, length);
    return NULL;
}

static size_t count_scanners(int64_t length) {
    cpu_set_t cpus;
    int64_t usable = sched_getaffinity(0, sizeof cpus, &cpus) ? MAX_SCANNERS : CPU_COUNT(&cpus);
    return (size_t)PF_MIN(PF_MIN(usable, MAX_SCANNERS), 1 + length / IMAGES_PER_SCANNER);
}

static pinfeed_status conclude(pf_stage *stage, scanner *scanners, size_t count,
                               pinfeed_error *error) {
    scanner *first = scanners;
    for (size_t i = 0; i < count; i++) {
        if (scanners[i].status != PINFEED_OK)
            return pf_error_copy(error, &scanners[i].error);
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
    if (look_at(first, 0) == PINFEED_OK)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the images are changing; try again");
    if (stage->inner->length > 1)
        pf_error_prefix(&first->error, "none of the %" PRId64 " images can be read",
                        stage->inner->length);
    return pf_error_copy(error, &first->error);
}

pinfeed_status pf_scan_sizes(pf_stage *stage, bool ignore_exif, pf_image_losses *losses,
                             unsigned *traits, pinfeed_error *error) {
    _Atomic int64_t next = 0;
    scanner scanners[MAX_SCANNERS] = {0};
    size_t count = count_scanners(stage->inner->length), running = 1;
    for (scanner *self = scanners; self < scanners + count; self++) {
        *self = (scanner){.reader.sink.put_encoded = measure,
                          .ignore_exif = ignore_exif,
                          .losses = losses,
                          .warnings = &stage->combined.base.warnings,
                          .length = stage->inner->length,
                          .next = &next};
        self->status = pf_stage_reader_init(&self->reader, stage, &self->error);
    }
    /* The caller is the first scanner, so threads that cannot start only cost time. */
    while (running < count && pf_thread_start(&scanners[running].thread, "pinfeed-scan", scan,
                                              &scanners[running], NULL) == PINFEED_OK)
        running++;
    scan(&scanners[0]);
    for (size_t i = 1; i < running; i++)
        pthread_join(scanners[i].thread, NULL);
    pinfeed_status status = conclude(stage, scanners, count, error);
    *traits |= scanners->all_traits;
    for (size_t i = 0; i < count; i++)
        pf_stage_reader_clear(&scanners[i].reader);
    return status;
}

pinfeed_status pf_scan_first_traits(const pf_stage *stage, unsigned *traits, pinfeed_error *error) {
    scanner self = {.reader.sink.put_encoded = measure, .ignore_exif = true};
    pinfeed_status status = pf_stage_reader_init(&self.reader, stage, &self.error);
    if (status == PINFEED_OK)
        status = look_unless_bad(&self, 0);
    pf_stage_reader_clear(&self.reader);
    *traits = self.traits;
    return status == PINFEED_OK ? status : pf_error_copy(error, &self.error);
}

static pinfeed_status hash_start(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                 pinfeed_error *error) {
    (void)row, (void)error;
    scanner *self = (scanner *)sink;
    self->hash = pf_hash_bytes(self->hash, file->bytes, PF_MIN(file->size, START_BYTES));
    return PINFEED_OK;
}

pinfeed_status pf_scan_fingerprint(const pf_stage *stage, uint64_t *hash, pinfeed_error *error) {
    if (stage->inner->traits.unhashed_images)
        return PINFEED_OK;
    int64_t length = stage->inner->length, count = PF_MIN(length, FINGERPRINT_IMAGES);
    scanner self = {.reader.sink.put_encoded = hash_start, .hash = *hash};
    pinfeed_status status = pf_stage_reader_init(&self.reader, stage, &self.error);
    for (int64_t i = 0; i < count && status == PINFEED_OK; i++)
        status = look_unless_bad(&self, i * length / count);
    pf_stage_reader_clear(&self.reader);
    *hash = self.hash;
    return status == PINFEED_OK ? status : pf_error_copy(error, &self.error);
}
