#include "ops/op.h"

static const pinfeed_option schema[] = {
    PF_SIZE_ARGUMENT("a square's side, or a height and a width")};

static void configure(void *config, const pinfeed_settings *arguments) {
    *(pf_extent *)config = pf_size_argument(arguments);
}

static int64_t centred(int64_t length, int64_t side) {
    if (length < side)
        return -((side - length) / 2);
    int64_t spare = length - side, half = spare / 2;
    return half + (spare & half & 1); /* Python rounds a half to even */
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    (void)key, (void)error;
    const pf_extent *size = config;
    geometry->window = (pf_rect){centred(input.width, size->width),
                                 centred(input.height, size->height), size->width, size->height};
    return PINFEED_OK;
}

const pf_op pf_center_crop_op = {
    .info =
        PF_OP_INFO("center-crop", "keep the centre, and pad a smaller image with zeros", schema),
    .config_bytes = sizeof(pf_extent),
    .configure = configure,
    .output_size = pf_fixed_size,
    .place = place,
};
