#include "ops/op.h"

#include <inttypes.h>

static const pinfeed_option schema[] = {
    PF_SIZE_ARGUMENT("a square's side, or a height and a width"),
    PINFEED_OPTION(WHOLE, "padding", .default_value = "0", .max = PF_MAX_IMAGE_SIDE,
                   .help = "first pad every edge with this many zeros"),
};

typedef struct crop {
    pf_extent size;
    int64_t padding;
} crop;

static void configure(void *config, const pinfeed_settings *arguments) {
    *(crop *)config =
        (crop){pf_size_argument(arguments), (int64_t)pinfeed_settings_whole(arguments, "padding")};
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    const crop *self = config;
    int64_t spare_x = input.width + 2 * self->padding - self->size.width;
    int64_t spare_y = input.height + 2 * self->padding - self->size.height;
    if (spare_x < 0 || spare_y < 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "an image of %" PRId64 "x%" PRId64
                       " is smaller than the crop; resize it first, or give more padding",
                       input.height, input.width);
    pf_random random = {key};
    int64_t y = (int64_t)pf_random_below(&random, spare_y + 1) - self->padding;
    int64_t x = (int64_t)pf_random_below(&random, spare_x + 1) - self->padding;
    geometry->window = (pf_rect){x, y, self->size.width, self->size.height};
    return PINFEED_OK;
}

const pf_op pf_random_crop_op = {
    .info = PF_OP_INFO("random-crop", "keep a region of a fixed size, at a random place", schema),
    .config_bytes = sizeof(crop),
    .configure = configure,
    .stream = 4,
    .output_size = pf_fixed_size,
    .place = place,
};
