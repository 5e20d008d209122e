/* JPEG on the device against the host, bit for bit; and packets whose coded bytes are anything. */
#include "loader/device_ops.h"
#include "pipeline/survey.h"
#include "support/chains.h"
#include "support/jpegs.h"

#include "fixture.h"

#include <unistd.h>

enum { MOST_OPS = 4, BATCH_SIZE = 6, OTHER_FILES = 2, MOST_FILES = 42 };

static fixture cl;
static bool is_small;
static char folder[] = "/tmp/pinfeed-decode-XXXXXX";
static size_t jpeg_count;

static const char *path_of(size_t number) {
    static char path[64];
    snprintf(path, sizeof path, "%s/%02zu.jpg", folder, number);
    return path;
}

/* Baseline files in every orientation; then a progressive one, and one of another format. */
static void write_files(void) {
    require(mkdtemp(folder));
    for (size_t i = 0; i < jpeg_count + OTHER_FILES; i++) {
        uint8_t exif[] = "\xff\xd8\xff\xe1\0\x22"
                         "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0?\0\0\0\0\0";
        exif[31] = (uint8_t)(1 + i * 3 % 8);
        jpeg_recipe recipe = baseline_recipe(i + 1, is_small ? 8 : 60);
        recipe.width += is_small ? 16 : 64;
        recipe.height += is_small ? 16 : 64;
        recipe.scans = i == jpeg_count ? PROGRESSIVE : ONE_SCAN;
        size_t size;
        uint8_t *bytes = make_jpeg(recipe, &size);
        FILE *file = fopen(path_of(i), "wb");
        require(file);
        if (i <= jpeg_count) {
            fwrite(exif, 1, sizeof exif, file);
            fwrite(bytes + 2, 1, size - 2, file);
        } else {
            fprintf(file, "P5 9 7 255\n%063d", 1234567);
        }
        require(fclose(file) == 0);
        free(bytes);
    }
}

static void refuse_warnings(void *user, pinfeed_notice kind, const char *message) {
    (void)user;
    if (kind == PINFEED_NOTICE_WARNING)
        fail_msg("%s", message);
}

/* With no workers, each file has its index before the next epoch asks for it. */
static pinfeed_loader *start(const char *const *ops, const char *views, pinfeed_decode where) {
    pinfeed_settings *settings;
    pinfeed_source *source;
    pinfeed_loader *loader;
    assert_ok(pinfeed_settings_create(&settings, &error));
    for (size_t i = 0; i < MOST_OPS && ops[i]; i++)
        assert_ok(pinfeed_settings_set(settings, "op", ops[i], &error));
    if (views)
        assert_ok(pinfeed_settings_set(settings, "views", views, &error));
    assert_ok(pinfeed_source_open_with(&(const char *){folder}, 1, settings, &source, &error));
    bool on_device = where == PINFEED_DECODE_DEVICE;
    assert_ok(pinfeed_loader_create(
        source,
        PINFEED_LOADER_OPTIONS(.batch_size = BATCH_SIZE, .shuffle = true, .decode = where,
                               .opened_device = on_device ? cl.device : NULL,
                               .device = on_device ? NULL : "host", .workers = PINFEED_WORKERS_NONE,
                               .on_notice = refuse_warnings),
        &loader, &error));
    pinfeed_settings_destroy(settings);
    pinfeed_source_release(source);
    return loader;
}

static void compare_batches(pinfeed_batch *got, pinfeed_batch *expected, const char *what) {
    const pinfeed_tensor *field;
    for (size_t i = 0; (field = pinfeed_batch_field(expected, i)); i++) {
        uint8_t *ours = malloc(field->bytes), *theirs = malloc(field->bytes);
        assert_ok(pinfeed_batch_read(got, field->name, ours, field->bytes, &error));
        assert_ok(pinfeed_batch_read(expected, field->name, theirs, field->bytes, &error));
        for (size_t at = 0; at < field->bytes; at++)
            if (ours[at] != theirs[at])
                fail_msg(
                    "%s: file %d has %d for %d", what,
                    (int)pinfeed_batch_get_info(got)->indices[at * field->shape[0] / field->bytes],
                    ours[at], theirs[at]);
        free(ours);
        free(theirs);
    }
    pinfeed_batch_release(got);
    pinfeed_batch_release(expected);
}

static const struct {
    const char *ops[MOST_OPS];
    const char *views;
} cases[] = {
    {{"random-resized-crop:size=13x9", "random-horizontal-flip"}},
    {{NULL}},
    /* These decode at a half, a quarter and an eighth of the size. */
    {{"resize:size=5"}},
    {{"resize:size=2:interpolation=bicubic", "random-vertical-flip"}},
    {{"resize:size=1x1"}},
    {{"resize:size=14", "center-crop:size=20x9"}},
    {{"random-equalize", "random-crop:size=7:padding=9:padding_mode=reflect"}},
    {{"random-crop:size=11x6:padding=30:fill=1,2,3", "random-horizontal-flip"}, "2"},
    {{"random-resized-crop:size=9x14:interpolation=bicubic", "rand-augment"}},
    {{"random-resized-crop:size=12x7:interpolation=nearest", "random-vertical-flip"}},
    {{"resize:size=11x8", "random-crop:size=12:padding=6:padding_mode=symmetric"}},
};

