#include "ops/op.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(EXTENT, "size", .help = "the short side, or a height and a width"),
    PF_INTERPOLATION_ARGUMENT,
    PINFEED_OPTION(WHOLE, "max_size", .min = 1, .max = PF_MAX_IMAGE_SIDE,
                   .help = "the most for the long side; without a size, the long side"),
    PF_ANTIALIAS_ARGUMENT,
};

typedef struct resize {
    pf_extent size; /* 0x0 if it is not given */
    bool keeps_ratio;
    int64_t max_size; /* or 0 */
    pf_resampling resampling;
} resize;

static resize read_arguments(const pinfeed_settings *arguments) {
    size_t sides;
    pinfeed_settings_numbers(arguments, "size", &sides);
    return (resize){sides ? pf_size_argument(arguments) : (pf_extent){0}, sides < 2,
                    (int64_t)pinfeed_settings_whole(arguments, "max_size"),
                    pf_resampling_argument(arguments)};
}

static void configure(void *config, const pinfeed_settings *arguments) {
    *(resize *)config = read_arguments(arguments);
}

static const char *problem(const pinfeed_settings *arguments) {
    resize self = read_arguments(arguments);
    if (!self.max_size)
        return self.size.width ? NULL : "size is required, or else max_size";
    if (!self.keeps_ratio)
        return "max_size needs a size that is one number, the short side";
    return self.max_size > self.size.width ? NULL : "max_size must be above size";
}

static bool draws_nothing(const void *config) {
    return ((const resize *)config)->resampling.filter != PF_EITHER_BLEND;
}

static pf_extent output_size(const void *config, pf_extent input) {
    const resize *self = config;
    if (!self->keeps_ratio)
        return self->size;
    if (!input.width)
        return input;
    int64_t lesser = PF_MIN(input.width, input.height), greater = PF_MAX(input.width, input.height);
    if (self->size.width) {
        greater = self->size.width * greater / lesser;
        lesser = self->size.width;
    }
    if (self->max_size && (greater > self->max_size || !self->size.width)) {
        lesser = PF_MAX(self->max_size * lesser / greater, 1);
        greater = self->max_size;
    }
    return input.width <= input.height ? (pf_extent){lesser, greater}
                                       : (pf_extent){greater, lesser};
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    (void)error;
    pf_place_resized(geometry, output_size(config, input), ((const resize *)config)->resampling,
                     key);
    return PINFEED_OK;
}

const pf_op pf_resize_op = {
    .info = PF_OP_INFO("resize", "resize to a short side, or to an exact size", schema),
    .config_bytes = sizeof(resize),
    .configure = configure,
    .problem = problem,
    .stream = 64,
    .draws_nothing = draws_nothing,
    .output_size = output_size,
    .place = place,
};
