/* Random crops, and the scale at which a JPEG is decoded. */
#include "support/chains.h"
#include "support/check.h"

#define RANDOM_CROP(side) ((written_op){"random-resized-crop", {{"size", side}}})

static pf_chain crop, flip;

static pf_view view_of(const pf_chain *chain, pf_extent image, uint64_t key) {
    pf_run run;
    assert_ok(pf_run_begin(&run, chain, PF_ALL_OPS, &PF_UPRIGHT(image), PF_RGB_PIXELS, key, NULL,
                           &error));
    return run.view;
}

static pf_rect box_of(const pf_chain *chain, pf_extent image, uint64_t key) {
    pf_view view = view_of(chain, image, key);
    return (pf_rect){view.x.low, view.y.low, view.x.high - view.x.low, view.y.high - view.y.low};
}

/* Saved state stands for these values: never change them. */
TEST(random_choices_are_frozen) {
    uint64_t hash = 0;
    for (uint64_t key = 0; key < 20000; key++) {
        pf_extent image = {1 + (int64_t)key % 701, 1 + (int64_t)key % 997};
        pf_rect box = box_of(&crop, image, key);
        hash =
            pf_derive(pf_hash_bytes(hash, &box, sizeof box), view_of(&flip, image, key).x.reversed);
    }
    assert_int_equal(hash, 0xd69b97734ac8e3efu);
}

TEST(random_crops_stay_inside_and_are_never_decoded_too_small) {
    for (uint64_t key = 0; key < 20000; key++) {
        pf_extent image = {1 + (int64_t)key % 89, 1 + (int64_t)key % 1009};
        pf_rect box = box_of(&crop, image, key);
        require(box.x >= 0 && box.width > 0 && box.x + box.width <= image.width);
        require(box.y >= 0 && box.height > 0 && box.y + box.height <= image.height);
        int64_t reduction = pf_chain_reduction(&crop, image, 2);
        require(reduction == 1 || PF_MIN(box.width, box.height) >= 2 * reduction);
    }
}

static int reduction(written_op op, int64_t width, int64_t height) {
    pf_chain chain = {0};
    add_op(&chain, op);
    int result = pf_chain_reduction(&chain, (pf_extent){width, height}, 2);
    pf_chain_clear(&chain);
    return result;
}

TEST(a_reduced_decode_leaves_twice_the_output) {
    written_op resize = {"resize", {{"size", "100"}}}, wide = {"resize", {{"size", "50x200"}}};
    assert_int_equal(reduction(resize, 399, 399), 1);
    assert_int_equal(reduction(resize, 400, 800), 2);
    assert_int_equal(reduction(resize, 9000, 9000), 8);
    assert_int_equal(reduction((written_op){"center-crop", {{"size", "10"}}}, 9000, 9000), 1);
    assert_int_equal(reduction(wide, 1600, 400), 4);
    assert_int_equal(reduction(wide, 400, 1600), 1);
    /* The smallest crop of a square has a quarter of its side. */
    assert_int_equal(reduction(RANDOM_CROP("100"), 1600, 1600), 1);
    assert_int_equal(reduction(RANDOM_CROP("100"), 1700, 1700), 2);
}

TEST(a_crop_range_is_used_and_checked) {
    pf_chain chain = {0};
    add_op(&chain, (written_op){"random-resized-crop",
                                {{"size", "8"}, {"scale", "0.25,0.25"}, {"ratio", "4,4"}}});
    pf_rect box = box_of(&chain, (pf_extent){100, 100}, 1);
    require(box.width == 100 && box.height == 25);
    pf_chain_clear(&chain);

    pinfeed_source *source;
    pinfeed_image_options *images =
        PINFEED_IMAGE_OPTIONS(.random_resized_crop = 8, .crop_scale = {0.5f, 0.25f});
    const pinfeed_source_options *options = PINFEED_SOURCE_OPTIONS(.images = images);
    assert_fails(pinfeed_source_open(".", options, &source, &error), PINFEED_ERROR_ARGUMENT,
                 "scale");
    images->crop_scale[1] = 1.5f;
    assert_fails(pinfeed_source_open(".", options, &source, &error), PINFEED_ERROR_ARGUMENT,
                 "scale");
    images->crop_scale[1] = 1;
    images->random_resized_crop = 0;
    assert_fails(pinfeed_source_open(".", options, &source, &error), PINFEED_ERROR_ARGUMENT,
                 "needs `random_resized_crop`");
}

int main(void) {
    add_op(&crop, RANDOM_CROP("1"));
    add_op(&flip, (written_op){.name = "random-horizontal-flip"});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_choices_are_frozen),
        cmocka_unit_test(random_crops_stay_inside_and_are_never_decoded_too_small),
        cmocka_unit_test(a_reduced_decode_leaves_twice_the_output),
        cmocka_unit_test(a_crop_range_is_used_and_checked)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pf_chain_clear(&crop);
    pf_chain_clear(&flip);
    return failed;
}