TEST(the_device_gives_the_hosts_bits) {
    size_t epochs = is_small ? 1 : 2;
    for (size_t i = 0; i < (is_small ? 5 : PF_COUNT(cases)); i++) {
        pinfeed_loader *device = start(cases[i].ops, cases[i].views, PINFEED_DECODE_DEVICE);
        pinfeed_loader *host = start(cases[i].ops, cases[i].views, PINFEED_DECODE_HOST);
        for (size_t epoch = 0; epoch < epochs;) {
            pinfeed_batch *got, *expected;
            pinfeed_status status = pinfeed_loader_next(host, &expected, &error);
            assert_int_equal(pinfeed_loader_next(device, &got, &error), status);
            if (status == PINFEED_OK)
                compare_batches(got, expected, cases[i].ops[0] ? cases[i].ops[0] : "no ops");
            else
                assert_int_equal(status, PINFEED_END), epoch++;
        }
        pinfeed_stats stats = {.struct_size = sizeof stats};
        assert_ok(pinfeed_loader_get_stats(device, &stats, &error));
        size_t all = epochs * jpeg_count * (cases[i].views ? 2 : 1);
        assert_in_range(stats.device_decoded, all * 3 / 4, all); /* a few are too large */
        pinfeed_loader_destroy(device);
        pinfeed_loader_destroy(host);
    }
}

/* A batch of one record, in a block that ends where the record does. */
typedef struct lone_sink {
    pf_sink sink;
    pf_batch_passes passes;
    uint8_t *bytes;
    size_t size;
} lone_sink;

static void *open_lone_record(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width,
                              const pf_record *record, size_t bytes) {
    (void)row;
    lone_sink *self = (lone_sink *)sink;
    pinfeed_row_extent extent = {sizeof extent, height, width};
    pf_batch_passes_add(&self->passes, record);
    self->bytes = malloc(self->size = sizeof extent + bytes);
    return (uint8_t *)memcpy(self->bytes, &extent, sizeof extent) + sizeof extent;
}

static void finish(void *count, void *event) {
    ++*(size_t *)count;
    fixture_finish(&cl, event);
}

static void run_record(pf_device_ops *ops, const lone_sink *from) {
    pinfeed_plan_run run = {.struct_size = sizeof run, .rows = 1};
    void *buffer, *written = NULL;
    size_t launches = 0;
    assert_ok(cl.backend->alloc_buffer(cl.handle, from->size, &buffer, &error));
    assert_ok(cl.backend->write(cl.handle, cl.queue, buffer, 0, from->bytes, from->size, true,
                                &written, &error));
    fixture_finish(&cl, written);
    run.input = buffer;
    assert_ok(pf_device_ops_run(ops, cl.queue, &from->passes, &run, finish, &launches, &error));
    assert_true(launches > 2);
    cl.backend->free_buffer(cl.handle, buffer);
}

/* Oclgrind reports a stray access, and an endless loop is a timeout. Each index is of the file as
 * it was, and the scan becomes noise, the longest symbols, or bits that are no code. */
TEST(any_coded_bytes_are_harmless) {
    enum { SIDE = 24 };
    pf_deferral room = {{{4, 4}, PF_RGB_PIXELS},
                        .decodes = true,
                        .image_room = PF_RGB * 32 * 32,
                        .record_room = PF_MIB,
                        .parameter_room = 4096};
    pinfeed_plan plan = {.height = 4, .width = 4, .channels = 3};
    pf_device_ops *ops;
    pf_chain chain = {0};
    pf_run_scratch scratch = {0};
    add_op(&chain, (written_op){"random-crop", {{"size", "4"}}});
    assert_ok(pf_device_ops_create(cl.device, &plan, 1, &room, &ops, &error));
    for (uint64_t number = 0; number < (is_small ? 15 : 300); number++) {
        jpeg_recipe recipe = baseline_recipe(number, 1);
        recipe.width = recipe.height = SIDE;
        pf_decode_job job = {.reduction = 1, .file.whole = true};
        uint8_t *bytes = make_jpeg(recipe, &job.file.size);
        job.file.bytes = bytes;
        assert_ok(pf_image_read_header(&job.file, false, &job.header, &error));
        assert_ok(pf_image_index(&scratch.decoder, &job, SIZE_MAX, &job.index, &error));
        job.index.bytes = pf_duplicate(job.index.bytes, job.index.size, 1);
        size_t scan = (size_t)((uint8_t *)memmem(bytes, job.file.size, "\xff\xda", 2) - bytes);
        for (size_t at = scan + 2 + bytes[scan + 3]; at < job.file.size; at++)
            bytes[at] = number / 5 % 3 == 0   ? (uint8_t)pf_derive(number, at)
                        : number / 5 % 3 == 1 ? "\xff\0\xfe"[at % 3]
                                              : "\xff\0"[at % 2];
        pf_run run;
        bool done;
        lone_sink lone = {{.deferral = &room, .open_record = open_lone_record}};
        assert_ok(pf_run_begin(&run, &chain, PF_ALL_OPS, &PF_UPRIGHT(job.header.stored),
                               PF_RGB_PIXELS, number, NULL, &error));
        assert_ok(pf_defer_decoding(&run, job, &scratch, &lone.sink, 0, &done, &error));
        require(done);
        run_record(ops, &lone);
        free(lone.bytes);
        free((void *)job.index.bytes);
        free(bytes);
    }
    pf_run_scratch_free(&scratch);
    pf_chain_clear(&chain);
    pf_device_ops_destroy(ops);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_device_gives_the_hosts_bits),
                                       cmocka_unit_test(any_coded_bytes_are_harmless)};
    cl = fixture_open();
    is_small = setting_is_on("PINFEED_TEST_SMALL");
    jpeg_count = is_small ? 10 : MOST_FILES - OTHER_FILES;
    int failed = EXIT_SKIPPED;
    if (fixture_takes_kernels(&cl)) {
        write_files();
        failed = cmocka_run_group_tests(tests, NULL, NULL);
        for (size_t i = 0; i < jpeg_count + OTHER_FILES; i++)
            unlink(path_of(i));
        rmdir(folder);
    }
    fixture_close(&cl);
    return failed;
}
