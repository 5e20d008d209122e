/* pinfeed's own JPEG decoder against libjpeg's pixels, and the files that it must leave alone. */
#include "base/util.h"
#include "codec/image.h"
#include "codec/jpeg/unpack.h"
#include "pipeline/index_store.h"
#include "support/check.h"
#include "support/jpegs.h"

#include <ftw.h>

static pf_decoder *reference, *decoder;
static pf_random chance;

static pf_decode_job job_for(const uint8_t *bytes, size_t size, uint8_t reduction) {
    pf_decode_job job = {.file = {bytes, size, true}, .reduction = reduction};
    assert_ok(pf_image_read_header(&job.file, false, &job.header, &error));
    job.wanted = (pf_rect){0, 0, (int64_t)pf_divide_up(job.header.stored.width, reduction),
                           (int64_t)pf_divide_up(job.header.stored.height, reduction)};
    return job;
}

/* Free its bytes. */
static pf_encoded index_of(const uint8_t *bytes, size_t size, size_t room) {
    pf_decode_job job = job_for(bytes, size, 1);
    pf_encoded index;
    assert_ok(pf_image_index(&decoder, &job, room, &index, &error));
    assert_true(index.size <= room);
    index.bytes = pf_duplicate(index.bytes, index.size, 1);
    return index;
}

static bool gets_index(const uint8_t *bytes, size_t size) {
    pf_encoded index = index_of(bytes, size, SIZE_MAX);
    free((void *)index.bytes);
    return index.size;
}

static pf_rect part_of(pf_rect all) {
    int64_t x = (int64_t)pf_random_below(&chance, all.width);
    int64_t y = (int64_t)pf_random_below(&chance, all.height);
    return (pf_rect){x, y, 1 + (int64_t)pf_random_below(&chance, all.width - x),
                     1 + (int64_t)pf_random_below(&chance, all.height - y)};
}

static void assert_same(const pf_picture *whole, const pf_picture *part, const pf_decode_job *job,
                        const char *what) {
    pf_rect area = job->wanted;
    for (int64_t y = area.y; y < area.y + area.height; y++)
        if (memcmp(pf_picture_at(whole, area.x, y), pf_picture_at(part, area.x, y),
                   area.width * PF_RGB) != 0)
            fail_now("%s at 1/%d: row %d of %dx%d+%d+%d differs", what, job->reduction, (int)y,
                     (int)area.width, (int)area.height, (int)area.x, (int)area.y);
}

/* The whole and some parts, at every scale, with plain C and with the fastest kernels. */
static void compare(const uint8_t *bytes, size_t size, pf_encoded index, int parts,
                    const char *what) {
    static pf_jpeg_tables tables;
    pf_codec_scratch scratch = {0};
    for (uint8_t reduction = 1; reduction <= 8; reduction *= 2) {
        pf_decode_job job = job_for(bytes, size, reduction);
        pf_picture whole, part;
        pf_rect all = job.wanted;
        assert_ok(pf_image_decode(&reference, &job, &whole, &error));
        job.index = index;
        for (int i = 0; i <= parts; i++, job.wanted = part_of(all)) {
            pf_packet packet;
            assert_ok(pf_image_pack(&decoder, &job, &packet, &error));
            require(packet.size);
            void *copy = pf_duplicate(packet.bytes, packet.size, 1);
            pf_arena_reset(&scratch.arena);
            assert_ok(pf_jpeg_unpack(&tables, &pf_jpeg_kernels_plain, &scratch, copy, job.wanted,
                                     &part, &error));
            free(copy);
            assert_same(&whole, &part, &job, what);
            assert_ok(pf_image_decode(&decoder, &job, &part, &error));
            assert_same(&whole, &part, &job, what);
        }
    }
    pf_arena_free(&scratch.arena);
    free(scratch.pixels.data);
    free((void *)index.bytes);
}

