/* Checks that drive real loaders. */
#include "check_functions.h"

#include <math.h>
#include <string.h>

typedef struct dataset {
    pinfeed_source *source;
    const uint8_t *rows;
    size_t row_bytes;
    uint32_t batch_size;
    uint8_t *got;
} dataset;

/* Its epochs end in a short batch. */
static dataset make_dataset(probe *p, size_t batch_bytes) {
    dataset set = {.batch_size = 16, .row_bytes = batch_bytes / 16 - 1};
    int64_t samples = 16 * 7 + 5;
    uint8_t *rows = probe_memory(p, (size_t)samples * set.row_bytes);
    fill_pattern(rows, (size_t)samples * set.row_bytes, 1);
    set.rows = rows;
    set.got = probe_memory(p, batch_bytes);
    LIBRARY(p, pinfeed_source_from_arrays,
            &PINFEED_ARRAY(.name = "x", .dtype = PINFEED_UINT8, .data = rows, .ndim = 2,
                           .shape = {samples, (int64_t)set.row_bytes}),
            1, &set.source);
    return set;
}

static pinfeed_loader *start_loader(probe *p, const dataset *set, pinfeed_transfer transfer) {
    pinfeed_loader *loader;
    LIBRARY(p, pinfeed_loader_create, set->source,
            PINFEED_LOADER_OPTIONS(.batch_size = set->batch_size, .shuffle = true, .workers = 2,
                                   .prefetch = 3, .opened_device = p->device, .transfer = transfer),
            &loader);
    LIBRARY(p, pinfeed_loader_start, loader);
    return loader;
}

static void destroy_loader(probe *p, pinfeed_loader *loader) {
    probe_step(p, "in pinfeed_loader_destroy()");
    pinfeed_loader_destroy(loader);
}

static pinfeed_batch *next_batch(probe *p, pinfeed_loader *loader) {
    pinfeed_batch *batch;
    probe_step(p, "while waiting for a batch");
    pinfeed_status status = pinfeed_loader_next(loader, &batch, &p->error);
    if (status == PINFEED_END)
        status = pinfeed_loader_next(loader, &batch, &p->error);
    probe_expect(p, status);
    return batch;
}

static void verify_and_release(probe *p, const dataset *set, pinfeed_batch *batch,
                               pinfeed_transfer transfer, const char *when) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    LIBRARY(p, pinfeed_batch_read, batch, "x", set->got, set->batch_size * set->row_bytes);
    for (size_t row = 0; row < info->rows; row++) {
        difference wrong =
            compare_bytes(set->got + row * set->row_bytes,
                          set->rows + (size_t)info->indices[row] * set->row_bytes, set->row_bytes);
        if (wrong.text[0])
            GIVE_UP(p,
                    transfer == PINFEED_TRANSFER_STAGED
                        ? "Try --blocking; if that fails too, do not train on this device."
                        : "Use --transfer staged.",
                    "A batch is corrupted %s: row %zu is wrong in %s.", when, row, wrong.text);
    }
    probe_step(p, "in pinfeed_batch_release()");
    pinfeed_batch_release(batch);
}

static bool can_share(const probe *p) {
    return p->info->unified_memory && p->backend->alloc_shared;
}

/* Staged, and for odd turns zero-copy where the device has it. */
static pinfeed_transfer mode_for(const probe *p, int turn) {
    return turn % 2 && can_share(p) ? PINFEED_TRANSFER_ZERO_COPY : PINFEED_TRANSFER_STAGED;
}

/* Two loaders at once, each with a batch held, while this thread reads: every queue is busy and
 * every slot is reused as soon as it may be. */
