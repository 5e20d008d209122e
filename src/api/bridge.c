#include "api/bridge.h"

#include "base/util.h"
#include "formats/h5ad/options.h"

static const pinfeed_option image_schema[] = {
    PINFEED_OPTION(EXTENT, "resize", .topic = "images", .common = true,
                   .help = "resize the short side to N, or to exactly HxW"),
    PINFEED_OPTION(WHOLE, "center_crop", .topic = "images", .positive = true,
                   .help = "keep the central NxN"),
    PINFEED_OPTION(WHOLE, "random_resized_crop", .topic = "images", .positive = true,
                   .help = "resize a random region to NxN, as torchvision does"),
    PINFEED_OPTION(REALS, "crop_scale", .topic = "images", .min_count = 2, .max_count = 2,
                   .positive = true, .ascending = true, .needs = "random_resized_crop",
                   .help = "that region's share of the area (default: 0.08,1)"),
    PINFEED_OPTION(REALS, "crop_ratio", .topic = "images", .min_count = 2, .max_count = 2,
                   .positive = true, .ascending = true, .needs = "random_resized_crop",
                   .help = "that region's width over its height (default: 0.75,1.333)"),
    PINFEED_OPTION(BOOL, "flip", .topic = "images", .help = "mirror half of the images"),
    PINFEED_OPTION(EXTENT, "max_size", .topic = "images", .min_count = 2,
                   .help = "the bound on images of mixed size (default: a scan of the headers)"),
    PINFEED_OPTION(BOOL, "ignore_exif", .topic = "images", .help = "do not apply EXIF orientation"),
    PINFEED_OPTION(BOOL, "cache", .topic = "images",
                   .help = "keep decoded images, within the memory budget"),
    PINFEED_OPTION(CHOICE, "on_error", .topic = "images", .choices = "fail|skip",
                   .default_value = "fail",
                   .help = "stop at a bad image, or make it a row of zeros marked as padding"),
};

const pinfeed_option *pf_seam_option(size_t index) {
    if (index < PF_COUNT(image_schema))
        return &image_schema[index];
    index -= PF_COUNT(image_schema);
    return index < PF_CELL_OPTION_COUNT ? &pf_cell_schema[index] : NULL;
}

static double number(const pinfeed_settings *settings, const char *name, size_t length, size_t at) {
    size_t count;
    const double *numbers = pinfeed_settings_numbers(settings, name, &count);
    return count == length ? numbers[at] : 0;
}

pinfeed_status pf_open_inputs(const char *const *inputs, size_t count, const pinfeed_settings *s,
                              pinfeed_source **out, pinfeed_error *error) {
    pinfeed_cell_options cells = pf_cell_options_from(s);
    const pinfeed_image_options *images = PINFEED_IMAGE_OPTIONS(
            .resize = number(s, "resize", 1, 0), .resize_height = number(s, "resize", 2, 0),
            .resize_width = number(s, "resize", 2, 1), .max_height = number(s, "max_size", 2, 0),
            .max_width = number(s, "max_size", 2, 1),
            .crop_scale = {number(s, "crop_scale", 2, 0), number(s, "crop_scale", 2, 1)},
            .crop_ratio = {number(s, "crop_ratio", 2, 0), number(s, "crop_ratio", 2, 1)},
            .center_crop = pinfeed_settings_whole(s, "center_crop"),
            .random_resized_crop = pinfeed_settings_whole(s, "random_resized_crop"),
            .flip = pinfeed_settings_whole(s, "flip"),
            .ignore_exif = pinfeed_settings_whole(s, "ignore_exif"),
            .cache = pinfeed_settings_whole(s, "cache"),
            .on_error = pinfeed_settings_whole(s, "on_error"));
    return pinfeed_source_open_many(
        inputs, count,
        PINFEED_SOURCE_OPTIONS(.io = pinfeed_settings_whole(s, "io"), .images = images,
                               .cells = &cells,
                               .memory_budget = pinfeed_settings_whole(s, "memory_budget")),
        out, error);
}
