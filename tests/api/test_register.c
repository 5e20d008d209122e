/* What the library promises a registered storage or format, and what it refuses from one. */
#include "support/check.h"

#include <stdatomic.h>
#include <stdio.h>

enum { ROWS = 64, ROW_BYTES = 8192 };

/* "mem://rows" is ROWS rows of zeros, and "mem://list" names an image that fails as it is told. */
static const char list[] = "lost.png,1\n";
static struct {
    atomic_int sessions, open_files, unhinted_reads;
    atomic_bool hinted[ROWS];
    pinfeed_status image_status;
    bool maps, is_cut;
} memory;

static pinfeed_status connect_memory(void *user, const pinfeed_settings *settings, void **session,
                                     pinfeed_error *problem) {
    (void)user, (void)settings, (void)session, (void)problem;
    memory.sessions++;
    return PINFEED_OK;
}

static void disconnect_memory(void *session) {
    (void)session;
    require(memory.open_files == 0);
    memory.sessions--;
}

static pinfeed_status stat_path(void *session, const char *path, pinfeed_path_info *info,
                                pinfeed_error *problem) {
    (void)session, (void)info, (void)problem;
    return !strcmp(path, "mem://rows") || !strcmp(path, "mem://list") ? PINFEED_OK
                                                                      : PINFEED_ERROR_DATA;
}

static pinfeed_status open_file(pinfeed_stored_file *file, pinfeed_error *problem) {
    static const char zeros[ROWS * ROW_BYTES];
    if (file->brief) {
        snprintf(problem->message, sizeof problem->message, "as told");
        return memory.image_status;
    }
    bool is_list = !strcmp(file->path, "mem://list");
    file->size = is_list ? sizeof list - 1 : sizeof zeros;
    file->data = is_list ? list : memory.maps ? zeros : NULL;
    memory.open_files++;
    return PINFEED_OK;
}

static void close_file(pinfeed_stored_file *file) {
    (void)file;
    memory.open_files--;
}

static pinfeed_status read_range(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                                 size_t size, pinfeed_error *problem) {
    (void)file, (void)problem;
    memory.unhinted_reads += size >= ROW_BYTES && !memory.hinted[offset / ROW_BYTES];
    memset(bytes, 0, size);
    return PINFEED_OK;
}

static void hint(const pinfeed_stored_file *file, uint64_t offset, uint64_t size) {
    for (uint64_t at = offset; !file->brief && at < offset + size; at += ROW_BYTES)
        memory.hinted[at / ROW_BYTES] = true;
}

static bool is_whole(const pinfeed_stored_file *file) {
    (void)file;
    return !memory.is_cut;
}

static bool recognises(void *user, const pinfeed_input *input) {
    (void)user;
    return !strcmp(input->path, "mem://rows");
}

/* A MEMBER is the number of rows, or "none" for no source at all. */
static pinfeed_status open_rows(void *user, const pinfeed_input *input,
                                const pinfeed_settings *settings, pinfeed_source **out,
                                pinfeed_error *problem) {
    (void)user, (void)settings;
    if (input->member && !strcmp(input->member, "none"))
        return PINFEED_OK;
    int64_t rows = input->member ? strtoll(input->member, NULL, 10) : ROWS;
    return pinfeed_source_from_file(input->file,
                                    PINFEED_FILE_ARRAY(.name = "x", .dtype = PINFEED_UINT8,
                                                       .ndim = 2, .shape = {rows, ROW_BYTES}),
                                    out, problem);
}

static int register_both(void **state) {
    (void)state;
    return pinfeed_storage_register(PINFEED_STORAGE(.scheme = "mem", .connect = connect_memory,
                                                    .disconnect = disconnect_memory,
                                                    .stat = stat_path, .open = open_file,
                                                    .close = close_file, .read = read_range,
                                                    .hint = hint, .is_whole = is_whole),
                                    NULL) ||
           pinfeed_format_register(
               PINFEED_FORMAT(.name = "rows", .recognises = recognises, .open = open_rows), NULL);
}

/* Runs an epoch, and releases the source. */
static pinfeed_status load_all(pinfeed_source *source) {
    pinfeed_loader *loader;
    assert_ok(pinfeed_loader_create(source,
                                    PINFEED_LOADER_OPTIONS(.device = "host", .batch_size = 4,
                                                           .shuffle = true,
                                                           .workers = PINFEED_WORKERS_NONE),
                                    &loader, &error));
    pinfeed_source_release(source);
    pinfeed_status status;
    for (pinfeed_batch *batch;
         (status = pinfeed_loader_next(loader, &batch, &error)) == PINFEED_OK;)
        pinfeed_batch_release(batch);
    pinfeed_loader_destroy(loader);
    return status;
}

TEST(inputs_share_a_session_that_outlives_their_files) {
    pinfeed_source *source;
    assert_ok(pinfeed_source_open_many((const char *[]){"mem://rows", "mem://rows:3"}, 2, NULL,
                                       &source, &error));
    assert_string_equal(pinfeed_source_format(source), "rows");
    assert_int_equal(pinfeed_source_length(source), ROWS + 3);
    require(memory.sessions == 1 && memory.open_files == 2);
    pinfeed_source_release(source);
    require(memory.sessions == 0 && memory.open_files == 0);
}