void check_reuse_under_load(probe *p) {
    dataset set = make_dataset(p, probe_fit(p, 64 * KIB));
    pinfeed_loader *loaders[2];
    pinfeed_batch *held[2];
    for (int i = 0; i < 2; i++) {
        loaders[i] = start_loader(p, &set, mode_for(p, i));
        held[i] = next_batch(p, loaders[i]);
    }
    int count = 0;
    for (double start = now(); count < 32 || (count < 1000 && now() - start < 0.5); count++) {
        int i = count % 2;
        pinfeed_batch *batch = next_batch(p, loaders[i]);
        /* Sometimes the new batch goes back at once, and the old one stays. */
        if (count % 3) {
            pinfeed_batch *older = held[i];
            held[i] = batch;
            batch = older;
        }
        verify_and_release(p, &set, batch, mode_for(p, i), "when buffers are reused under load");
    }
    for (int i = 0; i < 2; i++) {
        pinfeed_batch_release(held[i]);
        destroy_loader(p, loaders[i]);
    }
    pinfeed_source_release(set.source);
    conclude(p, PASS, NULL, "%s batches went through two loaders' rings at once, every byte right.",
             count_text((uint64_t)count).text);
}

static void release_events_in_flight(probe *p, size_t bytes) {
    void *queue = probe_queue(p, false), *buffer = probe_buffer(p, bytes);
    void *source = probe_pinned(p, bytes), *got = probe_memory(p, bytes);
    fill_pattern(source, bytes, 2);
    for (int i = 0; i < 4; i++)
        probe_release(p, probe_write(p, queue, buffer, source, bytes));
    BACKEND(p, read, queue, buffer, 0, got, bytes);
    difference wrong = compare_bytes(got, source, bytes);
    if (wrong.text[0])
        GIVE_UP(p, "Releasing an event must not cancel its command.",
                "A write whose event was released in mid-transfer arrived wrong in %s.",
                wrong.text);
}

void check_teardown(probe *p) {
    size_t bytes = probe_large_size(p, MIB);
    release_events_in_flight(p, bytes);

    dataset set = make_dataset(p, bytes);
    enum { LOADERS = 6 };
    for (int turn = 0; turn < LOADERS; turn++) {
        pinfeed_loader *loader = start_loader(p, &set, mode_for(p, turn));
        for (int i = 0; i < turn - 2; i++)
            pinfeed_batch_release(next_batch(p, loader));
        pinfeed_batch *survivor = turn >= 2 ? next_batch(p, loader) : NULL;
        destroy_loader(p, loader);
        if (survivor)
            verify_and_release(p, &set, survivor, mode_for(p, turn), "once its loader is gone");
    }
    pinfeed_source_release(set.source);
    conclude(p, PASS, NULL,
             "Events were released and %d loaders destroyed in mid-transfer; held batches stayed "
             "valid.",
             LOADERS);
}

static double bytes_per_second(probe *p, const dataset *set, pinfeed_transfer transfer) {
    pinfeed_loader *loader = start_loader(p, set, transfer);
    for (int i = 0; i < 8; i++)
        pinfeed_batch_release(next_batch(p, loader));
    double start = now(), rows = 0;
    for (int i = 0; i < 16 || now() - start < 0.05; i++) {
        pinfeed_batch *batch = next_batch(p, loader);
        rows += pinfeed_batch_get_info(batch)->rows;
        pinfeed_batch_release(batch);
    }
    double seconds = now() - start;
    destroy_loader(p, loader);
    return rows * (double)set->row_bytes / seconds;
}

void check_zero_copy_speed(probe *p) {
    if (!can_share(p)) {
        conclude(p, SKIP, NULL, "The device has no zero-copy transfer.");
        return;
    }
    dataset set = make_dataset(p, probe_large_size(p, MIB));
    double staged = 0, shared = 0;
    for (int round = 0; round < 3; round++) {
        staged = fmax(staged, bytes_per_second(p, &set, PINFEED_TRANSFER_STAGED));
        shared = fmax(shared, bytes_per_second(p, &set, PINFEED_TRANSFER_ZERO_COPY));
    }
    pinfeed_source_release(set.source);

    bool takes_shared = p->info->auto_transfer == PINFEED_TRANSFER_ZERO_COPY;
    bool misjudged = takes_shared ? staged > 1.5 * shared : shared > 1.5 * staged;
    const char *advice = takes_shared ? "Set --transfer staged." : "Set --transfer zero-copy.";
    conclude(p, misjudged ? WARN : PASS, misjudged ? advice : NULL,
             "Zero-copy loads %s/s and staged %s/s; `auto` takes %s.",
             size_text((uint64_t)shared).text, size_text((uint64_t)staged).text,
             takes_shared ? "zero-copy" : "staged");
}