TEST(every_baseline_kind_has_libjpeg_s_pixels) {
    for (uint64_t number = 0; number < (getenv("PINFEED_TEST_SMALL") ? 105 : 840); number++) {
        size_t size;
        uint8_t *bytes = make_jpeg(baseline_recipe(number, 150), &size);
        char what[32];
        snprintf(what, sizeof what, "recipe %d", (int)number);
        compare(bytes, size, index_of(bytes, size, number % 4 ? SIZE_MAX : 100), 4, what);
        free(bytes);
    }
}

TEST(a_large_region_is_decoded_in_bands) {
    size_t size;
    uint8_t *bytes = make_jpeg((jpeg_recipe){2001, 1100, JCS_YCbCr, {2, 2, 1, 1}}, &size);
    compare(bytes, size, index_of(bytes, size, SIZE_MAX), 0, "a large image");
    free(bytes);
}

static size_t real_files, real_indexed;

static int compare_file(const char *path, const struct stat *about, int kind) {
    if (kind != FTW_F || about->st_size > (getenv("PINFEED_TEST_SMALL") ? 100 << 10 : 8 << 20))
        return 0;
    size_t size = (size_t)about->st_size;
    uint8_t *bytes = malloc(size + 1);
    FILE *file = fopen(path, "rb");
    require(file && fread(bytes, 1, size, file) == size && !fclose(file));
    pf_image_header header;
    if (pf_image_read_header(&(pf_encoded){bytes, size, true}, false, &header, &error) ==
        PINFEED_OK) {
        real_files++;
        if (gets_index(bytes, size) && ++real_indexed)
            compare(bytes, size, index_of(bytes, size, SIZE_MAX), 1, path);
        else if (strstr(path, "/phone/") || strstr(path, "/grocery/"))
            fail_now("%s has no index", path);
    }
    free(bytes);
    return 0;
}

TEST(real_files_have_libjpeg_s_pixels) {
    static const char *const folders[] = {"jpeg", "imagefolder/grocery"};
    for (size_t i = 0; i < PF_COUNT(folders); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", getenv("PINFEED_TEST_DATA") ?: "", folders[i]);
        if (ftw(path, compare_file, 8) != 0) {
            print_message("PINFEED_TEST_DATA names no folder of sample data\n");
            skip();
        }
    }
    print_message("%zu of %zu have an index\n", real_indexed, real_files);
    assert_true(real_indexed > 100);
}

static const jpeg_recipe photo = {320, 240, JCS_YCbCr, {2, 2, 1, 1}};

TEST(other_kinds_are_left_to_libjpeg) {
    static const jpeg_recipe others[] = {{40, 40, JCS_YCbCr, {2, 2, 1, 1}, PROGRESSIVE},
                                         {40, 40, JCS_YCbCr, {2, 2, 1, 1}, SCAN_EACH},
                                         {40, 40, JCS_YCbCr, {2, 2, 1, 1}, ARITHMETIC},
                                         {40, 40, JCS_YCbCr, {1, 2, 1, 1}},
                                         {40, 40, JCS_YCbCr, {2, 2, 2, 1}},
                                         {40, 40, JCS_RGB, {1, 1, 1, 1}},
                                         {40, 40, JCS_YCCK, {1, 1, 1, 1}}};
    for (size_t i = 0; i < PF_COUNT(others); i++) {
        size_t size;
        uint8_t *bytes = make_jpeg(others[i], &size);
        assert_false(gets_index(bytes, size));
        free(bytes);
    }
}

static uint8_t *find(uint8_t *bytes, size_t size, const char *marker) {
    uint8_t *found = memmem(bytes, size, marker, 2);
    require(found);
    return found;
}

