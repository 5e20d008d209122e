#include "ops/op.h"

#include <math.h>

enum { CROP_ATTEMPTS = 10, EXPONENT_BITS = 24 };

static const pinfeed_option schema[] = {
    PF_SIZE_ARGUMENT("a square's side, or a height and a width"),
    PINFEED_OPTION(REALS, "scale", .default_value = "0.08,1", .min_count = 2, .max_count = 2,
                   .ascending = true, .positive = true, .max = 1,
                   .help = "the least and the most of the image's area"),
    PINFEED_OPTION(REALS, "ratio", .default_value = "0.75,1.3333333333333333", .min_count = 2,
                   .max_count = 2, .ascending = true, .min = 0.001, .max = 1000,
                   .help = "the least and the most of its width over its height"),
    PF_INTERPOLATION_ARGUMENT,
    PF_ANTIALIAS_ARGUMENT,
};

typedef struct crop {
    pf_extent size;
    double min_scale, max_scale;
    double min_ratio, max_ratio;
    pf_resampling resampling;
} crop;

static void configure(void *config, const pinfeed_settings *arguments) {
    size_t count;
    const double *scale = pinfeed_settings_numbers(arguments, "scale", &count);
    const double *ratio = pinfeed_settings_numbers(arguments, "ratio", &count);
    *(crop *)config =
        (crop){pf_size_argument(arguments),      scale[0], scale[1], ratio[0], ratio[1],
               pf_resampling_argument(arguments)};
}

static int64_t nearest(double value) {
    return (int64_t)(value + 0.5);
}

/* low * (high / low)^u for a uniform u, by square roots: unlike pow() and exp(), they give the
 * same bits with every C library. */
static double log_uniform(pf_random *random, double low, double high) {
    uint64_t bits = pf_random_next(random);
    double value = low, root = high / low;
    for (int bit = 0; bit < EXPONENT_BITS; bit++) {
        root = sqrt(root);
        value *= bits >> (63 - bit) & 1 ? root : 1;
    }
    return value;
}

/* When no attempt fits: the largest central part with a ratio in range. */
static pf_rect fallback_crop(pf_extent image, const crop *range) {
    double ratio = (double)image.width / (double)image.height;
    pf_extent size = image;
    if (ratio < range->min_ratio)
        size.height = PF_MAX(1, nearest((double)image.width / range->min_ratio));
    else if (ratio > range->max_ratio)
        size.width = PF_MAX(1, nearest((double)image.height * range->max_ratio));
    return (pf_rect){(image.width - size.width) / 2, (image.height - size.height) / 2, size.width,
                     size.height};
}

static pf_rect draw_box(pf_extent image, const crop *range, uint64_t key) {
    pf_random random = {key};
    for (int attempt = 0; attempt < CROP_ATTEMPTS; attempt++) {
        double scale =
            range->min_scale + (range->max_scale - range->min_scale) * pf_random_unit(&random);
        double area = scale * (double)(image.width * image.height);
        double ratio = log_uniform(&random, range->min_ratio, range->max_ratio);
        int64_t width = nearest(sqrt(area * ratio)), height = nearest(sqrt(area / ratio));
        if (width < 1 || width > image.width || height < 1 || height > image.height)
            continue;
        int64_t y = (int64_t)pf_random_below(&random, image.height - height + 1);
        int64_t x = (int64_t)pf_random_below(&random, image.width - width + 1);
        return (pf_rect){x, y, width, height};
    }
    return fallback_crop(image, range);
}

static pf_extent smallest_box(const void *config, pf_extent image) {
    const crop *range = config;
    double area = range->min_scale * (double)(image.width * image.height);
    pf_rect fallback = fallback_crop(image, range);
    return (pf_extent){PF_MIN(fallback.width, (int64_t)sqrt(area * range->min_ratio)),
                       PF_MIN(fallback.height, (int64_t)sqrt(area / range->max_ratio))};
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    (void)error;
    const crop *self = config;
    geometry->box = draw_box(input, self, key);
    pf_place_resized(geometry, self->size, self->resampling, key);
    return PINFEED_OK;
}

const pf_op pf_random_resized_crop_op = {
    .info = PF_OP_INFO("random-resized-crop", "resize a random region to a fixed size", schema),
    .config_bytes = sizeof(crop),
    .configure = configure,
    .stream = 1,
    .output_size = pf_fixed_size,
    .place = place,
    .smallest_box = smallest_box,
};
