#include "ops/routines/policy.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(CHOICE, "policy", .choices = "imagenet|cifar10|svhn",
                   .default_value = "imagenet", .help = "the dataset that it was learned on"),
    PF_WARP_INTERPOLATION_ARGUMENT,
    PF_FILL_ARGUMENT(NULL),
    PF_PILLOW_ARGUMENT,
};

enum { PAIRS = 25 };

typedef struct learned_change {
    uint8_t change;
    uint8_t chance;   /* in tenths */
    uint8_t strength; /* in ninths */
} learned_change;

/* The policies that Cubuk and others found, in "AutoAugment" (arXiv 1805.09501). */
static const learned_change policies[][PAIRS][2] = {
    /* imagenet */
    {
        {{PF_POSTERIZE, 4, 8}, {PF_ROTATE, 6, 9}},
        {{PF_SOLARIZE, 6, 5}, {PF_AUTOCONTRAST, 6, 0}},
        {{PF_EQUALIZE, 8, 0}, {PF_EQUALIZE, 6, 0}},
        {{PF_POSTERIZE, 6, 7}, {PF_POSTERIZE, 6, 6}},
        {{PF_EQUALIZE, 4, 0}, {PF_SOLARIZE, 2, 4}},
        {{PF_EQUALIZE, 4, 0}, {PF_ROTATE, 8, 8}},
        {{PF_SOLARIZE, 6, 3}, {PF_EQUALIZE, 6, 0}},
        {{PF_POSTERIZE, 8, 5}, {PF_EQUALIZE, 10, 0}},
        {{PF_ROTATE, 2, 3}, {PF_SOLARIZE, 6, 8}},
        {{PF_EQUALIZE, 6, 0}, {PF_POSTERIZE, 4, 6}},
        {{PF_ROTATE, 8, 8}, {PF_SATURATION, 4, 0}},
        {{PF_ROTATE, 4, 9}, {PF_EQUALIZE, 6, 0}},
        {{PF_EQUALIZE, 0, 0}, {PF_EQUALIZE, 8, 0}},
        {{PF_INVERT, 6, 0}, {PF_EQUALIZE, 10, 0}},
        {{PF_SATURATION, 6, 4}, {PF_CONTRAST, 10, 8}},
        {{PF_ROTATE, 8, 8}, {PF_SATURATION, 10, 2}},
        {{PF_SATURATION, 8, 8}, {PF_SOLARIZE, 8, 7}},
        {{PF_SHARPNESS, 4, 7}, {PF_INVERT, 6, 0}},
        {{PF_SHEAR_X, 6, 5}, {PF_EQUALIZE, 10, 0}},
        {{PF_SATURATION, 4, 0}, {PF_EQUALIZE, 6, 0}},
        {{PF_EQUALIZE, 4, 0}, {PF_SOLARIZE, 2, 4}},
        {{PF_SOLARIZE, 6, 5}, {PF_AUTOCONTRAST, 6, 0}},
        {{PF_INVERT, 6, 0}, {PF_EQUALIZE, 10, 0}},
        {{PF_SATURATION, 6, 4}, {PF_CONTRAST, 10, 8}},
        {{PF_EQUALIZE, 8, 0}, {PF_EQUALIZE, 6, 0}},
    },
    /* cifar10 */
    {
        {{PF_INVERT, 1, 0}, {PF_CONTRAST, 2, 6}},
        {{PF_ROTATE, 7, 2}, {PF_SHIFT_X, 3, 9}},
        {{PF_SHARPNESS, 8, 1}, {PF_SHARPNESS, 9, 3}},
        {{PF_SHEAR_Y, 5, 8}, {PF_SHIFT_Y, 7, 9}},
        {{PF_AUTOCONTRAST, 5, 0}, {PF_EQUALIZE, 9, 0}},
        {{PF_SHEAR_Y, 2, 7}, {PF_POSTERIZE, 3, 7}},
        {{PF_SATURATION, 4, 3}, {PF_BRIGHTNESS, 6, 7}},
        {{PF_SHARPNESS, 3, 9}, {PF_BRIGHTNESS, 7, 9}},
        {{PF_EQUALIZE, 6, 0}, {PF_EQUALIZE, 5, 0}},
        {{PF_CONTRAST, 6, 7}, {PF_SHARPNESS, 6, 5}},
        {{PF_SATURATION, 7, 7}, {PF_SHIFT_X, 5, 8}},
        {{PF_EQUALIZE, 3, 0}, {PF_AUTOCONTRAST, 4, 0}},
        {{PF_SHIFT_Y, 4, 3}, {PF_SHARPNESS, 2, 6}},
        {{PF_BRIGHTNESS, 9, 6}, {PF_SATURATION, 2, 8}},
        {{PF_SOLARIZE, 5, 2}, {PF_INVERT, 0, 0}},
        {{PF_EQUALIZE, 2, 0}, {PF_AUTOCONTRAST, 6, 0}},
        {{PF_EQUALIZE, 2, 0}, {PF_EQUALIZE, 6, 0}},
        {{PF_SATURATION, 9, 9}, {PF_EQUALIZE, 6, 0}},
        {{PF_AUTOCONTRAST, 8, 0}, {PF_SOLARIZE, 2, 8}},
        {{PF_BRIGHTNESS, 1, 3}, {PF_SATURATION, 7, 0}},
        {{PF_SOLARIZE, 4, 5}, {PF_AUTOCONTRAST, 9, 0}},
        {{PF_SHIFT_Y, 9, 9}, {PF_SHIFT_Y, 7, 9}},
        {{PF_AUTOCONTRAST, 9, 0}, {PF_SOLARIZE, 8, 3}},
        {{PF_EQUALIZE, 8, 0}, {PF_INVERT, 1, 0}},
        {{PF_SHIFT_Y, 7, 9}, {PF_AUTOCONTRAST, 9, 0}},
    },
    /* svhn */
    {
        {{PF_SHEAR_X, 9, 4}, {PF_INVERT, 2, 0}},      {{PF_SHEAR_Y, 9, 8}, {PF_INVERT, 7, 0}},
        {{PF_EQUALIZE, 6, 0}, {PF_SOLARIZE, 6, 6}},   {{PF_INVERT, 9, 0}, {PF_EQUALIZE, 6, 0}},
        {{PF_EQUALIZE, 6, 0}, {PF_ROTATE, 9, 3}},     {{PF_SHEAR_X, 9, 4}, {PF_AUTOCONTRAST, 8, 0}},
        {{PF_SHEAR_Y, 9, 8}, {PF_INVERT, 4, 0}},      {{PF_SHEAR_Y, 9, 5}, {PF_SOLARIZE, 2, 6}},
        {{PF_INVERT, 9, 0}, {PF_AUTOCONTRAST, 8, 0}}, {{PF_EQUALIZE, 6, 0}, {PF_ROTATE, 9, 3}},
        {{PF_SHEAR_X, 9, 4}, {PF_SOLARIZE, 3, 3}},    {{PF_SHEAR_Y, 8, 8}, {PF_INVERT, 7, 0}},
        {{PF_EQUALIZE, 9, 0}, {PF_SHIFT_Y, 6, 6}},    {{PF_INVERT, 9, 0}, {PF_EQUALIZE, 6, 0}},
        {{PF_CONTRAST, 3, 3}, {PF_ROTATE, 8, 4}},     {{PF_INVERT, 8, 0}, {PF_SHIFT_Y, 0, 2}},
        {{PF_SHEAR_Y, 7, 6}, {PF_SOLARIZE, 4, 8}},    {{PF_INVERT, 6, 0}, {PF_ROTATE, 8, 4}},
        {{PF_SHEAR_Y, 3, 7}, {PF_SHIFT_X, 9, 3}},     {{PF_SHEAR_X, 1, 6}, {PF_INVERT, 6, 0}},
        {{PF_SOLARIZE, 7, 2}, {PF_SHIFT_Y, 6, 7}},    {{PF_SHEAR_Y, 8, 4}, {PF_INVERT, 8, 0}},
        {{PF_SHEAR_X, 7, 9}, {PF_SHIFT_Y, 8, 3}},     {{PF_SHEAR_Y, 8, 5}, {PF_AUTOCONTRAST, 7, 0}},
        {{PF_SHEAR_X, 7, 2}, {PF_INVERT, 1, 0}},
    },
};

typedef struct policy {
    uint64_t number;
    pf_warp_style style;
} policy;

static void configure(void *config, const pinfeed_settings *arguments) {
    *(policy *)config =
        (policy){pinfeed_settings_whole(arguments, "policy"), pf_warp_style_argument(arguments)};
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const policy *self = config;
    pf_random random = {key};
    const learned_change *pair = policies[self->number][pf_random_below(&random, PAIRS)];
    for (const learned_change *each = pair; each < pair + 2; each++)
        if (pf_random_below(&random, 10) < each->chance)
            pf_add_graded_change(actions, (pf_change)each->change, each->strength / 9.0,
                                 pf_usual_reach(actions->form.size), &random, &self->style);
}

const pf_op pf_auto_augment_op = {
    .info = PF_OP_INFO("auto-augment", "make a pair of changes from a learned policy", schema),
    .config_bytes = sizeof(policy),
    .configure = configure,
    .input = PF_COLOUR_PIXELS,
    .stream = 18,
    .draw = draw,
};
