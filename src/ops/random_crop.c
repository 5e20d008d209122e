#include "ops/margins.h"

#include <inttypes.h>

static const pinfeed_option schema[] = {
    PF_SIZE_ARGUMENT("a square's side, or a height and a width"),
    PF_PADDING_ARGUMENT(.default_value = "0"),
    PINFEED_OPTION(BOOL, "pad_if_needed", .help = "pad an image that is smaller than the crop"),
    PF_FILL_ARGUMENT("0"),
    PF_PADDING_MODE_ARGUMENT,
};

typedef struct crop {
    pf_extent size;
    pf_margins margins;
    bool pads_if_needed;
} crop;

static void configure(void *config, const pinfeed_settings *arguments) {
    *(crop *)config = (crop){pf_size_argument(arguments), pf_margins_argument(arguments),
                             pinfeed_settings_whole(arguments, "pad_if_needed")};
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    const crop *self = config;
    pf_margins margins = self->margins;
    pf_extent padded = pf_padded_size(&margins, input);
    int64_t spare_x = padded.width - self->size.width, spare_y = padded.height - self->size.height;
    if ((spare_x < 0 || spare_y < 0) && !self->pads_if_needed)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "an image of %" PRId64 "x%" PRId64
                       " is smaller than the crop; resize it first, or give more padding or "
                       "pad_if_needed",
                       input.height, input.width);
    /* What is missing goes on both sides, so the image lands anywhere in the crop. */
    if (spare_x < 0) {
        spare_x = -spare_x;
        margins.left += spare_x;
        margins.right += spare_x;
    }
    if (spare_y < 0) {
        spare_y = -spare_y;
        margins.top += spare_y;
        margins.bottom += spare_y;
    }
    PF_TRY(pf_place_margins(&margins, input, geometry, error));
    pf_random random = {key};
    int64_t y = geometry->window.y + (int64_t)pf_random_below(&random, spare_y + 1);
    int64_t x = geometry->window.x + (int64_t)pf_random_below(&random, spare_x + 1);
    geometry->window = (pf_rect){x, y, self->size.width, self->size.height};
    return PINFEED_OK;
}

const pf_op pf_random_crop_op = {
    .info = PF_OP_INFO("random-crop", "keep a region of a fixed size, at a random place", schema),
    .config_bytes = sizeof(crop),
    .configure = configure,
    .problem = pf_margins_problem,
    .stream = 4,
    .output_size = pf_fixed_size,
    .place = place,
};