TEST(irregular_files_are_left_to_libjpeg) {
    jpeg_recipe recipe = photo;
    recipe.restart_interval = 7;
    size_t size;
    uint8_t *bytes = make_jpeg(recipe, &size);
    assert_true(gets_index(bytes, size));
    for (size_t cut = 1; cut < 40; cut++)
        assert_false(gets_index(bytes, size - cut));
    struct {
        uint8_t *at;
        uint8_t value;
    } edits[] = {
        {find(bytes, size, "\xff\xd3") + 1, 0xd4}, /* a restart out of turn */
        {find(bytes, size, "\xff\xdd") + 5, 8},    /* and out of place */
        {find(bytes, size, "\xff\xdb") + 5, 255},  /* values that could overflow */
        {find(bytes, size, "\xff\xc4") + 1, 0xfe}, /* a missing code */
        {find(bytes, size, "\xff\xc0") + 6, 200},  /* more intervals than rows */
        {bytes + size - 1, 0xda},                  /* another scan */
    };
    for (size_t i = 0; i < PF_COUNT(edits); i++) {
        uint8_t before = *edits[i].at;
        *edits[i].at = edits[i].value;
        if (gets_index(bytes, size))
            fail_now("edit %zu has an index", i);
        *edits[i].at = before;
    }
    free(bytes);
}

TEST(a_packet_holds_little_more_than_its_region) {
    size_t size;
    uint8_t *bytes = make_jpeg(photo, &size);
    pf_decode_job job = job_for(bytes, size, 1);
    job.index = index_of(bytes, size, SIZE_MAX);
    job.wanted = (pf_rect){200, 150, 80, 60};
    pf_packet packet;
    assert_ok(pf_image_pack(&decoder, &job, &packet, &error));
    assert_in_range(packet.size - sizeof(pf_jpeg_packet) - PF_JPEG_SLACK_BYTES, size / 32,
                    size / 7);
    free((void *)job.index.bytes);
    free(bytes);
}

static size_t fetch(pf_index_store *store, int64_t image, pf_budget *budget, pf_decode_job job) {
    assert_ok(pf_index_store_fetch(store, image, budget, &decoder, &job, &error));
    return job.index.size;
}

TEST(a_change_to_any_byte_retires_the_index) {
    size_t size;
    uint8_t *bytes = make_jpeg((jpeg_recipe){64, 48, JCS_YCbCr, {2, 2, 1, 1}}, &size);
    pf_index_store *store = pf_index_store_create(1, (pf_shelf){0});
    pf_budget budget = {PF_MIB};
    pf_decode_job job = job_for(bytes, size, 1);
    assert_int_equal(fetch(store, 0, NULL, job), 0);
    assert_int_not_equal(fetch(store, 0, &budget, job), 0);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(fetch(store, 0, &budget, job), 0);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    assert_int_not_equal(fetch(store, 0, &budget, job), 0);
    pf_index_store_destroy(store);
    free(bytes);
}

TEST(indexes_grow_coarser_to_fit_the_budget) {
    enum { IMAGES = 40 };
    size_t size, sizes[4];
    uint8_t *bytes = make_jpeg(photo, &size);
    pf_decode_job job = job_for(bytes, size, 1);
    static const uint64_t each[] = {4000, 1000, 300, 128};
    for (size_t i = 0; i < PF_COUNT(each); i++) {
        pf_index_store *store = pf_index_store_create(IMAGES, (pf_shelf){0});
        pf_budget budget = {IMAGES * each[i], .images = IMAGES, .images_to_index = IMAGES};
        size_t indexed = 0;
        for (int64_t image = 0; image < IMAGES; image++)
            indexed += fetch(store, image, &budget, job) > 0;
        sizes[i] = fetch(store, 0, &budget, job);
        pf_index_tally tally = {0};
        pf_index_store_tally(store, &tally);
        assert_int_equal(tally.bytes + budget.left, IMAGES * each[i]);
        assert_in_range(indexed, each[i] > 256 ? IMAGES - 1 : IMAGES / 2 - 1, IMAGES);
        assert_true(!i || sizes[i] < sizes[i - 1]);
        pf_index_store_destroy(store);
    }
    free(bytes);
}

