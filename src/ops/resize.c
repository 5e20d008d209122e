#include "ops/op.h"

static const pinfeed_option schema[] = {PF_SIZE_ARGUMENT("the short side, or a height and a width"),
                                        PF_INTERPOLATION_ARGUMENT};

typedef struct resize {
    pf_extent size;
    bool keeps_ratio;
} resize;

static void configure(void *config, const pinfeed_settings *arguments) {
    size_t sides;
    pinfeed_settings_numbers(arguments, "size", &sides);
    *(resize *)config = (resize){pf_size_argument(arguments), sides == 1};
}

static pf_extent output_size(const void *config, pf_extent input) {
    const resize *self = config;
    int64_t side = self->size.width;
    if (!self->keeps_ratio)
        return self->size;
    if (!input.width)
        return input;
    if (input.width <= input.height)
        return (pf_extent){side, side * input.height / input.width};
    return (pf_extent){side * input.width / input.height, side};
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    (void)key, (void)error;
    geometry->resized = output_size(config, input);
    geometry->window = pf_whole(geometry->resized);
    return PINFEED_OK;
}

const pf_op pf_resize_op = {
    .info = PF_OP_INFO("resize", "resize to a short side, or to an exact size", schema),
    .config_bytes = sizeof(resize),
    .configure = configure,
    .output_size = output_size,
    .place = place,
};
