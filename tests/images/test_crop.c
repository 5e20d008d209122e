/* Random crops, and the scale at which a JPEG is decoded. */
#include "support/check.h"

#include "base/random.h"
#include "formats/images/recipe.h"

static const pf_crop_range usual = {0.08, 1, 3.0 / 4, 4.0 / 3};

/* Saved state stands for these values: never change them. */
TEST(random_choices_are_frozen) {
    uint64_t hash = 0;
    for (uint64_t key = 0; key < 20000; key++) {
        pf_extent image = {1 + (int64_t)key % 701, 1 + (int64_t)key % 997};
        pf_rect crop = pf_random_crop(image, &usual, key);
        hash = pf_derive(pf_hash_bytes(hash, &crop, sizeof crop), pf_random_flip(key));
    }
    assert_int_equal(hash, 0xd69b97734ac8e3efu);
}

TEST(random_crops_stay_inside_and_above_the_smallest) {
    for (uint64_t key = 0; key < 20000; key++) {
        pf_extent image = {1 + (int64_t)key % 89, 1 + (int64_t)key % 1009};
        pf_extent least = pf_smallest_random_crop(image, &usual);
        pf_rect crop = pf_random_crop(image, &usual, key);
        require(crop.x >= 0 && crop.width > 0 && crop.x + crop.width <= image.width);
        require(crop.y >= 0 && crop.height > 0 && crop.y + crop.height <= image.height);
        require(crop.width >= least.width && crop.height >= least.height);
    }
}

static int reduction(const pinfeed_image_options *options, int64_t width, int64_t height,
                     uint8_t orientation) {
    pf_recipe recipe;
    pf_frame frame;
    pf_image_header header = {PF_IMAGE_JPEG, {width, height}, orientation, true};
    assert_ok(pf_recipe_init(&recipe, options, &error));
    assert_ok(pf_recipe_frame(&recipe, &header, &frame, &error));
    return frame.reduction;
}

TEST(a_reduced_decode_leaves_twice_the_output) {
    assert_int_equal(reduction(PINFEED_IMAGE_OPTIONS(.resize = 100), 399, 399, 1), 1);
    assert_int_equal(reduction(PINFEED_IMAGE_OPTIONS(.resize = 100), 400, 800, 1), 2);
    assert_int_equal(reduction(PINFEED_IMAGE_OPTIONS(.resize = 100), 9000, 9000, 1), 8);
    assert_int_equal(reduction(PINFEED_IMAGE_OPTIONS(.center_crop = 10), 9000, 9000, 1), 1);
    const pinfeed_image_options *wide =
        PINFEED_IMAGE_OPTIONS(.resize_width = 200, .resize_height = 50);
    assert_int_equal(reduction(wide, 1600, 400, 1), 4);
    assert_int_equal(reduction(wide, 1600, 400, 6), 1);
    /* The smallest crop of a square has a quarter of its side. */
    assert_int_equal(reduction(PINFEED_IMAGE_OPTIONS(.random_resized_crop = 100), 1600, 1600, 1),
                     1);
    assert_int_equal(reduction(PINFEED_IMAGE_OPTIONS(.random_resized_crop = 100), 1700, 1700, 1),
                     2);
}

TEST(a_crop_range_is_used_and_checked) {
    pf_recipe recipe;
    pinfeed_image_options *options =
        PINFEED_IMAGE_OPTIONS(.random_resized_crop = 8, .crop_scale = {0.25f, 0.25f},
                              .crop_ratio = {4, 4});
    assert_ok(pf_recipe_init(&recipe, options, &error));
    pf_rect crop = pf_random_crop((pf_extent){100, 100}, &recipe.range, 1);
    require(crop.width == 100 && crop.height == 25);
    options->crop_scale[0] = 0.5f;
    assert_fails(pf_recipe_init(&recipe, options, &error), PINFEED_ERROR_ARGUMENT, "scale");
    options->random_resized_crop = 0;
    assert_fails(pf_recipe_init(&recipe, options, &error), PINFEED_ERROR_ARGUMENT, "need a random");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_choices_are_frozen),
        cmocka_unit_test(random_crops_stay_inside_and_above_the_smallest),
        cmocka_unit_test(a_reduced_decode_leaves_twice_the_output),
        cmocka_unit_test(a_crop_range_is_used_and_checked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
