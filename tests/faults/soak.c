/* soak [BATCHES [JOB... [-- --NAME=VALUE...]]]
 *
 * Pushes batches through $PINFEED_DEVICE with random seeks, detaches and release orders. It checks
 * every byte, and that memory, threads and descriptors stay flat; under simdevice, OpenCL objects
 * too. Without a job, the bytes follow from each sample's number. A job's are compared with those
 * of a second loader, on the host with no threads, which lacks the options after "--". */
#include "job.h"

#include "base/random.h"
#include "loader/fixture.h"

#include <simdevice.h>

#include <stdio.h>

enum { ROUNDS = 10, WARM_ROUNDS = 3, HELD = 4 };

static long batch_count = 10000000;
static job tested, plain;

typedef struct usage {
    long resident_kib;
    size_t threads;
    size_t descriptors;
    int64_t objects;
} usage;

typedef struct held_batch {
    pinfeed_batch *batch;
    uint64_t expected; /* the hash of the reference's batch */
} held_batch;

static usage measure(const pinfeed_simdevice *sim) {
    /* With nothing held the ring fills, and the count of events settles. */
    for (int64_t writes = -1; sim && writes != sim->count("writes"); sleep_ms(20))
        writes = sim->count("writes");
    usage now = {0, count_entries("/proc/self/task") - 2, count_entries("/proc/self/fd") - 2,
                 sim ? sim->count("objects") : 0};
    char line[128];
    FILE *status = fopen("/proc/self/status", "r");
    require(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0)
            now.resident_kib = strtol(line + 8, NULL, 10);
    fclose(status);
    return now;
}

static pinfeed_batch *next_of_any_epoch(pinfeed_loader *loader) {
    pinfeed_batch *batch;
    uint64_t position = pinfeed_loader_get_info(loader)->position;
    pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
    if (status == PINFEED_END)
        return next_batch(loader);
    assert_ok(status);
    require(pinfeed_batch_get_info(batch)->position == position);
    return batch;
}

static uint64_t hash_and_release(pinfeed_batch *batch) {
    uint64_t hash = 0;
    assert_ok(hash_batch(batch, &hash, &error));
    pinfeed_batch_release(batch);
    return hash;
}

static void check_and_release(const held_batch *held) {
    if (held->batch && tested.input_count) {
        pinfeed_batch_info info = *pinfeed_batch_get_info(held->batch);
        if (hash_and_release(held->batch) != held->expected)
            fail_now("wrong bytes in epoch %llu at %llu", (unsigned long long)info.epoch,
                     (unsigned long long)info.position);
    } else if (held->batch) {
        check_batch(held->batch);
        pinfeed_batch_release(held->batch);
    }
}

static void push(pinfeed_loader *loader, pinfeed_loader *reference, long batches,
                 pf_random *random) {
    held_batch held[HELD] = {{NULL, 0}};
    const pinfeed_loader_info *info = pinfeed_loader_get_info(loader);
    /* Even a short run has some seeks and detaches. */
    uint64_t rarity = (uint64_t)(batches < 5000 ? batches : 5000) + 2;
    while (batches--) {
        uint64_t dice = pf_random_next(random);
        if (dice % rarity == 0) {
            uint64_t epoch = info->epoch + 1,
                     position = (dice >> 40) % (uint64_t)info->epoch_samples;
            assert_ok(pinfeed_loader_seek(loader, epoch, position, &error));
            if (reference)
                assert_ok(pinfeed_loader_seek(reference, epoch, position, &error));
        }
        held_batch next = {next_of_any_epoch(loader),
                           reference ? hash_and_release(next_of_any_epoch(reference)) : 0};
        if (dice % (rarity / 5 + 2) == 1)
            assert_ok(pinfeed_batch_detach(next.batch, &error));
        held_batch *place = &held[(dice >> 32) % HELD];
        check_and_release(place);
        *place = next;
    }
    for (size_t i = 0; i < HELD; i++)
        check_and_release(&held[i]);
}

static pinfeed_loader *open_job(const job *given, pinfeed_loader_options *base) {
    pinfeed_settings *settings;
    pinfeed_source *source;
    pinfeed_loader *loader;
    base->batch_size = 3;
    base->shuffle = true;
    assert_ok(job_settings(given, &settings, &error));
    assert_ok(
        pinfeed_source_open_with(given->inputs, given->input_count, settings, &source, &error));
    assert_ok(pinfeed_loader_create_with(source, settings, NULL, 0, base, &loader, &error));
    pinfeed_source_release(source);
    pinfeed_settings_destroy(settings);
    return loader;
}

static usage find_slack(const pinfeed_loader *loader) {
    /* Remote data has pools of threads and connections, and requests in flight, that come and go.
     */
    bool is_remote = tested.input_count && strstr(tested.inputs[0], "://");
    usage slack = is_remote ? (usage){64 << 10, 256, 512, 0} : (usage){4 << 10, 0, 0, 0};
    /* Each slot of the ring holds no event, or one; a job's, two more for each field. */
    int64_t events = 1;
    for (size_t i = 0; tested.input_count && pinfeed_loader_field(loader, i); i++)
        events += 2;
    slack.objects = events * pinfeed_loader_get_info(loader)->ring_batches;
    return slack;
}

TEST(every_byte_is_right_and_resources_stay_flat) {
    pinfeed_loader *loader, *reference = NULL;
    if (tested.input_count) {
        loader = open_job(&tested, PINFEED_LOADER_OPTIONS(.workers = 2, .prefetch = 2 * HELD));
        reference = open_job(
            &plain, PINFEED_LOADER_OPTIONS(.device = "host", .workers = PINFEED_WORKERS_NONE));
    } else {
        loader = make_loader(array_source(4096),
                             PINFEED_LOADER_OPTIONS(.batch_size = 2, .shuffle = true,
                                                    .pack_fields = true, .prefetch = 63));
    }
    assert_ok(pinfeed_loader_start(loader, &error));
    const pinfeed_simdevice *sim = pinfeed_simdevice_find();
    usage slack = find_slack(loader);
    pf_random random = {1};
    usage first = {0};
    for (long round = 1; round <= ROUNDS; round++) {
        push(loader, reference, batch_count / ROUNDS, &random);
        usage now = measure(sim);
        printf("%ld batches: %ld KiB, %zu threads, %zu descriptors", batch_count / ROUNDS * round,
               now.resident_kib, now.threads, now.descriptors);
        if (sim)
            printf(", %lld OpenCL objects", (long long)now.objects);
        putchar('\n');
        fflush(stdout);
        if (round <= WARM_ROUNDS)
            first = now;
        require(now.threads <= first.threads + slack.threads);
        require(now.descriptors <= first.descriptors + slack.descriptors);
        require(now.objects <= first.objects + slack.objects);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
        require(now.resident_kib <= first.resident_kib + slack.resident_kib);
#endif
    }
    pinfeed_loader_destroy(loader);
    pinfeed_loader_destroy(reference);
}

int main(int argc, char **argv) {
    if (argc > 1)
        batch_count = strtol(argv[1], NULL, 10);
    bool shared = true;
    for (int at = 2; at < argc; at++) {
        if (strcmp(argv[at], "--") == 0)
            shared = false;
        else
            require(job_add(&tested, argv[at]));
        if (shared)
            plain = tested;
    }
    use_mock_tables();
    pinfeed_device_release(open_test_device());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_is_right_and_resources_stay_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
