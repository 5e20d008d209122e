#include "formats/images/scan.h"

#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"

#include <inttypes.h>
#include <sched.h>

enum { MAX_SCANNERS = 16, IMAGES_PER_TURN = 256, IMAGES_PER_SCANNER = 4096 };

typedef struct scanner {
    pf_store *store;
    const pf_recipe *recipe;
    _Atomic int64_t *next; /* shared */
    pthread_t thread;
    pf_size_bounds bounds;
    pinfeed_status status;
    pinfeed_error error;
} scanner;

static const pf_size_bounds no_sizes = {{INT64_MAX, INT64_MAX}, {0, 0}};

static void widen(pf_size_bounds *bounds, pf_size_bounds more) {
    bounds->least.width = PF_MIN(bounds->least.width, more.least.width);
    bounds->least.height = PF_MIN(bounds->least.height, more.least.height);
    bounds->most.width = PF_MAX(bounds->most.width, more.most.width);
    bounds->most.height = PF_MAX(bounds->most.height, more.most.height);
}

static pinfeed_status measure(scanner *self, int64_t index, pf_load_scratch *scratch) {
    pf_image_header header;
    pf_frame frame;
    PF_TRY(pf_store_read_header(self->store, index, self->recipe->options.ignore_exif, scratch,
                                &header, &self->error));
    PF_TRY(pf_recipe_frame(self->recipe, &header, &frame, &self->error));
    pf_extent size = pf_recipe_output(self->recipe, &frame);
    widen(&self->bounds, (pf_size_bounds){size, size});
    return PINFEED_OK;
}

static void *scan(void *argument) {
    scanner *self = argument;
    int64_t length = self->store->source.length, index;
    pf_load_scratch scratch = {0};
    while ((index = atomic_fetch_add(self->next, IMAGES_PER_TURN)) < length) {
        for (int64_t end = PF_MIN(index + IMAGES_PER_TURN, length); index < end; index++) {
            /* An I/O error may pass, and the image would then be too large for its slot. */
            pinfeed_status status = measure(self, index, &scratch);
            if (status == PINFEED_OK || status == PINFEED_ERROR_DATA)
                continue;
            self->status = status;
            self->store->blame(self->store, index, &self->error);
            atomic_store(self->next, length);
            break;
        }
    }
    pf_load_scratch_free(&scratch);
    return NULL;
}

static size_t count_scanners(int64_t length) {
    cpu_set_t cpus;
    int64_t usable = sched_getaffinity(0, sizeof cpus, &cpus) ? MAX_SCANNERS : CPU_COUNT(&cpus);
    return (size_t)PF_MIN(PF_MIN(usable, MAX_SCANNERS), 1 + length / IMAGES_PER_SCANNER);
}

static pinfeed_status explain_no_sizes(scanner *self, pinfeed_error *error) {
    pf_load_scratch scratch = {0};
    if (measure(self, 0, &scratch) == PINFEED_OK)
        pf_error_set(&self->error, PINFEED_ERROR_DATA, "the file is changing; try again");
    pf_load_scratch_free(&scratch);
    self->store->blame(self->store, 0, &self->error);
    if (self->store->source.length > 1)
        pf_error_prefix(&self->error, "none of the %" PRId64 " images can be read",
                        self->store->source.length);
    return pf_error_copy(error, &self->error);
}

pinfeed_status pf_scan_sizes(pf_store *store, const pf_recipe *recipe, pf_size_bounds *bounds,
                             pinfeed_error *error) {
    _Atomic int64_t next = 0;
    scanner scanners[MAX_SCANNERS];
    for (size_t i = 0; i < MAX_SCANNERS; i++)
        scanners[i] = (scanner){store, recipe, &next, .bounds = no_sizes};

    /* The caller is the first scanner, so threads that cannot start only cost time. */
    size_t count = 1, wanted = count_scanners(store->source.length);
    while (count < wanted && pf_thread_start(&scanners[count].thread, "pinfeed-scan", scan,
                                             &scanners[count], NULL) == PINFEED_OK)
        count++;
    scan(&scanners[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(scanners[i].thread, NULL);

    *bounds = no_sizes;
    for (size_t i = 0; i < count; i++) {
        if (scanners[i].status != PINFEED_OK)
            return pf_error_copy(error, &scanners[i].error);
        widen(bounds, scanners[i].bounds);
    }
    return bounds->most.width ? PINFEED_OK : explain_no_sizes(&scanners[0], error);
}
