/* soak [BATCHES]: pushes batches through $PINFEED_DEVICE with random seeks, detaches and release
 * orders. It checks every byte, and that memory, threads, descriptors and OpenCL objects stay
 * flat. Run it under simdevice. */
#include "fixture.h"

#include "base/random.h"

#include <simdevice.h>

#include <stdio.h>

enum { ROUNDS = 20, HELD = 4, MEMORY_SLACK_KIB = 4096 };

static long batch_count = 10000000;

typedef struct usage {
    long resident_kib;
    size_t threads;
    size_t descriptors;
    int64_t objects;
} usage;

static usage measure(const pinfeed_simdevice *sim) {
    usage now = {0, count_entries("/proc/self/task") - 2, count_entries("/proc/self/fd") - 2,
                 sim->count("objects")};
    char line[128];
    FILE *status = fopen("/proc/self/status", "r");
    require(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0)
            now.resident_kib = strtol(line + 8, NULL, 10);
    fclose(status);
    return now;
}

/* With nothing held the ring fills, and the count of events settles. */
static usage measure_at_rest(const pinfeed_simdevice *sim) {
    for (int64_t writes = -1; writes != sim->count("writes"); sleep_ms(100))
        writes = sim->count("writes");
    return measure(sim);
}

static void push(pinfeed_loader *loader, long batches, pf_random *random) {
    pinfeed_batch *held[HELD] = {NULL};
    const pinfeed_loader_info *info = pinfeed_loader_get_info(loader);
    while (batches) {
        uint64_t dice = pf_random_next(random);
        if (dice % 5000 == 0)
            assert_ok(pinfeed_loader_seek(loader, info->epoch + 1, dice % 999, &error));
        uint64_t position = info->position;
        pinfeed_batch *batch;
        pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
        if (status == PINFEED_END)
            continue;
        assert_ok(status);
        require(pinfeed_batch_get_info(batch)->position == position);
        if (dice % 1000 == 1)
            assert_ok(pinfeed_batch_detach(batch, &error));
        pinfeed_batch **place = &held[(dice >> 32) % HELD];
        if (*place)
            check_batch(*place);
        pinfeed_batch_release(*place);
        *place = batch;
        batches--;
    }
    for (size_t i = 0; i < HELD; i++) {
        if (held[i])
            check_batch(held[i]);
        pinfeed_batch_release(held[i]);
    }
}

TEST(resources_stay_flat) {
    pinfeed_loader *loader = make_loader(
        array_source(4096), PINFEED_LOADER_OPTIONS(.batch_size = 2, .shuffle = true,
                                                   .pack_fields = true, .prefetch = 63));
    assert_ok(pinfeed_loader_start(loader, &error));
    const pinfeed_simdevice *sim = pinfeed_simdevice_find();
    require(sim);
    pf_random random = {1};
    usage first = {0};
    for (long round = 1; round <= ROUNDS; round++) {
        push(loader, batch_count / ROUNDS, &random);
        usage now = measure_at_rest(sim);
        printf("%ld batches: %ld KiB, %zu threads, %zu descriptors, %lld OpenCL objects\n",
               batch_count / ROUNDS * round, now.resident_kib, now.threads, now.descriptors,
               (long long)now.objects);
        fflush(stdout);
        if (round == 1)
            first = now;
        require(now.threads == first.threads && now.descriptors == first.descriptors);
        /* Each slot of the ring holds one event or none. */
        require(now.objects <= first.objects + pinfeed_loader_get_info(loader)->ring_batches);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
        require(now.resident_kib <= first.resident_kib + MEMORY_SLACK_KIB);
#endif
    }
    pinfeed_loader_destroy(loader);
}

int main(int argc, char **argv) {
    if (argc > 1)
        batch_count = strtol(argv[1], NULL, 10);
    pinfeed_device_release(open_test_device());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resources_stay_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
