/* fail_each system|opencl|LIBRARY [--OPTION...] INPUT...
 *
 * Runs a whole job again and again, failing one more call into it each time: first once, then
 * lastingly. The calls are pinfeed's own allocations, reads and threads, or its OpenCL calls, or
 * the allocations inside a LIBRARY such as libjpeg. Each run must end in an error that does not
 * blame the data, or in the bytes of the undisturbed run, and leave no descriptor, thread or OpenCL
 * object behind. Under ASan, leaked memory fails it too. An INPUT such as @stream names a source of
 * the fixture's. */
#include "inject.h"
#include "interpose.h"

#include "base/random.h"
#include "loader/fixture.h"
#include "support/mock_table.h"

#include <simdevice.h>

#include <errno.h>
#include <stdio.h>

static const char *const *inputs;
static size_t input_count;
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
static bool by_name, has_targets, has_tokens;
static bool is_mixed, has_sound, is_packed;

/* Its groups claim to be too large to keep, so they are cut into slices. */
static pinfeed_status read_table(void *user, const pinfeed_table_file *file, pinfeed_table *table,
                                 pinfeed_error *problem) {
    (void)user, (void)file, (void)problem;
    static mock_table mock = {3, .group_bytes = 3 << 20};
    *table = mock_describe(&mock, 2);
    return PINFEED_OK;
}

static void read_option(const char *option) {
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
    } else if (strcmp(option, "--mix") == 0) {
        is_mixed = true;
    } else if (strcmp(option, "--pack") == 0) {
        is_packed = true;
    } else if (strcmp(option, "--bucket") == 0) {
        sampler.bucket = true;
        sampler.bucket_size = 2;
    } else if (strcmp(option, "--balance") == 0) {
        sampler.balance = "y";
    } else if (strcmp(option, "--by-name") == 0) {
        by_name = true;
    } else if (strcmp(option, "--targets") == 0) {
        has_targets = true;
    } else if (strcmp(option, "--tokens") == 0) {
        has_tokens = true;
    } else if (strcmp(option, "--sound") == 0) {
        has_sound = true;
    } else if (strcmp(option, "--table") == 0) {
        pinfeed_table_reader_register(read_table, NULL);
        options.memory_budget = 4 << 20;
        sampler.block_size = 2;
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

static pinfeed_status hash_batch(pinfeed_batch *batch, uint64_t *hash) {
    static char bytes[1 << 20];
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    *hash = pf_hash_bytes(*hash, info->indices, info->rows * sizeof *info->indices);
    *hash = pf_hash_bytes(*hash, info->padding, info->rows);
    pinfeed_status status = info->position ? PINFEED_OK : pinfeed_batch_detach(batch, &error);
    for (size_t i = 0; status == PINFEED_OK && i < info->field_count; i++) {
        const pinfeed_tensor *tensor = pinfeed_batch_field(batch, i);
        *hash = pf_hash_text(*hash, tensor->name);
        status = pinfeed_batch_read(batch, tensor->name, bytes, sizeof bytes, &error);
        *hash = pf_hash_bytes(*hash, bytes, status == PINFEED_OK ? tensor->bytes : 0);
    }
    pinfeed_batch_release(batch);
    return status;
}

static pinfeed_status open_with(const char *const pairs[][2], size_t count,
                                pinfeed_source **source) {
    pinfeed_settings *settings;
    pinfeed_status status = pinfeed_settings_create(&settings, &error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = pinfeed_settings_set(settings, pairs[i][0], pairs[i][1], &error);
    if (status == PINFEED_OK)
        status = pinfeed_source_open_with(inputs, input_count, settings, source, &error);
    pinfeed_settings_destroy(settings);
    return status;
}

static pinfeed_status open_tokens(pinfeed_source **source) {
    const char *const pairs[][2] = {
        {"seq_len", "4"},
        {"token_dtype", "uint16"},
        {input_count > 1 ? "eod_token" : "position_ids", input_count > 1 ? "3" : "on"},
        {"io", source_options.io ? "read" : "map"}};
    return open_with(pairs, sizeof pairs / sizeof pairs[0], source);
}

static pinfeed_status open_source(pinfeed_source **source) {
    static const char *const sound[][2] = {
        {"sample_rate", "8000"}, {"max_duration", "0.01"}, {"on_error", "skip"}};
    if (has_sound)
        return open_with(sound, sizeof sound / sizeof sound[0], source);
    static const char *const pairs[][2] = {
        {"masks", "mask"}, {"views", "2"}, {"view_op", "1:random-rotation:degrees=9"}};
    if (is_mixed)
        return open_with((const char *const[][2]){{"mix", "3,1"}}, 1, source);
    if (is_packed || sampler.bucket)
        return open_with(
            (const char *const[][2]){
                {"documents", "on"}, {"max_length", "6"}, {"io", "read"}, {"pack", "4"}},
            3 + is_packed, source);
    if (has_tokens)
        return open_tokens(source);
    if (!has_targets)
        return pinfeed_source_open_many(inputs, input_count, &source_options, source, &error);
    return open_with(pairs, sizeof pairs / sizeof pairs[0], source);
}

static pinfeed_status create_by_name(pinfeed_source *source, pinfeed_loader **loader) {
    static const char *const pairs[][2] = {
        {"mean", "1,2,3"}, {"std", "2"}, {"genes", "a,b"}, {"pad", "y=-1"}};
    pinfeed_settings *settings;
    pinfeed_status status = pinfeed_settings_create(&settings, &error);
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0] && status == PINFEED_OK; i++)
        status = pinfeed_settings_set(settings, pairs[i][0], pairs[i][1], &error);
    if (status == PINFEED_OK)
        status = pinfeed_settings_set_numbers(settings, "subset", (double[]){4, 1}, 2, &error);
    if (status == PINFEED_OK)
        status = pinfeed_loader_create_with(source, settings, NULL, 0, &options, loader, &error);
    pinfeed_settings_destroy(settings);
    return status;
}

static pinfeed_status run_job(pinfeed_source *source, uint64_t *hash) {
    pinfeed_loader *loader = NULL;
    pinfeed_batch *batch;
    pinfeed_status status = source ? PINFEED_OK : open_source(&source);
    if (status == PINFEED_OK)
        status = by_name ? create_by_name(source, &loader)
                         : pinfeed_loader_create(source, &options, &loader, &error);
    while (status == PINFEED_OK &&
           (status = pinfeed_loader_next(loader, &batch, &error)) == PINFEED_OK)
        status = hash_batch(batch, hash);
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
    pinfeed_source *source = inputs[0][0] == '@' ? fixture_source(inputs[0]) : NULL;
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
    int at = 2;
    for (; at < argc && strncmp(argv[at], "--", 2) == 0; at++)
        read_option(argv[at]);
    if (at >= argc)
        return EXIT_FAILURE;
    inputs = (const char *const *)argv + at;
    input_count = (size_t)(argc - at);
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
