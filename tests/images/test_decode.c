/* A cropped decode gives the pixels of a whole one, and still finds damage. */
#include "base/random.h"
#include "base/util.h"
#include "codec/image.h"
#include "support/check.h"

#include <stdio.h>

#ifdef PF_HAVE_JPEG
#include "support/jpegs.h"
#endif
#ifdef PF_HAVE_WEBP
#include <webp/encode.h>
#endif

enum { WIDTH = 147, HEIGHT = 139, CROPS = 12 };

static uint8_t noise[WIDTH * HEIGHT * 4];
static pf_decoder *whole_decoder, *part_decoder;

static pf_decode_job job_for(const uint8_t *bytes, size_t size, uint8_t reduction) {
    pf_decode_job job = {.file = {bytes, size, true}, .reduction = reduction};
    assert_ok(pf_image_read_header(&job.file, false, &job.header, &error));
    job.wanted = (pf_rect){0, 0, (int64_t)pf_divide_up(job.header.stored.width, reduction),
                           (int64_t)pf_divide_up(job.header.stored.height, reduction)};
    return job;
}

__attribute__((unused)) static void check_crops(pf_decode_job job, const char *what) {
    static pf_random random;
    pf_picture whole, part;
    pf_rect all = job.wanted;
    assert_ok(pf_image_decode(&whole_decoder, &job, &whole, &error));
    for (int crop = 0; crop < CROPS; crop++) {
        int64_t x = (int64_t)pf_random_below(&random, all.width);
        int64_t y = (int64_t)pf_random_below(&random, all.height);
        job.wanted = (pf_rect){x, y, 1 + (int64_t)pf_random_below(&random, all.width - x),
                               1 + (int64_t)pf_random_below(&random, all.height - y)};
        job.known_sound = crop % 2;
        assert_ok(pf_image_decode(&part_decoder, &job, &part, &error));
        for (int64_t row = y; row < y + job.wanted.height; row++)
            if (memcmp(pf_picture_at(&whole, x, row), pf_picture_at(&part, x, row),
                       job.wanted.width * PF_RGB) != 0)
                fail_now("%s at 1/%d: row %d of %dx%d+%d+%d differs", what, job.reduction, (int)row,
                         (int)job.wanted.width, (int)job.wanted.height, (int)x, (int)y);
    }
}

#ifdef PF_HAVE_JPEG

/* The ways to code an image: each kind of scans, and one scan with restarts. */
enum { RESTARTS = -1 };

static uint8_t *encode(J_COLOR_SPACE space, const int sampling[4], int how, size_t *size) {
    jpeg_recipe recipe = {WIDTH, HEIGHT, space, .scans = how == RESTARTS ? ONE_SCAN : how,
                          .restart_interval = how == RESTARTS ? 3 : 0};
    memcpy(recipe.sampling, sampling, sizeof recipe.sampling);
    return make_jpeg(recipe, size);
}

static const int samplings[][4] = {{2, 2, 1, 1}, {1, 1, 1, 1}, {2, 1, 1, 1}, {1, 2, 1, 1},
                                   {4, 1, 1, 1}, {1, 4, 1, 1}, {2, 2, 2, 1}, {2, 2, 1, 2},
                                   {4, 2, 1, 1}, {3, 1, 1, 1}, {1, 1, 2, 2}, {4, 1, 2, 1}};

TEST(jpeg_crops_equal_the_whole) {
    static const J_COLOR_SPACE spaces[] = {JCS_YCbCr, JCS_GRAYSCALE, JCS_YCCK};
    for (size_t space = 0; space < PF_COUNT(spaces); space++)
        for (size_t i = 0; i < (space ? 3 : PF_COUNT(samplings)); i++)
            for (int how = RESTARTS; how <= (i || space ? SCAN_EACH : ARITHMETIC); how++) {
                size_t size;
                uint8_t *bytes = encode(spaces[space], samplings[i], how, &size);
                char what[64];
                snprintf(what, sizeof what, "space %zu, sampling %zu, coding %d", space, i, how);
                for (uint8_t reduction = 1; reduction <= 8; reduction *= 2)
                    check_crops(job_for(bytes, size, reduction), what);
                free(bytes);
            }
}

TEST(a_jpeg_fails_for_damage_below_the_crop) {
    for (int how = RESTARTS; how <= SCAN_EACH; how++) {
        size_t size;
        uint8_t *bytes = encode(JCS_YCbCr, samplings[0], how, &size);
        pf_decode_job job = job_for(bytes, size - 30, 1);
        job.wanted = (pf_rect){0, 0, 8, 8};
        pf_picture picture;
        assert_fails(pf_image_decode(&part_decoder, &job, &picture, &error), PINFEED_ERROR_DATA,
                     "truncated");
        memcpy(bytes + job.file.size - 2, bytes + size - 2, 2); /* an end mark does not hide it */
        assert_fails(pf_image_decode(&part_decoder, &job, &picture, &error), PINFEED_ERROR_DATA,
                     "damaged");
        free(bytes);
    }
}

TEST(a_jpeg_never_borrows_the_last_one_s_tables) {
    size_t size;
    uint8_t *bytes = encode(JCS_YCbCr, samplings[0], ONE_SCAN, &size);
    pf_decode_job job = job_for(bytes, size, 1);
    pf_picture picture;
    assert_ok(pf_image_decode(&part_decoder, &job, &picture, &error));
    uint8_t *table = memmem(bytes, size, "\xff\xdb", 2);
    require(table);
    table[1] = JPEG_COM;
    assert_fails(pf_image_decode(&part_decoder, &job, &picture, &error), PINFEED_ERROR_DATA,
                 "table");
    free(bytes);
}

#endif

TEST(webp_crops_equal_the_whole) {
#ifdef PF_HAVE_WEBP
    for (int quality = 0; quality <= 120; quality += 30) {
        uint8_t *bytes;
        size_t size = quality > 100 ? WebPEncodeLosslessRGB(noise, WIDTH, HEIGHT, WIDTH * 4, &bytes)
                      : quality == 60
                          ? WebPEncodeRGBA(noise, WIDTH, HEIGHT, WIDTH * 4, 60, &bytes)
                          : WebPEncodeRGB(noise, WIDTH, HEIGHT, WIDTH * 4, (float)quality, &bytes);
        for (int round = 0; round < 3; round++)
            check_crops(job_for(bytes, size, 1), "WebP");
        WebPFree(bytes);
    }
#else
    static const uint8_t webp[30] = "RIFF\x16\0\0\0WEBPVP8L";
    pf_decode_job job = job_for(webp, sizeof webp, 1);
    assert_fails(pf_image_decode(&part_decoder, &job, &(pf_picture){0}, &error),
                 PINFEED_ERROR_UNSUPPORTED, "libwebp-dev");
#endif
}

int main(void) {
    pf_random random = {1};
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)(pf_random_below(&random, 96) + i % 157);
    const struct CMUnitTest tests[] = {
#ifdef PF_HAVE_JPEG
        cmocka_unit_test(jpeg_crops_equal_the_whole),
        cmocka_unit_test(a_jpeg_fails_for_damage_below_the_crop),
        cmocka_unit_test(a_jpeg_never_borrows_the_last_one_s_tables),
#endif
        cmocka_unit_test(webp_crops_equal_the_whole)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pf_decoder_destroy(whole_decoder);
    pf_decoder_destroy(part_decoder);
    return failed;
}