TEST(a_million_and_a_third_fit_in_2_gb) {
    enum { IMAGES = 1300000, OVERHEAD = 32 /* of an entry, its pointer and its tag */ };
    size_t size;
    uint8_t *bytes = make_jpeg((jpeg_recipe){1000, 750, JCS_GRAYSCALE, {1, 1, 1, 1}}, &size);
    pf_index_store *store =
        pf_index_store_create(1, (pf_shelf){0}); /* one part of a concatenation */
    size_t each =
        fetch(store, 0, &(pf_budget){UINT64_MAX / 2, .images = IMAGES}, job_for(bytes, size, 1));
    assert_in_range((each + OVERHEAD) * IMAGES, 1500000000, 2000000000);
    pf_index_store_destroy(store);
    free(bytes);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* The images that a new store has seen after it has fetched the first. */
static uint64_t count_loaded(pf_shelf shelf, size_t images, uint64_t each, pf_decode_job job) {
    pf_index_store *store = pf_index_store_create(images, shelf);
    pf_budget budget = {images * each, .images = images, .images_to_index = (int64_t)images};
    pf_index_tally tally = {0};
    assert_int_not_equal(fetch(store, 0, &budget, job), 0);
    pf_index_store_tally(store, &tally);
    assert_int_equal(tally.bytes + budget.left, images * each);
    pf_index_store_destroy(store);
    return images - tally.unseen;
}

TEST(ranks_merge_their_indexes_and_a_later_run_loads_those_that_fit) {
    enum { IMAGES = 200, RANKS = 2 };
    char folder[] = "/tmp/pinfeed-test-XXXXXX";
    pinfeed_settings *settings;
    pf_shelf shelf = {0};
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "cache_dir", mkdtemp(folder), &error));
    assert_ok(pf_disk_cache_open(settings, &shelf.cache, &error));
    size_t size, other_size;
    uint8_t *bytes = make_jpeg(photo, &size);
    uint8_t *other = make_jpeg((jpeg_recipe){64, 48, JCS_YCbCr, {2, 2, 1, 1}}, &other_size);
    pf_decode_job job = job_for(bytes, size, 1);
    pf_budget budget = {.left = 64 * PF_MIB};
    pf_index_store *stores[RANKS];
    for (int64_t image = 0; image < IMAGES; image++) {
        if (image < RANKS)
            stores[image] = pf_index_store_create(IMAGES, shelf);
        fetch(stores[image % RANKS], image, &budget, job);
    }
    assert_int_equal(count_loaded(shelf, IMAGES, 8000, job), 1);
    for (size_t rank = 0; rank < RANKS; rank++) {
        pf_index_store_save(stores[rank]);
        pf_index_store_destroy(stores[rank]);
        assert_int_equal(count_loaded(shelf, IMAGES, 8000, job), IMAGES / RANKS * (rank + 1));
    }
    assert_int_equal(count_loaded(shelf, IMAGES, 500, job), 1);

    pf_index_store *later = pf_index_store_create(IMAGES, shelf);
    pf_encoded own = index_of(other, other_size, SIZE_MAX);
    assert_int_equal(fetch(later, 5, &budget, job_for(other, other_size, 1)), own.size);
    pf_index_store_destroy(later);
    pf_disk_cache_release(shelf.cache);
    pinfeed_settings_destroy(settings);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    free((void *)own.bytes);
    free(other);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_baseline_kind_has_libjpeg_s_pixels),
        cmocka_unit_test(a_large_region_is_decoded_in_bands),
        cmocka_unit_test(real_files_have_libjpeg_s_pixels),
        cmocka_unit_test(other_kinds_are_left_to_libjpeg),
        cmocka_unit_test(irregular_files_are_left_to_libjpeg),
        cmocka_unit_test(a_packet_holds_little_more_than_its_region),
        cmocka_unit_test(a_change_to_any_byte_retires_the_index),
        cmocka_unit_test(indexes_grow_coarser_to_fit_the_budget),
        cmocka_unit_test(ranks_merge_their_indexes_and_a_later_run_loads_those_that_fit),
        cmocka_unit_test(a_million_and_a_third_fit_in_2_gb)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pf_decoder_destroy(reference);
    pf_decoder_destroy(decoder);
    return failed;
}
