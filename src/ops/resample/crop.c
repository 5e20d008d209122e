#include "ops/resample/crop.h"

#include "base/random.h"
#include "base/util.h"

#include <math.h>

enum { CROP_STREAM = 1, FLIP_STREAM = 2, CROP_ATTEMPTS = 10, EXPONENT_BITS = 24 };

pf_extent pf_resize_short_side(pf_extent image, int64_t side) {
    if (image.width <= image.height)
        return (pf_extent){side, side * image.height / image.width};
    return (pf_extent){side * image.width / image.height, side};
}

static int64_t centred(int64_t length, int64_t side) {
    if (length < side)
        return -((side - length) / 2);
    int64_t spare = length - side, half = spare / 2;
    return half + (spare & half & 1); /* Python rounds a half to even */
}

pf_rect pf_center_crop(pf_extent image, int64_t side) {
    return (pf_rect){centred(image.width, side), centred(image.height, side), side, side};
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
static pf_rect fallback_crop(pf_extent image, const pf_crop_range *range) {
    double ratio = (double)image.width / (double)image.height;
    pf_extent size = image;
    if (ratio < range->min_ratio)
        size.height = PF_MAX(1, nearest((double)image.width / range->min_ratio));
    else if (ratio > range->max_ratio)
        size.width = PF_MAX(1, nearest((double)image.height * range->max_ratio));
    return (pf_rect){(image.width - size.width) / 2, (image.height - size.height) / 2, size.width,
                     size.height};
}

pf_rect pf_random_crop(pf_extent image, const pf_crop_range *range, uint64_t random_key) {
    pf_random random = {pf_derive(random_key, CROP_STREAM)};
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

pf_extent pf_smallest_random_crop(pf_extent image, const pf_crop_range *range) {
    double area = range->min_scale * (double)(image.width * image.height);
    pf_rect fallback = fallback_crop(image, range);
    return (pf_extent){PF_MIN(fallback.width, (int64_t)sqrt(area * range->min_ratio)),
                       PF_MIN(fallback.height, (int64_t)sqrt(area / range->max_ratio))};
}

bool pf_random_flip(uint64_t random_key) {
    return pf_derive(random_key, FLIP_STREAM) >> 63;
}