TEST(every_row_is_hinted_before_it_is_read) {
    pinfeed_source *source;
    assert_ok(pinfeed_source_open("mem://rows", NULL, &source, &error));
    assert_int_equal(load_all(source), PINFEED_END);
    assert_int_equal(memory.unhinted_reads, 0);
}

TEST(a_mapping_that_lost_bytes_fails_the_batch) {
    pinfeed_source *source;
    memory.maps = true;
    assert_ok(pinfeed_source_open("mem://rows", NULL, &source, &error));
    memory.is_cut = true;
    assert_fails(load_all(source), PINFEED_ERROR_IO, "mem://rows was truncated");
    memory.maps = memory.is_cut = false;
}

TEST(a_missing_image_is_skipped_but_a_passing_failure_is_not) {
    const pinfeed_source_options *options =
        PINFEED_SOURCE_OPTIONS(.images = PINFEED_IMAGE_OPTIONS(.center_crop = 4,
                                                               .on_error = PINFEED_ON_ERROR_SKIP));
    pinfeed_source *source;
    memory.image_status = PINFEED_ERROR_DATA;
    assert_ok(pinfeed_source_open("mem://list", options, &source, &error));
    assert_int_equal(load_all(source), PINFEED_END);
    memory.image_status = PINFEED_ERROR_IO;
    assert_ok(pinfeed_source_open("mem://list", options, &source, &error));
    assert_fails(load_all(source), PINFEED_ERROR_IO,
                 "mem://lost.png: cannot read the image: as told");
}

static pinfeed_status stat_folders(void *session, const char *path, pinfeed_path_info *info,
                                   pinfeed_error *problem) {
    (void)session, (void)problem;
    info->kind = PINFEED_PATH_FOLDER;
    return strchr(path, '*') ? PINFEED_ERROR_DATA : PINFEED_OK;
}

static pinfeed_status list_half(void *session, const char *folder, pinfeed_visit_entry *visit,
                                void *listing, pinfeed_error *problem) {
    (void)session, (void)folder, (void)visit, (void)listing;
    snprintf(problem->message, sizeof problem->message, "an entry has gone");
    return PINFEED_ERROR_DATA;
}

TEST(a_listing_that_fails_is_not_an_empty_folder) {
    pinfeed_source *source;
    assert_ok(pinfeed_storage_register(PINFEED_STORAGE(.scheme = "half", .stat = stat_folders,
                                                       .list = list_half, .open = open_file),
                                       &error));
    assert_fails(pinfeed_source_open("half://a/*", NULL, &source, &error), PINFEED_ERROR_DATA,
                 "an entry has gone");
}

TEST(mistakes_in_a_storage_or_format_are_named) {
    pinfeed_source *source;
    assert_fails(pinfeed_source_open("mem://other", NULL, &source, &error), PINFEED_ERROR_IO,
                 "no message");
    assert_fails(pinfeed_source_open("mem://other?key=1", NULL, &source, &error), PINFEED_ERROR_IO,
                 "no message (its storage has no listings");
    assert_fails(pinfeed_source_open("mem://rows:none", NULL, &source, &error), PINFEED_ERROR_USAGE,
                 "must give a new source");
    assert_fails(pinfeed_source_open("mem://rows:65", NULL, &source, &error), PINFEED_ERROR_DATA,
                 "truncated");
    assert_fails(pinfeed_source_open("mem://rows:-1", NULL, &source, &error), PINFEED_ERROR_DATA,
                 "no file can hold");
    require(memory.sessions == 0 && memory.open_files == 0);

    static const pinfeed_option clash[] = {PINFEED_OPTION(TEXT, "batch_size")};
    pinfeed_format *format =
        PINFEED_FORMAT(.name = "a", .options = clash, .option_count = 1, .recognises = recognises);
    assert_fails(pinfeed_format_register(format, &error), PINFEED_ERROR_ARGUMENT, "open()");
    format->open = open_rows;
    assert_fails(pinfeed_format_register(format, &error), PINFEED_ERROR_ARGUMENT, "batch_size");
    assert_fails(
        pinfeed_storage_register(
            PINFEED_STORAGE(.scheme = "s3://", .stat = stat_path, .open = open_file), &error),
        PINFEED_ERROR_ARGUMENT, "scheme");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_share_a_session_that_outlives_their_files),
        cmocka_unit_test(every_row_is_hinted_before_it_is_read),
        cmocka_unit_test(a_mapping_that_lost_bytes_fails_the_batch),
        cmocka_unit_test(a_missing_image_is_skipped_but_a_passing_failure_is_not),
        cmocka_unit_test(a_listing_that_fails_is_not_an_empty_folder),
        cmocka_unit_test(mistakes_in_a_storage_or_format_are_named)};
    return cmocka_run_group_tests(tests, register_both, NULL);
}
