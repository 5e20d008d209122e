/* fail_each system|opencl|LIBRARY [--FLAG | --NAME=VALUE | INPUT]...
 *
 * Runs a whole job again and again, failing one more call into it each time: first once, then
 * lastingly. The calls are pinfeed's own allocations, reads and threads, or its OpenCL calls, or
 * the allocations inside a LIBRARY such as libjpeg. Each run must end in an error that does not
 * blame the data, or in the bytes of the undisturbed run, and leave no descriptor, thread or OpenCL
 * object behind. Under ASan, leaked memory fails it too. An INPUT such as @stream names a source of
 * the fixture's. A job with an option by name goes through settings, and any other through the
 * structs, which the flags fill. */
#include "inject.h"
#include "interpose.h"
#include "job.h"

#include "base/random.h"
#include "loader/fixture.h"

#include <simdevice.h>

#include <errno.h>
#include <stdio.h>

static job given;
static pinfeed_image_options images = {.struct_size = sizeof images};
static pinfeed_cell_options cells = {.struct_size = sizeof cells};
static pinfeed_source_options source_options = {sizeof source_options, .images = &images,
                                                .cells = &cells};
static pinfeed_sampler sampler = {.struct_size = sizeof sampler};
static pinfeed_loader_options options = {
    sizeof options, .batch_size = 3, .shuffle = true,  .sampler = &sampler,
    .workers = 2,   .prefetch = 1,   .device = "host", .device_timeout_ms = 20000};
static const pinfeed_simdevice *sim;
static const char *library;
static bool takes_subset, goes_on, starts_cold;

static void read_flag(const char *option) {
    static const char *const obs[] = {"kind", "depth"};
    if (strcmp(option, "--read") == 0) {
        source_options.io = PINFEED_IO_READ;
    } else if (strcmp(option, "--crop") == 0) {
        images.random_resized_crop = 8;
        images.cache = true;
    } else if (strcmp(option, "--crop-array") == 0) {
        images.resize = 6;
        images.random_resized_crop = 4;
    } else if (strcmp(option, "--skip") == 0) {
        images.on_error = PINFEED_ON_ERROR_SKIP;
    } else if (strcmp(option, "--obs") == 0) {
        cells.obs = obs;
        cells.obs_count = 2;
    } else if (strcmp(option, "--inner") == 0) {
        cells.join_vars = PINFEED_JOIN_VARS_INNER;
    } else if (strcmp(option, "--normalise") == 0) {
        options.transforms = &normalising;
    } else if (strcmp(option, "--balance") == 0) {
        sampler.balance = "y";
    } else if (strcmp(option, "--subset") == 0) {
        takes_subset = true;
    } else if (strcmp(option, "--table") == 0) {
        use_mock_tables();
        options.memory_budget = 4 << 20;
        sampler.block_size = 2;
    } else if (strcmp(option, "--two-epochs") == 0) {
        goes_on = true;
    } else if (strcmp(option, "--cold") == 0) {
        starts_cold = true;
    } else if (strcmp(option, "--inline") == 0) {
        options.workers = PINFEED_WORKERS_NONE;
    } else if (strcmp(option, "--device-ops") == 0) {
        options.device_ops = PINFEED_ON;
    } else if (strcmp(option, "--device-decode") == 0) {
        options.decode = PINFEED_DECODE_DEVICE;
    } else if (strcmp(option, "--zero-copy") == 0) {
        options.transfer = PINFEED_TRANSFER_ZERO_COPY;
    } else {
        fail_now("unknown option %s", option);
    }
}

static pinfeed_source *fixture_source(const char *name) {
    static behaviour how;
    if (strcmp(name, "@stream") == 0) {
        options.shuffle = false;
        return stream_source(7, &how);
    }
    return strcmp(name, "@callback") == 0 ? callback_source(7, &how)
           : strcmp(name, "@ragged") == 0 ? ragged_source(7)
           : strcmp(name, "@sparse") == 0 ? sparse_source(7)
                                          : array_source(7);
}

static pinfeed_status open_source(const pinfeed_settings *settings, pinfeed_source **source) {
    return settings
               ? pinfeed_source_open_with(given.inputs, given.input_count, settings, source, &error)
               : pinfeed_source_open_many(given.inputs, given.input_count, &source_options, source,
                                          &error);
}

static pinfeed_status take_batch(pinfeed_loader *loader, uint64_t *hash) {
    pinfeed_batch *batch;
    pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
    if (status != PINFEED_OK)
        return status;
    if (pinfeed_batch_get_info(batch)->position == 0)
        status = pinfeed_batch_detach(batch, &error);
    if (status == PINFEED_OK)
        status = hash_batch(batch, hash, &error);
    pinfeed_batch_release(batch);
    return status;
}

