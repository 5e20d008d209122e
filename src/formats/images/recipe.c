#include "formats/images/recipe.h"

#include "base/error.h"
#include "base/util.h"

#include <inttypes.h>

enum { MAX_REDUCTION = 8 };

static pinfeed_status conflict(const char *message, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s", message);
}

static pinfeed_status check_combination(const pinfeed_image_options *options,
                                        pinfeed_error *error) {
    if (!options->resize_height != !options->resize_width)
        return conflict("a resize to an exact size needs both a height and a width", error);
    if (options->resize && options->resize_height)
        return conflict("resize either the short side or to an exact size, not both", error);
    if (options->center_crop && options->random_resized_crop)
        return conflict("choose either a centre crop or a random resized crop, not both", error);
    if (!options->max_height != !options->max_width)
        return conflict("a maximum size needs both a height and a width", error);
    if (options->on_error != PINFEED_ON_ERROR_FAIL && options->on_error != PINFEED_ON_ERROR_SKIP)
        return conflict("on_error must be fail or skip", error);
    return PINFEED_OK;
}

static pinfeed_status check_size(int64_t width, int64_t height, const char *what,
                                 pinfeed_error *error) {
    if (!width || pf_image_check_size((pf_extent){width, height}, what, error) == PINFEED_OK)
        return PINFEED_OK;
    error->status = PINFEED_ERROR_ARGUMENT;
    return PINFEED_ERROR_ARGUMENT;
}

static double or_default(float given, double fallback) {
    return given == 0 ? fallback : given;
}

static pinfeed_status read_range(const pinfeed_image_options *options, pf_crop_range *range,
                                 pinfeed_error *error) {
    const float *scale = options->crop_scale, *ratio = options->crop_ratio;
    if (!options->random_resized_crop &&
        (scale[0] != 0 || scale[1] != 0 || ratio[0] != 0 || ratio[1] != 0))
        return conflict("a crop's scale and ratio need a random resized crop", error);
    *range = (pf_crop_range){or_default(scale[0], 0.08), or_default(scale[1], 1),
                             or_default(ratio[0], 3.0 / 4), or_default(ratio[1], 4.0 / 3)};
    if (!(range->min_scale > 0 && range->min_scale <= range->max_scale && range->max_scale <= 1))
        return conflict("a crop's scale must be two rising numbers, above 0 and at most 1", error);
    if (!(range->min_ratio >= 0.001 && range->min_ratio <= range->max_ratio &&
          range->max_ratio <= 1000))
        return conflict("a crop's ratio must be two rising numbers from 0.001 to 1000", error);
    return PINFEED_OK;
}

pinfeed_status pf_recipe_init(pf_recipe *recipe, const pinfeed_image_options *options,
                              pinfeed_error *error) {
    int64_t crop = PF_MAX(options->center_crop, options->random_resized_crop);
    *recipe = (pf_recipe){
        .options = *options,
        .has_fixed_stage = options->resize || options->resize_height || options->center_crop,
        .output = crop ? (pf_extent){crop, crop}
                       : (pf_extent){options->resize_width, options->resize_height}};
    PF_TRY(check_combination(options, error));
    PF_TRY(check_size(options->resize, options->resize, "the resize", error));
    PF_TRY(check_size(options->resize_width, options->resize_height, "the resize", error));
    PF_TRY(check_size(crop, crop, "the crop", error));
    PF_TRY(check_size(options->max_width, options->max_height, "the maximum size", error));
    if (options->max_width &&
        (recipe->output.width > options->max_width || recipe->output.height > options->max_height))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the geometry gives %" PRId64 "x%" PRId64
                       " images, past the maximum size; leave the maximum out",
                       recipe->output.height, recipe->output.width);
    return read_range(options, &recipe->range, error);
}

static pf_extent resized_size(const pf_recipe *recipe, pf_extent upright) {
    const pinfeed_image_options *options = &recipe->options;
    if (options->resize)
        return pf_resize_short_side(upright, options->resize);
    if (options->resize_height)
        return (pf_extent){options->resize_width, options->resize_height};
    return upright;
}

/* The most that leaves twice the output's pixels each way, even in the smallest random crop. */
static uint8_t choose_reduction(const pf_recipe *recipe, pf_extent upright) {
    pf_extent from = upright, to = resized_size(recipe, upright);
    if (recipe->options.random_resized_crop && !recipe->has_fixed_stage) {
        from = pf_smallest_random_crop(upright, &recipe->range);
        to = recipe->output;
    }
    int64_t reduction = MAX_REDUCTION;
    while (reduction > 1 &&
           (from.width < 2 * to.width * reduction || from.height < 2 * to.height * reduction))
        reduction /= 2;
    return (uint8_t)reduction;
}

pinfeed_status pf_recipe_frame(const pf_recipe *recipe, const pf_image_header *header,
                               pf_frame *frame, pinfeed_error *error) {
    *frame = (pf_frame){header->stored, header->orientation, 1};
    pf_extent upright = pf_frame_upright(frame);
    if (header->lossy_jpeg)
        frame->reduction = choose_reduction(recipe, upright);
    if (recipe->options.center_crop)
        return PINFEED_OK; /* the rest of the resized image is never made */
    return pf_image_check_size(resized_size(recipe, upright), "the resized image", error);
}

pf_extent pf_recipe_output(const pf_recipe *recipe, const pf_frame *frame) {
    return recipe->output.width ? recipe->output : resized_size(recipe, pf_frame_upright(frame));
}

pf_view pf_recipe_fixed_view(const pf_recipe *recipe, const pf_frame *frame, bool flip) {
    pf_extent upright = pf_frame_upright(frame), resized = resized_size(recipe, upright);
    uint32_t side = recipe->options.center_crop;
    return pf_view_make(frame, pf_whole(upright), resized,
                        side ? pf_center_crop(resized, side) : pf_whole(resized), flip);
}

pf_view pf_recipe_random_view(const pf_recipe *recipe, const pf_frame *frame, uint64_t random_key) {
    pf_extent output = pf_frame_upright(frame);
    pf_rect box = pf_whole(output);
    if (recipe->options.random_resized_crop) {
        box = pf_random_crop(output, &recipe->range, random_key);
        output = recipe->output;
    }
    return pf_view_make(frame, box, output, pf_whole(output), pf_recipe_flips(recipe, random_key));
}
