#include "ops/op.h"
#include "ops/routines/colour.h"

#define FACTOR(name)                                                                               \
    PINFEED_OPTION(REALS, name, .max_count = 2, .ascending = true, .max = PF_MAX_FACTOR,           \
                   .help = "how far the factor may be from 1, or its least and most")

static const pinfeed_option schema[] = {
    FACTOR("brightness"),
    FACTOR("contrast"),
    FACTOR("saturation"),
    PINFEED_OPTION(REALS, "hue", .max_count = 2, .ascending = true, .min = -0.5, .max = 0.5,
                   .help = "the most turns of the colour wheel either way, or the least and most"),
};

enum { HUE = 3, KINDS };

static void configure(void *config, const pinfeed_settings *arguments) {
    pf_range *ranges = config;
    for (size_t kind = 0; kind < KINDS; kind++) {
        ranges[kind] = pf_range_argument(arguments, schema[kind].name, kind != HUE);
        if (kind != HUE)
            ranges[kind].low = PF_MAX(ranges[kind].low, 0);
    }
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    static void (*const add[KINDS])(pf_actions *, double) = {pf_add_brightness, pf_add_contrast,
                                                             pf_add_saturation, pf_add_hue};
    const pf_range *ranges = config;
    pf_random random = {key};
    size_t waiting[KINDS] = {0, 1, 2, 3};
    for (size_t left = KINDS; left > 0; left--) {
        size_t *next = &waiting[pf_random_below(&random, left)];
        add[*next](actions, pf_uniform(&random, ranges[*next]));
        *next = waiting[left - 1];
    }
}

const pf_op pf_color_jitter_op = {
    .info = PF_OP_INFO("color-jitter", "change brightness, contrast, saturation and hue at random",
                       schema),
    .config_bytes = KINDS * sizeof(pf_range),
    .configure = configure,
    .input = PF_COLOUR_PIXELS,
    .stream = 12,
    .draw = draw,
};