static pinfeed_status run_job(pinfeed_source *source, uint64_t *hash) {
    pinfeed_settings *settings = NULL;
    pinfeed_loader *loader = NULL;
    pinfeed_status status =
        given.option_count ? job_settings(&given, &settings, &error) : PINFEED_OK;
    if (status == PINFEED_OK && takes_subset)
        status = pinfeed_settings_set_numbers(settings, "subset", (double[]){4, 1}, 2, &error);
    if (status == PINFEED_OK && !source)
        status = open_source(settings, &source);
    if (status == PINFEED_OK)
        status = settings ? pinfeed_loader_create_with(source, settings, NULL, 0, &options, &loader,
                                                       &error)
                          : pinfeed_loader_create(source, &options, &loader, &error);
    pinfeed_settings_destroy(settings);
    while (status == PINFEED_OK)
        status = take_batch(loader, hash);
    /* JPEG checkpoints and caches are made in one epoch, and used in the next. */
    if (status == PINFEED_END && goes_on)
        while ((status = take_batch(loader, hash)) == PINFEED_OK) {
        }
    pinfeed_state saved = {.struct_size = sizeof saved};
    if (status == PINFEED_END)
        status = pinfeed_source_length(source) < 0
                     ? PINFEED_OK
                     : pinfeed_loader_get_state(loader, &saved, &error);
    *hash = pf_derive(*hash, saved.data_fingerprint);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
    return status;
}

/* Returns whether the job got as far as the fault. */
static bool attempt(long nth, bool lasting, pinfeed_status *status, uint64_t *hash, bool *starved) {
    pinfeed_source *source = given.inputs[0][0] == '@' ? fixture_source(given.inputs[0]) : NULL;
    if (starts_cold)
        assert_ok(pinfeed_cache_clear(NULL, NULL, &error));
    char settings[64];
    snprintf(settings, sizeof settings, nth ? "%s,fail_call=any:%ld%s" : "%s",
             "delay_us=0,unified=1", nth, lasting ? "+" : "");
    require(!sim || sim->configure(settings));
    inject_at(sim ? 0 : nth, lasting);
    error.message[0] = '\0';
    *hash = 0;
    *status = run_job(source, hash);
    bool reached = sim ? sim->count("faults") > 0 : was_injected();
    *starved = !sim && only_memory_failed();
    inject_at(0, false);
    return reached;
}

static void expect_no_more(const char *folder, size_t before, long nth) {
    /* The kernel lists a joined thread for a moment longer. */
    for (int waited = 0; count_entries(folder) > before; waited++, sleep_ms(1))
        if (waited == 5000)
            fail_now("fault %ld left an entry in %s", nth, folder);
}

static bool is_fitting_error(pinfeed_status status, bool starved) {
    if (starved && status != PINFEED_ERROR_MEMORY && status != PINFEED_ERROR_SYSTEM)
        return false;
    return status < 0 && status != PINFEED_ERROR_DATA && error.message[0];
}

TEST(every_fault_ends_in_an_error_or_the_right_bytes) {
    pinfeed_status status;
    uint64_t expected;
    bool starved;
    attempt(0, false, &status, &expected, &starved);
    assert_ok(status);
    require(!library || inject_into_library(library));
    size_t descriptors = count_entries("/proc/self/fd");
    size_t threads = count_entries("/proc/self/task");
    int64_t objects = sim ? sim->count("objects") : 0;
    long errors = 0;
    for (int lasting = 0; lasting <= 1; lasting++) {
        uint64_t hash;
        for (long nth = 1; attempt(nth, lasting, &status, &hash, &starved); nth++) {
            if (status == PINFEED_OK ? hash != expected : !is_fitting_error(status, starved))
                fail_now("fault %ld (%s) gave %s: %s", nth, lasting ? "lasting" : "once",
                         status == PINFEED_OK ? "wrong bytes" : pinfeed_status_name(status),
                         error.message);
            if (sim && sim->count("objects") != objects)
                fail_now("fault %ld left an OpenCL object: %s", nth, error.message);
            expect_no_more("/proc/self/fd", descriptors, nth);
            expect_no_more("/proc/self/task", threads, nth);
            errors += status != PINFEED_OK;
        }
        assert_ok(status);
        require(hash == expected);
    }
    printf("%ld faults became errors\n", errors);
    require(errors > (library ? 0 : 20));
}

int main(int argc, char **argv) {
    for (int at = 2; at < argc; at++)
        if (!job_add(&given, argv[at]))
            read_flag(argv[at]);
    if (!given.input_count)
        return EXIT_FAILURE;
    pinfeed_device *device = NULL;
    if (strcmp(argv[1], "opencl") == 0) {
        /* While it stays open, the driver's context and its kernels serve every run. */
        device = open_test_device();
        options.device = NULL;
        options.transfer = options.transfer ? options.transfer : PINFEED_TRANSFER_STAGED;
        if (!(sim = pinfeed_simdevice_find()))
            return EXIT_FAILURE;
    } else if (strcmp(argv[1], "system") != 0) {
        library = argv[1];
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fault_ends_in_an_error_or_the_right_bytes)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pinfeed_device_release(device);
    return failures;
}
